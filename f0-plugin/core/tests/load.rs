//! CSV files as people save them.

use f0_core::{Error, display_csv, load_data_from_csv};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use tempfile::NamedTempFile;

fn file_with(content: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    file
}

fn load(content: impl AsRef<[u8]>) -> Result<Vec<i64>, Error> {
    load_data_from_csv(file_with(content))
}

fn utf16(text: &str) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    marked.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[track_caller]
fn assert_refused(content: impl AsRef<[u8]>, line: u64, cause: &str) {
    let result = load(content);
    let Err(Error::Csv(_, found_at, problem)) = &result else {
        panic!("{cause}: {result:?}");
    };
    assert!(
        *found_at == line && problem.contains(cause),
        "{cause}: {result:?}"
    );
}

#[test]
fn files_as_people_save_them_give_the_same_values() {
    for text in [
        "1\n-2",
        "\u{feff}1\r\n-2\r\n",
        "data\r1\r-2\r",
        "\n\nDATA\n,,\n  \n1\n-2\n\n,,\n  \n",
        "data\r\r\n1\r\r\n-2\r\r\n",
        "\"x\"\n\"1\"\n \" -2 \" \n",
        "X,,\n +1 ,,\n-2,\n",
        "data;;\n1;;\n-2\t\t\n",
        "Run 3, March\n2024 results\n2024-03-01\n\nData\n1\n-2\n",
        "測定値 (mm)\n1\n-2\n",
    ] {
        assert_eq!(load(text).unwrap(), [1, -2], "{text:?}");
    }
    assert_eq!(load(utf16("data\r\n1\r\n-2\r\n")).unwrap(), [1, -2]);
}

#[test]
fn whole_numbers_load_however_they_are_spelled_with_or_without_a_header() {
    for (cell, value) in [
        ("135.0", 135),
        ("135.", 135),
        ("-135.00", -135),
        ("1350.000", 1350),
        ("0.000", 0),
        ("-0.0", 0),
        ("1.35E+02", 135),
        ("1350e-1", 135),
        ("1.350000000000000000e+02", 135),
        ("0.00E+00", 0),
        ("１３５", 135),
        ("－１３５．０", -135),
        ("\u{2212}135", -135),
        ("ー１３５", -135),
        ("１．３５Ｅ＋０２", 135),
        ("9007199254740993.0", (1 << 53) + 1),
        ("-9.223372036854775808E+18", i64::MIN),
    ] {
        assert_eq!(
            load(format!("data\n7\n{cell}\n")).unwrap(),
            [7, value],
            "{cell}"
        );
        assert_eq!(load(format!("{cell}\n7\n")).unwrap(), [value, 7], "{cell}");
    }
}

#[test]
fn a_number_that_may_not_be_what_it_shows_is_refused() {
    for (cell, cause) in [
        ("1.23457E+11", "does not show all its digits"),
        ("1E+05", "does not show all its digits"),
        ("1e2000000000", "does not show all its digits"),
        ("1.000", "thousands separator"),
        ("1.355E+02", "is not an integer"),
        ("1e-2000000000", "is not an integer"),
        ("135.0000000000000000001", "is not an integer"),
        ("10³", "is not an integer"),
        ("①", "is not an integer"),
        ("9223372036854775808.0", "does not fit"),
    ] {
        assert_refused(format!("data\n7\n{cell}\n"), 3, cause);
        assert_refused(format!("{cell}\n7\n"), 1, cause);
    }
}

#[test]
fn a_missing_value_as_pandas_writes_it_is_an_error_with_its_line() {
    for (text, line) in [
        ("data\n1.0\n\"\"\n3.0\n", 3),
        ("data\r\n\r\n1\r\n\"\"\r\n", 4),
        ("data\n1\n\"\"", 3),
        ("data\n1\n \"\" \n", 3),
        ("data\n\"\"\n3\n", 2),
        ("weight\n\"\"\n3\n", 2),
        ("\"\"\n3\n", 1),
        ("\u{feff}\"\"\n", 1),
    ] {
        assert_refused(text, line, "the value is missing");
        assert!(display_csv(file_with(text), Vec::new()).is_err());
    }
    assert_eq!(load("A title\n\"\"\ndata\n1\n").unwrap(), [1]);
}

