//! What `add-block` takes, leaves out and refuses.

use std::fs;

use crate::support::sandbox::{Finish, Sandbox, arg, file_of, listing, snapshot, tamper, text};

#[test]
fn a_folder_is_named_after_itself_however_its_path_is_written() {
    let sandbox = Sandbox::new();
    sandbox.write("my-data/data.csv", "x\n1\n");
    let absolute = sandbox.path("my-data");
    let first = sandbox.json(&["add-block", "-d", "my-data/"]).remove(0);
    assert_eq!(text(&first, "name"), "my-data");
    assert_eq!(first["unchanged"], false);
    for path in ["my-data", "./my-data/.", arg(&absolute)] {
        let again = &sandbox.json(&["add_block", "--data", path])[0];
        assert_eq!(again["code"], first["code"]);
        assert_eq!(again["unchanged"], true);
    }
    sandbox
        .fgdb_command(&["--store", "../store", "add-block", "-d", "."])
        .current_dir(absolute)
        .finish()
        .ok()
        .prints("`my-data`");
    assert_eq!(sandbox.names(), ["my-data"]);
}

#[test]
fn a_single_csv_file_becomes_data_csv() {
    let sandbox = Sandbox::new();
    sandbox.write("テ\u{3099}ータ.CSV", "x\n1\n");
    sandbox.write("my data.csv", "x\n2\n");
    sandbox
        .fgdb(&["add-block", "-d", "テ\u{3099}ータ.CSV"])
        .ok();
    assert_eq!(sandbox.cat("データ"), "x\n1\n");
    sandbox
        .fgdb(&["add-block", "-d", "my data.csv"])
        .fails("is not a name")
        .says("--name");
    sandbox
        .fgdb(&["add-block", "-d", "my data.csv", "--name", "x"])
        .ok();
    sandbox
        .fgdb(&["add-block", "-d", "absent"])
        .fails("absent: ")
        .says("(os error 2)");
    sandbox.assert_clean();
}

#[test]
fn any_other_single_file_keeps_its_name_and_a_python_file_is_a_function() {
    let sandbox = Sandbox::new();
    sandbox.write("測定.tsv", "a\tb\n");
    let data = &sandbox.json(&["add-block", "-d", "測定.tsv"])[0];
    assert_eq!(listing(&file_of(data, "")), ["system.json", "測定.tsv"]);
    sandbox.write_python_block("f", "shutil.copyfile(inputs[0] / '測定.tsv', out / 'b')");
    sandbox.write("copy.py", sandbox.read("f/func.py"));
    sandbox
        .fgdb(&["run", "-f", "copy.py", "-e", "y=copy(測定)"])
        .ok();
    assert_eq!(sandbox.cat("y"), "a\tb\n");

    sandbox.write("system.json", "{}");
    sandbox
        .fgdb(&["add-block", "-d", "system.json"])
        .fails("rename the file");
    sandbox
        .fgdb(&["wrap", "copy.py", "-o", "w"])
        .fails("not a shared library");
    sandbox.assert_clean();
}

#[test]
fn tool_folders_are_left_out_and_that_is_said() {
    let sandbox = Sandbox::new();
    for file in [
        "func.py",
        "pkg/lib.py",
        "system.json",
        ".git/HEAD",
        ".venv/bin/x",
        "pkg/__pycache__/lib.pyc",
    ] {
        sandbox.write(&format!("f/{file}"), "");
    }
    let ended = sandbox
        .fgdb(&["--json", "add-block", "-f", "f"])
        .ok()
        .says(".git, .venv, pkg/__pycache__, system.json");
    let files: Vec<_> = snapshot(&file_of(&ended.json()[0], ""))
        .into_keys()
        .collect();
    assert_eq!(
        files,
        ["func.py", "pkg/lib.py", "system.json"].map(std::path::PathBuf::from)
    );
}

#[test]
fn folders_that_cannot_be_blocks_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("plain/readme.txt", "");
    sandbox.write("escape/block.json", r#"{"library": "../plain/readme.txt"}"#);
    fs::create_dir(sandbox.path("empty")).unwrap();
    sandbox
        .fgdb(&["add-block", "-d", ".", "--name", "all"])
        .fails("it contains the store");
    sandbox
        .fgdb(&["add-block", "-d", "store"])
        .fails("it contains the store");
    sandbox
        .fgdb(&["add-block", "-d", "empty"])
        .fails("holds no file");
    sandbox
        .fgdb(&["add-block", "-f", "plain"])
        .fails("neither func.py nor block.json");
    sandbox
        .fgdb(&["add-block", "-f", "escape"])
        .fails("is not a file in the block's folder");
    assert_eq!(
        listing(&sandbox.path("store")),
        [
            ".fgdb-staging",
            ".gitattributes",
            ".gitignore",
            "fgdb.journal",
            "fgdb.sqlite"
        ]
    );
}

#[test]
fn a_name_that_is_added_again_means_its_newest_version() {
    let sandbox = Sandbox::with_double();
    for value in [1, 2, 1] {
        sandbox.write("x.csv", format!("data\n{value}\n"));
        sandbox.fgdb(&["add-block", "-d", "x.csv"]).ok();
        sandbox.run("y=double(x)").ok();
        assert_eq!(sandbox.cat("y"), format!("data\n{}\n", 2 * value));
    }
}

#[test]
fn adding_a_damaged_block_again_replaces_it() {
    let sandbox = Sandbox::new();
    sandbox.write("x.csv", "data\n1\n");
    tamper(
        &file_of(&sandbox.json(&["add-block", "-d", "x.csv"])[0], "data.csv"),
        "data\n9\n",
    );
    assert_eq!(
        sandbox.json(&["add-block", "-d", "x.csv"])[0]["unchanged"],
        false
    );
    assert_eq!(sandbox.cat("x"), "data\n1\n");
}
