//! `cat` of a family.

use serde_json::json;

use crate::support::sandbox::{Sandbox, column, file_of, tamper};

/// The family `t[id]` of these files.
fn family(files: &[(&str, &[u8])]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (label, bytes) in files {
        sandbox.write(&format!("in/{label}.csv"), bytes);
    }
    sandbox.run("data t[id] = 'in/{id}.csv'").ok();
    sandbox
}

#[test]
fn it_has_a_column_for_each_index_and_every_row_of_every_member() {
    let sandbox = Sandbox::new();
    sandbox.run("x[n,seed]=f0(n=[2, 1], seed=[42])").ok();
    assert_eq!(
        sandbox.cat("x[*]"),
        "n,seed,data\n2,42,135\n2,42,408\n1,42,135\n"
    );
    assert_eq!(sandbox.cat("x[1,*]/data.csv"), "n,seed,data\n1,42,135\n");
    sandbox.run("big[seed]=f0(n=20000, seed=[1..2])").ok();
    let pieces = sandbox.json(&["cat", "big[*]"]);
    assert!(pieces.len() > 1 && pieces[1]["indices"] == json!(["seed"]));
    assert_eq!(column(&pieces, "text").concat(), sandbox.cat("big[*]"));
    assert_eq!(sandbox.cat("big[*]").lines().count(), 40_001);
}

#[test]
fn files_as_people_save_them_give_the_same_rows() {
    let utf16: Vec<u8> = "\u{feff}a,b\r\n1.10,試\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let sandbox = family(&[
        ("1", "a,b\n1.10,試".as_bytes()),
        ("2", "\u{feff}a,b\r\n1.10,試\r\n\r\n".as_bytes()),
        ("3", "\"a\",\"b\"\r\r\n1.10,\"試\",\r\r\n".as_bytes()),
        ("4", &utf16),
        ("5", b"a,b\n  \n"),
    ]);
    assert_eq!(
        sandbox.cat("t[*]"),
        "id,a,b\n1,1.10,試\n2,1.10,試\n3,1.10,試\n4,1.10,試\n"
    );
}

#[test]
fn labels_and_cells_stay_text_and_a_missing_value_stays_a_row() {
    let sandbox = family(&[
        ("a,b", b"v\n\"x,\"\"y\"\"\nz\"\n"),
        ("007", b"v\n1\n\n\"\"\n2\n"),
    ]);
    assert_eq!(
        sandbox.cat("t[*]"),
        "id,v\n007,1\n007,\n007,\n007,2\n\"a,b\",\"x,\"\"y\"\"\nz\"\n"
    );
}

#[test]
fn a_guess_is_named() {
    family(&[("1", b"id\n7\n")])
        .fgdb(&["cat", "t[*]"])
        .ok()
        .says("Two columns are named `id`");
    let sandbox = family(&[("1", b"1.5 2.5\n"), ("2", b"3.5 4.5\n")]);
    let printed = sandbox
        .fgdb(&["cat", "t[*]"])
        .ok()
        .says("note: The first row has only numbers");
    assert_eq!(printed.out, "id,column_1,column_2\n1,1.5,2.5\n2,3.5,4.5\n");
}

#[test]
fn a_member_that_does_not_fit_is_named() {
    for (bytes, cause) in [
        (
            &b"b,a\n1,2\n"[..],
            "`t[2]` has the columns b, a, but `t[1]` has a, b",
        ),
        (b"a,b\n1,2\n1,5,2\n", "`t[2]`: a row has more cells"),
        (b"a,b\n1,\x83\x65\n", "`t[2]`: its table is not UTF-8"),
        (b"a,b\n1,\"2\n3,4\n", "`t[2]`: a quote is never closed"),
    ] {
        let sandbox = family(&[("1", b"a,b\n1,2\n"), ("2", bytes)]);
        assert_eq!(sandbox.fgdb(&["cat", "t[*]"]).fails(cause).out, "");
    }
}

#[test]
fn a_member_that_is_missing_damaged_or_dropped_is_an_error() {
    let sandbox = family(&[("1", b"v\n1\n"), ("2", b"v\n2\n")]);
    sandbox.python_block("fails", "sys.exit(1)");
    sandbox.run("y[id]=fails(t[id])").fails("failed");
    sandbox.fgdb(&["cat", "y[*]"]).fails("did not make");
    tamper(
        &file_of(&sandbox.json(&["show", "t[2]"])[0], "data.csv"),
        "v\n3\n",
    );
    sandbox.fgdb(&["cat", "t[*]"]).fails("damage");
    sandbox.fgdb(&["drop", "t[2]"]).ok();
    sandbox.fgdb(&["cat", "t[*]"]).fails("was dropped");
}