#[test]
fn a_blank_row_between_two_values_is_an_error_with_its_line() {
    let many = "1\n".repeat(200_000);
    for (text, line) in [
        ("data\n1\n\n3\n".into(), 3),
        ("1\r\n \r\n,,\r\n3".into(), 2),
        ("data\r1\r\r3\r".into(), 3),
        ("data\r\r\n1\r\r\n\r\r\n3\r\r\n".into(), 3),
        (format!("{many}\n{many}"), 200_001),
    ] {
        assert_refused(&text, line, "it is blank");
        let error = shown(&text).unwrap_err();
        assert!(error.contains(&format!("line {line}: it is blank")));
    }
    let error = shown("data\n0.5\n\n1.5\n").unwrap_err();
    assert!(error.contains("line 3: it is blank"), "{error}");
    for (text, tidy) in [
        ("\ndata\n\n0.5\n1.5\n\n \n", "data\n0.5\n1.5\n"),
        ("data\r\r\n0.5\r\r\n1.5\r\r\n", "data\n0.5\n1.5\n"),
        ("a,b\n1,2\n\n3,4\n", "a,b\n1,2\n3,4\n"),
    ] {
        assert_eq!(shown(text).unwrap(), tidy);
    }
}

#[test]
fn anything_else_is_an_error_with_its_line() {
    for (text, line, cause) in [
        ("data\n1\nabc\n", 3, "\"abc\" is not an integer"),
        ("data\r\n\r\n\r\n1\r\n1.5", 5, "\"1.5\" is not an integer"),
        ("1.5\n2\n", 1, "\"1.5\" is not an integer"),
        ("12x\n2\n", 1, "\"12x\" is not an integer"),
        ("#DIV/0!\n2\n", 1, "is not an integer"),
        ("data;5\n2\n", 1, "is not an integer"),
        ("N/A\n2\n", 1, "\"N/A\" is not an integer"),
        ("title\nvalue\n1\n", 2, "\"value\" is not an integer"),
        ("7\ndata\n1\n", 2, "\"data\" is not an integer"),
        ("data\n1\ndata\n2\n", 3, "\"data\" is not an integer"),
        ("data\n1,000\n", 2, "\"000\" is in another column"),
        (",5\n1\n", 1, "\"5\" is in another column"),
        ("id,data\n0,1\n", 1, "\"data\" is in another column"),
        ("data\n9223372036854775808\n", 2, "does not fit"),
        ("\"title\n1\n2\n", 1, "a quote is not closed"),
        ("", 1, "empty"),
    ] {
        assert_refused(text, line, cause);
    }
    for too_large in [
        "9223372036854775808",
        "-9223372036854775809",
        "100000000000000000000",
    ] {
        let many = "1\n".repeat(100);
        assert_refused(format!("{many}{too_large}\n{many}"), 101, "does not fit");
    }
    assert_refused(b"\x97\x90\x90\x94\n1\n", 1, "not UTF-8");
    assert_refused(format!("data\n{}", "1".repeat(2 << 20)), 2, "over 1 MiB");
    assert_refused("1\n".repeat(200_000) + "x\n", 200_001, "is not an integer");
}

#[test]
fn the_display_has_the_files_own_header_or_data() {
    for (content, expected) in [
        ("title\n x ,\n1\n", "x\n1\n"),
        ("1\n", "data\n1\n"),
        ("data\n", "data\n"),
        ("Name,Sato\nAge,34\ndata,\n1,\n", "data\n1\n"),
        ("title\nA note\ndata\n1\n", "data\n1\n"),
        ("data\n1.0\n２\n", "data\n1\n2\n"),
    ] {
        let mut shown = Vec::new();
        display_csv(file_with(content), &mut shown).unwrap();
        assert_eq!(String::from_utf8(shown).unwrap(), expected);
    }
}

fn shown(content: &str) -> Result<String, String> {
    let mut shown = Vec::new();
    display_csv(file_with(content), &mut shown).map_err(|error| error.to_string())?;
    Ok(String::from_utf8(shown).unwrap())
}

#[test]
fn real_numbers_and_columns_are_displayed_as_they_are_and_never_loaded() {
    let late_fraction = format!("data\n{}5.1\n", "5.0\n".repeat(100_000));
    for text in [
        "data\n0.5\n-1e-07\n1.5e+16\n",
        "data\n1.000\n2.000\n",
        "a,\"b\"\"\"\n1,-2\n3,4\n",
        "data\n1\n1.5\n",
        "arm\nx\nNA\n\"a, b\"\n",
        &late_fraction,
    ] {
        assert!(shown(text).unwrap() == text);
        let resaved = format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"));
        assert!(shown(&resaved).unwrap() == text);
        assert!(load(text).is_err());
    }
}

