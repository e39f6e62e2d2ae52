//! Stores and archives of earlier releases.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::answers::{
    INDEX, answers, assert_same, assert_same_with_index, constant, copy_files, copy_of, copy_over,
    value_of,
};
use crate::support::build::fixture;
use crate::support::sandbox::{Sandbox, arg, column, file_of, snapshot};

const FORMATS: [&str; 3] = [
    "store-format-1",
    "store-format-2/store",
    "store-format-3/store",
];

pub(crate) fn released_store(folder: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    copy_files(&fixture(folder), &sandbox.path("store"), |_| true);
    sandbox
}

fn holds(sandbox: &Sandbox, text: &str) -> bool {
    let mut files = snapshot(&sandbox.path("store")).into_values();
    files.any(|file| String::from_utf8_lossy(&file.bytes).contains(text))
}

fn without_paths(mut lines: Vec<Value>) -> Vec<Value> {
    for line in &mut lines {
        for pointer in ["/path", "/run/path"] {
            line.pointer_mut(pointer).map(Value::take);
        }
    }
    lines
}

#[test]
fn a_store_of_format_2_answers_as_its_release_did_before_and_after_the_migration() {
    assert_answers_as_released("store-format-2", &["show lab.w[2]"]);
}

#[test]
fn a_store_of_format_3_answers_as_its_release_did_before_and_after_the_migration() {
    assert_answers_as_released("store-format-3", &[]);
}

fn assert_answers_as_released(release: &str, more_commands: &[&str]) {
    let frozen = fs::read_to_string(fixture(release).join("answers.jsonl")).unwrap();
    let frozen = frozen
        .lines()
        .map(|line| serde_json::from_str(line).unwrap());
    let frozen = without_paths(frozen.collect());
    let commands = [
        &[
            "list",
            "log",
            "status",
            "show x",
            "show x~1",
            "show x~2",
            "show s[*]",
        ],
        more_commands,
        &["log z", "graph --format json"],
    ];
    let sandbox = released_store(&format!("{release}/store"));
    let assert_as_frozen = || {
        let mut said = Vec::new();
        for command in commands.concat() {
            said.extend(sandbox.json(&command.split(' ').collect::<Vec<_>>()));
        }
        assert_eq!(without_paths(said), frozen);
        sandbox.fgdb(&["verify"]).ok();
    };
    assert_as_frozen();
    sandbox.clean_up();
    assert_as_frozen();
    fs::remove_file(sandbox.path(INDEX)).unwrap();
    assert_as_frozen();
}

#[test]
fn a_write_replaces_the_attributes_of_an_earlier_release_unless_they_were_edited() {
    const FILE: &str = "store/.gitattributes";
    let released = released_store(FORMATS[2]).read(FILE);
    for (text, is_replaced) in [
        (released.clone(), true),
        (released.replace('\n', "\r\n"), true),
        (released + "*.csv filter=lfs\n", false),
    ] {
        let sandbox = released_store(FORMATS[2]);
        sandbox.write(FILE, &text);
        sandbox.clean_up();
        assert_eq!(sandbox.read(FILE).contains("-merge"), is_replaced);
        assert_eq!(sandbox.read(FILE) == text, !is_replaced);
    }
}

#[test]
fn only_a_write_migrates_and_it_changes_no_folder_and_no_answer() {
    for format in FORMATS {
        let sandbox = released_store(format);
        let mut files = snapshot(&sandbox.path("store"));
        let before = answers(&sandbox);
        sandbox.fgdb(&["verify"]).ok();
        sandbox.fgdb(&["replay", "y"]).ok();
        assert!(snapshot(&sandbox.path("store")) == files);

        let old_index = files.remove(Path::new("fgdb.sqlite")).unwrap().bytes;
        files.remove(Path::new(".gitattributes"));
        sandbox.clean_up();
        let mut after = snapshot(&sandbox.path("store"));
        let migrated = after.len();
        after.retain(|path, _| files.contains_key(path));
        assert!(after == files);
        for index in [None, Some(&old_index[..])] {
            assert_same_with_index(&sandbox, index, &before);
        }

        sandbox.write(INDEX, &old_index);
        sandbox.clean_up();
        assert_eq!(snapshot(&sandbox.path("store")).len(), migrated);
        assert_same(&answers(&sandbox), &before);
        sandbox.assert_clean();
    }
}

