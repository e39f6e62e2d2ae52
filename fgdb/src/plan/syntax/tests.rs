use fgdb_store::Result;
use fgdb_store::records::Params;
use fgdb_store::syntax::operation_line;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::plan::syntax::operations::Operations;
use crate::plan::syntax::parser::{Operation, Param, Statement, Value, parse_line};
use crate::signature::Signature;

fn read(text: &str) -> Result<Vec<String>> {
    let lines = Operations::read("op.txt", text.as_bytes())?.lines;
    Ok(lines.iter().map(Operation::to_string).collect())
}

fn params(line: Operation) -> Params {
    let pair = |param: Param| match param.value {
        Value::One(value) => (param.name.text, value),
        Value::List(_) => panic!("the line is a sweep"),
    };
    line.params.into_iter().map(pair).collect()
}

/// The signature of the text, taken as a line of an operation file.
fn signature_as_operation(text: &str) -> Option<Signature> {
    let Statement::Operation(operation) = parse_line(1, text).ok()?? else {
        return None;
    };
    let is_open = operation
        .inputs
        .iter()
        .any(|input| input.name.text.contains(".."));
    if is_open || !operation.params.is_empty() {
        return None;
    }
    Some(Signature {
        function: operation.function.text,
        input_count: operation.inputs.len(),
    })
}

#[test]
fn lines_as_people_type_them_mean_the_same() {
    for text in [
        "y=f(my-data,n=-3)",
        " y = f ( my-data , n = -3 , ) # note",
        "ｙ＝ｆ（ｍｙ－ｄａｔａ、　ｎ＝−３）　＃注",
        "y=f(my-data, n=“-3”)",
        "\r\r# old Mac\ry=f(my-data,\u{a0}n='-3')\r",
        "\n\u{feff}y=f(my-data\u{200b}, n=-3)",
    ] {
        assert_eq!(read(text).unwrap(), ["y=f(my-data, n=-3)"], "{text}");
    }
}

#[test]
fn decomposed_and_half_width_kana_are_composed() {
    assert_eq!(read("テ\u{3099}ータ=f(ﾃﾞｰﾀ)").unwrap(), ["データ=f(データ)"]);
}

#[test]
fn a_bare_value_keeps_its_superscripts_and_units() {
    assert_eq!(
        read("y=f(n=１０³, unit=℃)").unwrap(),
        ["y=f(n=\"10³\", unit=\"℃\")"]
    );
}

#[test]
fn quoted_values_are_untouched() {
    let value = r"Ｃ:\new\ # (a, b) “q” 'x' ";
    let operations = Operations::read("op.txt", format!("y=f(s=\"{value}\")").as_bytes()).unwrap();
    assert_eq!(params(operations.lines[0].clone())["s"], value);
}

#[test]
fn errors_give_line_column_and_cause() {
    for (text, message) in [
        ("y f(x)", "op.txt:1:3: expected `=`, found `f`"),
        (
            "\r\n結果=f(x",
            "op.txt:2:7: expected `,` or `)`, found the end of the line",
        ),
        ("y=f(g(x))", "op.txt:1:6: expected `,` or `)`, found `(`"),
        ("y=f(n=)", "op.txt:1:7: expected a value, found `)`"),
        (
            "y=f(n=1,000)",
            "op.txt:1:9: the input `000` comes after a parameter",
        ),
        ("y=f(n=1,n=2)", "op.txt:1:9: parameter `n` is given twice"),
        (
            "y=f(--n=1)",
            "op.txt:1:5: parameter `--n` must start with a letter",
        ),
        ("y=f(s=\"a)", "op.txt:1:7: this quote is not closed"),
        (
            "y=f(,)",
            "op.txt:1:5: expected an input, a parameter or `)`, found `,`",
        ),
        (
            "y\0=\0f\0",
            "op.txt:1:2: expected `=`, found a NUL character",
        ),
        ("# nothing", "op.txt holds no operation"),
    ] {
        assert_eq!(read(text).unwrap_err().to_string(), message);
    }
}

#[test]
fn sweeps_as_people_type_them_mean_the_same() {
    for text in [
        "y[n,k]=f(x[n,*],k=[a,-2..3])",
        " y [ n , k , ] = f ( x [ n , * ] , k = [ 'a' , -2 .. 3 , ] ) # note",
        "ｙ［ｎ、ｋ］＝ｆ（ｘ［ｎ、＊］、ｋ＝［ａ、−２．．３］）",
        "y[n,k]=f(x[n,*],k=[a,-2.. 3])",
        "y[n,k]=f(x[n,*],k=[a,-2 ..3])",
    ] {
        assert_eq!(
            read(text).unwrap(),
            ["y[n,k]=f(x[n,*], k=[a, -2..3])"],
            "{text}"
        );
    }
}

