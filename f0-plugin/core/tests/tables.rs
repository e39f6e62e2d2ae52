//! Columns that differ, correlation, labels, and the ways out other than data.csv.

use std::fs;

use f0_core::{Column, Error, Settings, display_csv, generate_table, write_data, write_folder};

fn parse(params: &[(&str, &str)]) -> Result<Settings, Error> {
    Settings::parse([&[("seed", "42")], params].concat())
}

fn bytes(params: &[(&str, &str)]) -> Vec<u8> {
    let mut bytes = Vec::new();
    write_data(&parse(params).unwrap(), &mut bytes).unwrap();
    bytes
}

fn text(params: &[(&str, &str)]) -> String {
    String::from_utf8(bytes(params)).unwrap()
}

fn table(params: &[(&str, &str)]) -> Vec<Column> {
    generate_table(&parse(params).unwrap()).unwrap()
}

fn shown(content: &[u8]) -> Result<String, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, content).unwrap();
    let mut shown = Vec::new();
    display_csv(&file, &mut shown).map_err(|error| error.to_string())?;
    Ok(String::from_utf8(shown).unwrap())
}

#[test]
fn variables_give_the_bytes_of_columns_however_they_are_typed() {
    let expected = text(&[
        ("distribution", "normal"),
        ("sd", "2"),
        ("columns", "a,b c"),
    ]);
    for variables in [
        "a=normal(sd=2), b c=normal(sd=2)",
        " a = normal( mean=0, sd='2', ) ,\n \"b c\"=normal(sd=2.0),",
        "a＝ｎｏｒｍａｌ（sd＝２）、b c＝normal（sd＝２）",
    ] {
        assert_eq!(text(&[("variables", variables)]), expected);
    }
}

#[test]
fn a_mistake_in_variables_has_its_place() {
    for (variables, message) in [
        (
            "a=normal(), 群=gauss()",
            "character 15 (`gauss()`): expected one of integer, uniform",
        ),
        (
            "a=normal(mean=1, sd=-1)",
            "character 18 (`sd=-1)`): parameter `sd` must be at least 0",
        ),
        (
            "a=normal(0, 1)",
            "character 10 (`0, 1)`): expected a parameter of normal: mean=, sd=",
        ),
        (
            "a=gamma(scale=2)",
            "character 3 (`gamma(scale=2)`): parameter `shape` is required",
        ),
        (
            "a=poisson(mean=1, decimals=2)",
            "character 19 (`decimals=2)`): parameter `decimals` is not",
        ),
        ("a=choice(values=[x, y", "its end: expected `]`"),
        (
            "a=choice(values=[x, =y])",
            "character 10 (`values=[x, =y])`): parameter `values` cannot have",
        ),
        (
            "a=normal() b=normal()",
            "character 12 (`b=normal()`): expected `,`",
        ),
        (
            "a=normal(), a=normal()",
            "character 13 (`a=normal()`): a name cannot be \"a\" twice",
        ),
        (
            "normal(sd=2)",
            "character 1 (`normal(sd=2)`): expected a name and `=`",
        ),
        ("a=normal", "its end: expected `(`"),
    ] {
        let error = parse(&[("variables", variables)]).unwrap_err().to_string();
        assert!(
            error.starts_with(&format!("parameter `variables` is wrong at {message}")),
            "{error}"
        );
    }
}