#[test]
fn an_old_index_that_comes_back_takes_no_name_back() {
    for format in FORMATS {
        let sandbox = released_store(format);
        let old_index = fs::read(sandbox.path(INDEX)).unwrap();
        sandbox.run(&constant("x", 9)).ok();
        sandbox.fgdb(&["drop", "y"]).ok();
        assert_same_with_index(&sandbox, Some(&old_index), &answers(&sandbox));
    }
}

#[test]
fn an_old_index_that_comes_back_drops_no_block_that_was_restored_before_the_migration() {
    let sandbox = released_store(FORMATS[1]);
    let old_index = fs::read(sandbox.path(INDEX)).unwrap();
    // This is what that release did to restore the block.
    let people = sandbox.json(&["show", "people"]).remove(0);
    fs::write(file_of(&people, "data.csv"), "data\ngone-remark\n").unwrap();
    fs::remove_dir_all(sandbox.path("store/.fgdb-dropped")).unwrap();
    let index = rusqlite::Connection::open(sandbox.path(INDEX)).unwrap();
    index.execute("UPDATE blocks SET dropped = 0", []).unwrap();
    drop(index);

    sandbox.clean_up();
    sandbox.write(INDEX, old_index);
    assert_eq!(sandbox.cat("people"), "data\ngone-remark\n");
}

#[test]
fn copies_that_were_migrated_apart_have_each_run_once_in_their_union() {
    for format in FORMATS {
        let laptop = released_store(format);
        let workstation = copy_of(&laptop);
        let runs = laptop.json(&["log"]).len();
        laptop.run(&constant("x", 9)).ok();
        workstation.run(&constant("new", 8)).ok();
        copy_over(&workstation, &laptop);
        assert_eq!(laptop.json(&["log"]).len(), runs + 2);
        assert_eq!(["x", "new"].map(|name| value_of(&laptop, name)), [9, 8]);
        assert!(!laptop.fgdb(&["status"]).ok().out.contains("conflict"));
    }
}

#[test]
fn a_drop_after_the_migration_leaves_nothing_of_what_the_old_index_had() {
    let sandbox = released_store(FORMATS[1]);
    assert!(
        sandbox
            .fgdb(&["log"])
            .ok()
            .out
            .contains("refused kept-remark")
    );
    sandbox.fgdb(&["drop", "測定", "m"]).ok();
    assert!(!holds(&sandbox, "kept-remark"));
}

#[test]
fn an_older_store_that_has_lost_its_index_is_not_read_as_if_nothing_were_lost() {
    for damage in [None, Some("junk".repeat(100))] {
        let sandbox = released_store(FORMATS[1]);
        fs::remove_file(sandbox.path(INDEX)).unwrap();
        if let Some(bytes) = damage {
            sandbox.write(INDEX, bytes);
        }
        for command in [&["list"][..], &["init"], &["run", "-e", "y=f0()"]] {
            sandbox
                .fgdb(command)
                .fails("no journal")
                .says("`fgdb repair`");
        }
        sandbox
            .fgdb(&["repair"])
            .ok()
            .prints("not recovered: any failed runs and names bound by reuse");
        assert_eq!(sandbox.json(&["show", "people"])[0]["dropped"], true);
        sandbox.fgdb(&["verify"]).ok();
    }
}

#[test]
fn the_archive_of_each_store_imports_whole() {
    for (release, count, more_names) in [
        ("store-format-2", 16, &["p", "lab.w[2]"][..]),
        ("store-format-3", 10, &[]),
    ] {
        let (sender, sandbox) = (released_store(&format!("{release}/store")), Sandbox::new());
        let imported = sandbox.fgdb(&["import", arg(&fixture(release).join("archive.zip"))]);
        imported.ok().prints(&format!("imported {count} blocks"));
        for name in ["y", "alias", "m", "z", "s[3]"].iter().chain(more_names) {
            let lineage = |store: &Sandbox| column(&store.json(&["log", name]), "code");
            assert_eq!(lineage(&sandbox), lineage(&sender));
            assert_eq!(sandbox.cat(name), sender.cat(name));
        }
        sandbox.assert_clean();
    }
}
