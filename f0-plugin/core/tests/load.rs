//! CSV files as people save them.

use f0_core::{Error, display_csv, load_data_from_csv};

fn with_file<T>(content: impl AsRef<[u8]>, read: impl FnOnce(&std::path::Path) -> T) -> T {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    read(file.path())
}

#[test]
fn files_as_people_save_them_give_the_same_values() {
    let utf16: Vec<u8> = "\u{feff}data\r\n1\r\n-2\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let texts = [
        "1\n-2",
        "\u{feff}1\r\n-2\r\n",
        "data\r1\r-2\r",
        "\n\nDATA\n\n1\n,,\n  \n-2\n\n",
        "\"x\"\n\"1\"\n \" -2 \" \n",
        "X,,\n +1 ,,\n-2,\n",
        "data;;\n1;;\n-2\t\t\n",
        "Run 3, March\n2024 results\n2024-03-01\n\nData\n1\n-2\n",
        "測定値 (mm)\n1\n-2\n",
    ];
    for content in texts.map(str::as_bytes).into_iter().chain([&utf16[..]]) {
        assert_eq!(
            with_file(content, |path| load_data_from_csv(path)).unwrap(),
            [1, -2],
            "{}",
            content.escape_ascii()
        );
    }
}

#[test]
fn anything_else_is_an_error_with_its_line() {
    let long = format!("data\n{}", "1".repeat(2 << 20));
    for (content, line, cause) in [
        (&b"data\n1\nabc\n"[..], 3, "\"abc\" is not an integer"),
        (
            b"data\r\n\r\n\r\n1\r\n\r\n1.5",
            6,
            "\"1.5\" is not an integer",
        ),
        (b"1.5\n2\n", 1, "\"1.5\" is not an integer"),
        (b"12x\n2\n", 1, "\"12x\" is not an integer"),
        (b"#DIV/0!\n2\n", 1, "is not an integer"),
        (b"data;5\n2\n", 1, "is not an integer"),
        (b"N/A\n2\n", 1, "\"N/A\" is not an integer"),
        ("１２\n2\n".as_bytes(), 1, "is not an integer"),
        (b"title\nvalue\n1\n", 2, "\"value\" is not an integer"),
        (b"7\ndata\n1\n", 2, "\"data\" is not an integer"),
        (b"data\n1\ndata\n2\n", 3, "\"data\" is not an integer"),
        (b"data\n1,000\n", 2, "\"000\" is in another column"),
        (b",5\n1\n", 1, "\"5\" is in another column"),
        (b"id,data\n0,1\n", 1, "\"data\" is in another column"),
        (b"data\n9223372036854775808\n", 2, "does not fit"),
        (b"\"title\n1\n2\n", 1, "a quote is not closed"),
        (b"\x97\x90\x90\x94\n1\n", 1, "not UTF-8"),
        (long.as_bytes(), 2, "over 1 MiB"),
        (b"", 1, "empty"),
    ] {
        let result = with_file(content, |path| load_data_from_csv(path));
        assert!(
            matches!(&result, Err(Error::Csv(_, at, problem)) if *at == line && problem.contains(cause)),
            "{cause}: {result:?}"
        );
    }
}

#[test]
fn the_display_has_the_files_own_header_or_data() {
    for (content, expected) in [
        ("title\n x ,\n1\n", "x\n1\n"),
        ("1\n", "data\n1\n"),
        ("data\n", "data\n"),
    ] {
        let mut shown = Vec::new();
        with_file(content, |path| display_csv(path, &mut shown)).unwrap();
        assert_eq!(String::from_utf8(shown).unwrap(), expected);
    }
}
