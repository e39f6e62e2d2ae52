//! Tables as people save them. tests/interop/ has their histograms in a browser.

use fgdb_host::{Block, Category, Table, Workspace};

use crate::interfaces::rust_library::config;
use crate::support::sandbox::Sandbox;

struct Stored {
    workspace: Workspace,
    block: Block,
    _sandbox: Sandbox,
}

impl Stored {
    fn new(file: &str, content: impl AsRef<[u8]>) -> Self {
        let sandbox = Sandbox::new();
        sandbox.write(&format!("t/{file}"), content);
        Workspace::init(&sandbox.path("store")).unwrap();
        let workspace = Workspace::open(&sandbox.path("store"), config()).unwrap();
        let added = workspace.add(Category::Data, &sandbox.path("t"), None, &());
        Self {
            block: added.unwrap().block,
            workspace,
            _sandbox: sandbox,
        }
    }

    fn table(&self, offset: u64, limit: usize) -> Table {
        let table = self.workspace.table(&self.block, offset, limit, &());
        table.unwrap()
    }
}

/// The header and the rows, with `|` between cells and ` / ` between rows.
fn spelled(table: &Table) -> String {
    let rows: Vec<_> = table.rows.iter().map(|row| row.join("|")).collect();
    format!("{}: {}", table.columns.join("|"), rows.join(" / "))
}

/// Each of `notes` is a part of one note, and there are no others.
#[track_caller]
fn assert_reads(content: &str, expected: &str, notes: &[&str]) {
    let table = Stored::new("t.csv", content).table(0, 100);
    assert_eq!(spelled(&table), expected);
    assert_eq!(table.count, Some(table.rows.len() as u64));
    assert_eq!(table.notes.len(), notes.len(), "{:?}", table.notes);
    for (note, part) in table.notes.iter().zip(notes) {
        assert!(note.contains(part), "{note}");
    }
}

#[test]
fn a_clean_file_has_no_note_whatever_ends_its_lines() {
    for end in ["\n", "\r\n", "\r", "\r\r\n"] {
        assert_reads(&"a\n1\n2\n".replace('\n', end), "a: 1 / 2", &[]);
        assert_reads(&"a,b\n1,2\n3,4".replace('\n', end), "a|b: 1|2 / 3|4", &[]);
    }
    assert_reads("\u{feff},a\n0,\"x,\ny\"\n\n\n", "|a: 0|x,\ny", &[]);
    assert_reads("", ": ", &[]);
    assert_reads("a,b\n", "a|b: ", &[]);
    assert_reads("a,b\n#fff,1\n#000,2\n", "a|b: #fff|1 / #000|2", &[]);
}

#[test]
fn another_separator_is_found_and_named() {
    let decimal_commas = "sample;mass\n1;20,5\n2;21,25\n3;23\n";
    let cells = "sample|mass: 1|20,5 / 2|21,25 / 3|23";
    assert_reads(decimal_commas, cells, &["semicolons"]);
    assert_reads("sep=;\na;b\n1;2\n", "a|b: 1|2", &["semicolons", "`sep=`"]);
    let table = Stored::new("t.tsv", "time\tvolt\n0\t1.5\n1\t2.5\n").table(0, 9);
    assert_eq!(spelled(&table), "time|volt: 0|1.5 / 1|2.5");
    assert_eq!(table.notes, ["The cells seem to be separated by tabs."]);
}

#[test]
fn one_column_of_dates_or_names_is_not_split() {
    let dates = "the day\n2024/01/02\n2024/01/03\n";
    assert_reads(dates, "the day: 2024/01/02 / 2024/01/03", &[]);
    assert_reads(
        "city\nNew York\nSan Jose\n",
        "city: New York / San Jose",
        &[],
    );
}