#[test]
fn a_parameter_that_does_not_go_with_the_variables_is_refused() {
    let three = "a=normal(), k=integer(), b=normal(), c=normal()";
    for (variables, other, cause) in [
        (three, ("columns", "a"), "takes the place of `columns`"),
        (three, ("sd", "2"), "`sd` belongs inside `variables`"),
        (
            three,
            ("correlation", "0.1, 0.2"),
            "3 normal columns have 3 pair(s)",
        ),
        (three, ("correlation", "1.5"), "not between -1 and 1"),
        (
            three,
            ("correlation", "1"),
            "not positive definite, from the column `b`",
        ),
        (
            three,
            ("correlation", "-0.5"),
            "not positive definite, from the column `c`",
        ),
        (
            three,
            ("correlation", "0.9, 0.9, -0.9"),
            "not positive definite",
        ),
        (
            three,
            ("correlation", "nan"),
            "`nan`, which is not a number",
        ),
        (
            "a=normal()",
            ("correlation", "0"),
            "at least 2 normal columns",
        ),
        ("a=integer()", ("decimals", "2"), "is not for any"),
    ] {
        let error = parse(&[("variables", variables), other])
            .unwrap_err()
            .to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_correlation_keeps_the_first_normal_column_and_a_new_column_changes_no_other() {
    let variables = "k=integer(), a=normal(mean=5, sd=3), b=normal()";
    let plain = table(&[("variables", variables)]);
    let two = table(&[("variables", variables), ("correlation", "0.6")]);
    assert_eq!(two[..2], plain[..2]);
    assert_ne!(two[2], plain[2]);
    let three = table(&[
        ("variables", &format!("{variables}, c=normal()")),
        ("correlation", "[0.6, 0.1, 0.2]"),
    ]);
    assert_eq!(three[..3], two);
}

#[test]
fn a_label_stays_the_users_text() {
    let cells = |values| {
        let written = text(&[("distribution", "choice"), ("values", values), ("n", "200")]);
        assert_eq!(shown(written.as_bytes()).unwrap(), written);
        let mut cells = Vec::from_iter(written.lines().skip(1).map(String::from));
        cells.sort();
        cells.dedup();
        cells.join(" ")
    };
    assert_eq!(
        cells(r#"薬, "a, b", 5" nail, NA, x"#),
        r#""5"" nail" "a, b" NA x 薬"#
    );
    assert_eq!(cells("0.50, 1, -2, 1e3"), "-2 0.50 1 1e3");
    assert_eq!(cells("1, NA, many, +2, x"), r#""+2" "NA" "many" "x" 1"#);
    assert_eq!(cells("１, −1"), r#""−1" "１""#);
    for label in ["=A1", "+x", "-x", "@x", "a;=b", "＝x", "'a\nb'", "", "' a'"] {
        let values = format!("a,{label}");
        let error = parse(&[("distribution", "choice"), ("values", &values)]).unwrap_err();
        assert!(
            error.to_string().contains("`values` cannot have"),
            "{error}"
        );
    }
}

#[test]
fn a_choice_is_numbers_in_memory_if_all_its_values_are() {
    let first = |values| {
        table(&[
            ("distribution", "choice"),
            ("values", values),
            ("weights", "0,1"),
            ("n", "1"),
        ])
    };
    assert_eq!(first("1,-2"), [Column::Integers(vec![-2])]);
    assert_eq!(first("0.5,2"), [Column::Reals(vec![2.0])]);
    for long in [
        "18446744073709551615,18446744073709551614",
        "0.5,9007199254740993",
    ] {
        assert!(matches!(first(long)[0], Column::Labels { .. }));
    }
    let labels = vec!["nan".into(), "2".into()];
    assert_eq!(
        first("nan,2"),
        [Column::Labels {
            labels,
            places: vec![1]
        }]
    );
}

#[test]
fn show_prints_a_rare_value_that_comes_after_many_integers() {
    for rare in ["0.5", "many"] {
        let values = format!("1000,{rare}");
        let written = text(&[
            ("distribution", "choice"),
            ("values", &values),
            ("weights", "4e5,1"),
            ("n", "2e6"),
        ]);
        assert!(written.find(rare).unwrap() > 1 << 20);
        assert!(shown(written.as_bytes()).unwrap() == written);
    }
}

#[test]
fn an_npy_file_has_its_header_and_is_shown_as_the_csv_file() {
    let header = "\u{1}\0v\0{'descr': '<i8', 'fortran_order': False, 'shape': (1,), }";
    let expected = [
        b"\x93NUMPY",
        format!("{header:121}\n").as_bytes(),
        &135_i64.to_le_bytes(),
    ]
    .concat();
    assert_eq!(bytes(&[("format", "npy"), ("n", "1")]), expected);

    let variables = r#"it's\=normal(), 群=choice(values=[薬🎲, "a, b"]), k=binomial()"#;
    let params = [("variables", variables), ("n", "1000")];
    let npy = bytes(&[&params[..], &[("format", "npy")]].concat());
    assert_eq!(shown(&npy).unwrap(), text(&params));
    assert!(
        shown(&npy[..npy.len() - 1])
            .unwrap_err()
            .contains("cut short")
    );
    assert!(
        shown(&[&npy[..], b"1"].concat())
            .unwrap_err()
            .contains("after its last row")
    );
}

#[test]
fn a_folder_is_shown_only_if_it_has_one_data_file() {
    let folder = tempfile::tempdir().unwrap();
    let write = |format| write_folder(&parse(&[("format", format)]).unwrap(), &folder, |_| true);
    assert!(write("npy").unwrap().ends_with("data.npy"));
    let mut shown = Vec::new();
    display_csv(&folder, &mut shown).unwrap();
    assert_eq!(shown, bytes(&[]));
    write("csv").unwrap();
    let error = display_csv(&folder, &mut shown).unwrap_err();
    assert!(error.to_string().contains("name one of them"));
}

#[test]
fn names_that_numpy_could_not_load_and_tables_beyond_memory_are_refused() {
    let names = Vec::from_iter((0..256).map(|number| format!("{number:x>40}"))).join(",");
    let settings = parse(&[("columns", &names), ("format", "npy")]).unwrap();
    let error = write_data(&settings, &mut Vec::new()).unwrap_err();
    assert!(error.to_string().contains("at most 10000 characters"));
    let error = generate_table(&parse(&[("columns", &names), ("n", "1e11")]).unwrap()).unwrap_err();
    assert!(error.to_string().contains("too large to hold in memory"));
}