#[test]
fn the_display_refuses_what_f0_does_not_write() {
    for (text, cause) in [
        ("data\n1\nNA\n", "line 3: \"NA\" is not an integer"),
        ("data\nNA\n1\n", "line 2: \"NA\" is not an integer"),
        ("1\n1.5\n", "line 2: \"1.5\" is not an integer"),
        (
            "a,b\nNA,1\n2,3\n",
            "line 3: `2` is a number, and the cells above",
        ),
        (
            "a,b\n1,2\n3,=A1\n",
            "line 3: `=A1` is not a value as f0 writes it",
        ),
        ("data\n1.23457E+11\n", "does not show all its digits"),
        ("data\n1,000\n", "is in another column"),
        ("data\n0.5\n\"\"\n", "line 3: the value is missing"),
        ("data\n0.5\nNaN\n", "line 3: `NaN` is not a number"),
        (",data\n0,135\n", "is in another column"),
        ("a,b\n1,\n", "line 2: the value is missing"),
        ("a,b\n1,2\n3\n", "line 3: it has 1 cell(s)"),
        ("a,b\n1,2\n,\n", "line 3: the value is missing"),
    ] {
        let error = shown(text).unwrap_err();
        assert!(error.contains(cause), "{text:?}: {error}");
    }
}

/// Lines that are nearly plain, each with its value.
const UNTIDY: &[(&str, i64)] = &[
    ("0", 0),
    ("-0", 0),
    ("+7", 7),
    ("007", 7),
    ("-007", -7),
    ("000000000001", 1),
    ("+123456789", 123_456_789),
    (" 12", 12),
    ("12 ", 12),
    ("\"3\"", 3),
    ("4,,", 4),
    ("5;", 5),
    ("\u{feff}6", 6),
    ("-9223372036854775808", i64::MIN),
    ("9223372036854775807", i64::MAX),
];

/// Lines that are nearly plain, and that no value may follow.
const REFUSED: &[&str] = &[
    "", " ", ",", "-", "--1", "1-2", "1:2", "1/2", "1,2", "1 2", "1\u{0}", "12値", "1.5x", "data",
    "N/A", "\"1",
];

/// The text of a line, and its value unless it is refused.
fn line() -> impl Strategy<Value = (String, Option<i64>)> {
    let plain = (any::<i64>(), 0..64_u32).prop_map(|(value, shift)| value >> shift);
    prop_oneof![
        120 => plain.prop_map(|value| (value.to_string(), Some(value))),
        20 => select(UNTIDY).prop_map(|(text, value)| (text.into(), Some(value))),
        3 => select(REFUSED).prop_map(|text| (text.into(), None)),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        cases: 1000,
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn a_file_gives_all_its_values_or_the_line_of_its_first_fault(
        start in select(&["", "data\n", "\u{feff}X\n", "A title\n\ndata\n", "値\n"][..]),
        // Some files have their odd lines around the end of the reader's first buffer.
        filler in prop_oneof![30 => Just(1_usize), 1 => 14_500..14_570_usize],
        lines in prop::collection::vec(line(), 0..60),
        line_end in select(&["\n", "\n", "\r\n", "\r\r\n", "\r"][..]),
        is_utf16 in prop::bool::weighted(0.1),
    ) {
        let mut text = format!("{start}{}", "-1234567\n".repeat(filler));
        let mut values = vec![-1_234_567; filler];
        let mut first_fault = None;
        for (number, (line, value)) in (text.lines().count() as u64 + 1..).zip(lines) {
            text += &format!("{line}{line_end}");
            values.extend(value);
            if value.is_none() {
                first_fault.get_or_insert(number);
            }
        }
        text += "7";
        values.push(7);
        let file = file_with(if is_utf16 { utf16(&text) } else { text.into_bytes() });

        let mut shown = Vec::new();
        let displayed = display_csv(&file, &mut shown);
        match (first_fault, load_data_from_csv(&file)) {
            (None, Ok(loaded)) => {
                prop_assert!(displayed.is_ok());
                let shown = String::from_utf8(shown).unwrap();
                let lines = values.iter().map(i64::to_string);
                prop_assert!(shown.lines().skip(1).eq(lines));
                prop_assert_eq!(loaded, values);
            }
            (Some(fault), Err(Error::Csv(_, line, _))) => {
                prop_assert_eq!(line, fault);
                prop_assert!(matches!(displayed, Err(Error::Csv(_, line, _)) if line == fault));
            }
            other => prop_assert!(false, "{other:?}"),
        }
    }
}