#[test]
fn one_column_with_spaces_or_semicolons_keeps_its_header_and_every_row() {
    let times = "2024-01-01 00:00:00\n2024-01-01 01:00:00\n".repeat(30);
    for rows in [
        times,
        "Homo sapiens\nMus musculus\n".repeat(30),
        "a;b\n".repeat(60),
    ] {
        let table = Stored::new("t.csv", format!("name\n{rows}")).table(0, 100);
        assert_eq!(
            (&table.columns[..], table.count),
            (&["name".to_owned()][..], Some(60))
        );
    }
    assert_reads(
        "full name\nAnn Lee\nBo Li\n",
        "full name: Ann Lee / Bo Li",
        &[],
    );
}

#[test]
fn what_numpy_and_r_write_between_spaces_lines_up() {
    let padded = "    10.5    -2.25\n     1.0   100.00\n";
    assert_reads(
        padded,
        ": 10.5|-2.25 / 1.0|100.00",
        &["spaces", "read as data"],
    );
    let notes = ["spaces", "may not be one"];
    assert_reads("# t x\n0 1\n2 3\n", "t|x: 0|1 / 2|3", &notes);
    let named_rows = "\"x\" \"y\"\n\"1\" 1.5 10\n\"2\" 2.5 20\n";
    assert_reads(
        named_rows,
        "|x|y: 1|1.5|10 / 2|2.5|20",
        &["spaces", "row names"],
    );
}

#[test]
fn decimal_commas_stay_in_their_cells() {
    assert_reads("mass\n20,5\n23\n", "mass: 20,5 / 23", &["one cell"]);
    let notes = ["semicolons", "read as data"];
    assert_reads("20,5;1,5\n21,25;2\n", ": 20,5|1,5 / 21,25|2", &notes);
    assert_reads("a,b\n1,20,5\n", "a|b: 1|20|5", &["decimal commas"]);
}

#[test]
fn a_header_with_no_separator_means_one_column() {
    for between in ["|", ";", "\t", ","] {
        let ids = ["sp-P1-X", "sp-P2-Y", "sp-P3-Z"].map(|id| id.replace('-', between));
        let table = Stored::new("t.csv", format!("id\n{}\n", ids.join("\n"))).table(0, 9);
        assert_eq!(table.columns, ["id"]);
        assert_eq!(table.rows, ids.map(|id| vec![id]));
    }
}

#[test]
fn numbers_below_a_header_whose_names_all_repeat_may_be_a_part_of_it() {
    let cells = "mass|mass: 10|20 / 1.5|2.5";
    assert_reads("mass,mass\n10,20\n1.5,2.5\n", cells, &["Line 2"]);
}

#[test]
fn titles_and_comments_above_the_header_are_skipped_with_a_note() {
    let tops = [
        "Logger report,\n,\n",
        "Logger report\nunit 7\n\n",
        "# device 7\n# gain 2\n",
        "by,me\non,Monday\n\n",
    ];
    for top in tops {
        let content = format!("{top}sec,volt\n0,1.5\n1,2.5\n2,3.5\n");
        let cells = "sec|volt: 0|1.5 / 1|2.5 / 2|3.5";
        assert_reads(&content, cells, &["2 lines above the table are skipped"]);
    }
    assert_reads("Report\n\ndata\n1\n2\n", "data: 1 / 2", &["`Report`"]);
}

#[test]
fn a_first_row_that_could_be_a_header_or_data_gets_a_note() {
    let may_not = ["may not be one"];
    assert_reads("0,1\n100.5,99.5\n", "0|1: 100.5|99.5", &may_not);
    assert_reads(",0\n0,7\n1,8\n", "|0: 0|7 / 1|8", &may_not);
    assert_reads("#,name\n1,a\n2,b\n", "#|name: 1|a / 2|b", &may_not);
    assert_reads(
        "# of cells,group\n10,a\n",
        "# of cells|group: 10|a",
        &may_not,
    );
    assert_reads("# x,y\n1,2\n", "# x|y: 1|2", &may_not);
    assert_reads("2024-01-01,5\nx,6\n", "2024-01-01|5: x|6", &may_not);
    let as_data = ["read as data"];
    assert_reads("0,1\n2,3\n", ": 0|1 / 2|3", &as_data);
    assert_reads("nan,4.5\n1.5,5.5\n", ": nan|4.5 / 1.5|5.5", &as_data);
    assert_reads("inf\n1\n", ": inf / 1", &as_data);
}