#[test]
fn replicates_and_ranges_with_by_mean_the_same_however_they_are_typed() {
    for text in [
        "y[r=1..1e2,k]=f(k=[0.1..0.5 by 0.1])",
        "y[ r = [1 .. 100] , k ] = f(k=[ 0.10 .. 0.5  by  1e-1 ])",
        "ｙ［ｒ＝１．．１００、ｋ］＝ｆ（ｋ＝［０．１．．０．５　ｂｙ　０．１］）",
    ] {
        assert_eq!(
            read(text).unwrap(),
            ["y[r=1..100,k]=f(k=[0.1..0.5 by 0.1])"],
            "{text}"
        );
    }
}

#[test]
fn a_range_is_computed_in_decimal_and_stops_at_its_end() {
    let values = |range: &str| {
        let line = format!("y[r={range}]=f()");
        let operations = Operations::read("op.txt", line.as_bytes())?;
        Ok(operations.lines[0].replicates[0].items[0]
            .expand()
            .join(" "))
    };
    for (range, expected) in [
        ("0.1..0.5 by 0.1", "0.1 0.2 0.3 0.4 0.5"),
        ("-0.5..1.1 by 0.5", "-0.5 0 0.5 1"),
        ("1e3..3e3 by 1e3", "1000 2000 3000"),
        (
            "18446744073709551614..18446744073709551615",
            "18446744073709551614 18446744073709551615",
        ),
    ] {
        assert_eq!(values(range).unwrap(), expected);
    }
    for range in [
        "1..5 by 0",
        "1..5 by -1",
        "1..5 by",
        "1..5 bi 2",
        "0...5 by 1",
        "1..1e99",
    ] {
        let refused: Result<String> = values(range);
        assert!(refused.is_err(), "{range}");
    }
}

#[test]
fn brackets_in_a_value_are_text_unless_the_result_has_indices() {
    assert_eq!(
        read("y=f(k=[1], r=[1..3], b={1..3})\ny[n]=f(x[n], k='[1]')").unwrap(),
        [
            r#"y=f(k="[1]", r="[1..3]", b="{1..3}")"#,
            r#"y[n]=f(x[n], k="[1]")"#
        ]
    );
}

#[test]
fn an_endless_file_is_refused_at_the_limit() {
    let error = Operations::read("op.txt", std::io::repeat(b'#')).unwrap_err();
    assert_eq!(
        error.to_string(),
        "op.txt is larger than the limit of 16 MiB"
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn a_written_operation_reads_back(
        names in prop::collection::vec("[a-z0-9_.あ-ん漢-]{1,8}", 2..6),
        params in prop::collection::btree_map("[a-z][a-z0-9_]{0,5}", "[^\"\r\n\\x00]{0,12}", 0..4),
    ) {
        let text = operation_line(&names[0], &names[1], &names[2..], &params);
        let line = Operations::read("op.txt", text.as_bytes()).unwrap().lines.remove(0);
        prop_assert_eq!(line.to_string(), text);
        prop_assert_eq!(self::params(line), params);
    }

    #[test]
    fn any_text_parses_or_is_refused_with_its_place(
        text in "(y=f\\()?([a-c=(),#\"' \n（）ｘ“゛]|\\PC){0,24}",
    ) {
        match read(&text) {
            Ok(lines) => prop_assert_eq!(read(&lines.join("\n")).unwrap(), lines),
            Err(error) => prop_assert!(error.to_string().starts_with("op.txt")),
        }
    }

    #[test]
    fn any_sweep_parses_or_is_refused_with_its_place(
        text in "y\\[k\\]=f\\((x\\[[k*1\"', ]{0,4}\\],)?k=\\[([0-2a.,\"' \\]-]|\\.\\.){0,6}\\]\\)",
    ) {
        match read(&text) {
            Ok(lines) => prop_assert_eq!(read(&lines.join("\n")).unwrap(), lines),
            Err(error) => prop_assert!(error.to_string().starts_with("op.txt:1:")),
        }
    }

    #[test]
    fn a_notation_means_what_it_would_in_an_operation_file(
        text in "\u{feff}?[yｙ] ?[=＝] ?[fﾃ]ﾞ?[(（]([abｘ]{0,2}[ .=…]?[,、]?){0,3}[)）] ?[#x)]?",
    ) {
        prop_assert_eq!(Signature::parse(&text), signature_as_operation(&text));
    }
}