#[test]
fn a_blank_line_is_a_missing_value_only_in_one_column() {
    for end in ["\n", "\r\n", "\r"] {
        let content = "data\n1\n\n3\n\n".replace('\n', end);
        assert_reads(&content, "data: 1 /  / 3", &["missing value"]);
    }
    assert_reads("a,b\n1,2\n\n3,4\n", "a|b: 1|2 / 3|4", &["are skipped"]);
}

#[test]
fn pages_of_any_size_give_the_same_rows() {
    let stored = Stored::new("t.csv", "# note\ndata\n\n1\n\n\n\n2\n3\n");
    let whole = stored.table(0, 100).rows;
    assert_eq!(whole.concat(), ["", "1", "", "", "", "2", "3"]);
    for size in 1..4 {
        let page = |offset| stored.table(offset, size).rows;
        let paged: Vec<_> = (0..7).step_by(size).flat_map(page).collect();
        assert_eq!(paged, whole);
    }
}

#[test]
fn a_huge_row_is_cut_with_a_note_and_the_rows_below_it_are_read() {
    let huge = "あ\n".repeat(600_000);
    let stored = Stored::new("t.csv", format!("a,b\n1,\"{huge}\"\n2,x\n"));
    let first = stored.table(0, 10);
    assert!(first.rows[0][1].ends_with('…'));
    assert_eq!(first.notes, ["A row is cut after 1 MiB."]);
    let second = stored.table(1, 10);
    assert_eq!(spelled(&second), "a|b: 2|x");
    assert_eq!(second.count, Some(2));
}

#[test]
fn a_quote_that_is_never_closed_gets_a_note() {
    assert_reads("a\n\"1\n2\n", "a: 1\n2\n", &["never closed"]);
}

#[test]
fn a_run_shows_its_values_only_if_nothing_was_guessed() {
    let sandbox = Sandbox::new();
    let body = "(out / 'data.csv').write_text('a;b\\n1;2\\n3;4\\n')";
    sandbox.python_block("semicolons", body);
    assert!(!sandbox.run("y=semicolons()").ok().out.contains("1;2"));
    sandbox.run("y=f0(seed=42)").ok().prints("data: 135, 408");
}

#[test]
fn a_header_of_several_lines_from_pandas_is_one_header() {
    let cases = [
        (
            ",mass,mass\n,mean,std\ngroup,,\na,1.5,0.71\n",
            3,
            "group|mass mean|mass std: a|1.5|0.71",
        ),
        (",mass\n,mean\ngroup,\na,1.5\n", 3, "group|mass mean: a|1.5"),
        (
            ",,m,m\n,,min,max\ng,h,,\na,b,1,2\n",
            3,
            "g|h|m min|m max: a|b|1|2",
        ),
        (
            ",m,m\nsize,1,2\ngroup,,\na,3,4\n",
            3,
            "group|m size=1|m size=2: a|3|4",
        ),
        (",m,m\n,0.25,0.75\n0,3,4\n", 2, "|m 0.25|m 0.75: 0|3|4"),
        ("m,m\nmean,std\n1.5,0.7\n", 2, "m mean|m std: 1.5|0.7"),
    ];
    for (content, height, expected) in cases {
        let note = format!("The first {height} lines are read as one header");
        assert_reads(content, expected, &[&note]);
    }
}

#[test]
fn rows_with_missing_values_or_under_a_repeated_name_stay_data() {
    assert_reads(",a,b\nx,1,2\ny,,\n", "|a|b: x|1|2 / y||", &[]);
    assert_reads("id,v,v\na,1,2\nb,,\n", "id|v|v: a|1|2 / b||", &[]);
    assert_reads(",a\n,1.5\nx,2\n", "|a: |1.5 / x|2", &[]);
}

#[test]
fn a_line_of_units_is_never_a_value_in_silence() {
    let rows = "time|volt: s|V / 0|1.5";
    assert_reads("time,volt\ns,V\n0,1.5\n", rows, &["`s,V` is read as data"]);
}
