//! The journal is the record, and the index is its cache.

use std::fs;

use rusqlite::Connection;
use serde_json::Value;

use crate::plan::sweeps::{STUDY, SUM_OF_3_42, study};
use crate::support::answers::{INDEX, answers, assert_same, constant, copy_of, value_of};
use crate::support::sandbox::{Finish, Sandbox, column, ended, listing, snapshot, tamper, text};

/// Versions, a name that is bound by reuse, a narrowed family, a failure and a source.
fn history() -> Sandbox {
    let sandbox = Sandbox::with_double();
    for value in [1, 2, 1] {
        let lines = format!("{}\ny=double(x)", constant("x", value));
        sandbox.fgdb(&["run", "--reuse", "-e", &lines]).ok();
    }
    for seeds in ["[1..3]", "[3, 1]"] {
        let line = format!("s[seed]=f0(seed={seeds})");
        sandbox.fgdb(&["run", "--reuse", "-e", &line]).ok();
    }
    sandbox.run("bad=double(x, k=1)").fails("unrecognized");
    sandbox.write("double/func.txt", "y=edited(x)");
    sandbox
}

fn indexes_set_aside(sandbox: &Sandbox) -> Vec<Vec<u8>> {
    let mut names = listing(&sandbox.path("store"));
    names.retain(|name| {
        name.starts_with("fgdb.sqlite.before-repair-") && !name.ends_with("-journal")
    });
    let read = |name: &String| fs::read(sandbox.path("store").join(name)).unwrap();
    names.iter().map(read).collect()
}

fn edited_index(sandbox: &Sandbox, sql: &str) -> Vec<u8> {
    fs::copy(sandbox.path(INDEX), sandbox.path("edited")).unwrap();
    Connection::open(sandbox.path("edited"))
        .unwrap()
        .execute_batch(sql)
        .unwrap();
    fs::read(sandbox.path("edited")).unwrap()
}

#[test]
fn without_its_index_a_store_reads_the_same_and_the_next_write_makes_one() {
    let sandbox = history();
    let before = answers(&sandbox);
    fs::remove_file(sandbox.path(INDEX)).unwrap();
    let files = snapshot(&sandbox.path("store"));
    assert_same(&answers(&sandbox), &before);
    assert_eq!(sandbox.fgdb(&["verify"]).ok().err, "");
    assert!(snapshot(&sandbox.path("store")) == files);

    sandbox.write("store/fgdb.sqlite-journal", "left over");
    sandbox.clean_up();
    assert_same(&answers(&sandbox), &before);
    sandbox.assert_clean();
}

#[test]
fn an_index_of_any_other_version_is_made_again() {
    for version in [4, 1000] {
        let sandbox = history();
        let before = answers(&sandbox);
        let sql = format!(
            "DELETE FROM bindings; CREATE TABLE other (a); PRAGMA user_version = {version}"
        );
        sandbox.write(INDEX, edited_index(&sandbox, &sql));
        assert_same(&answers(&sandbox), &before);
        sandbox.clean_up();
        assert_same(&answers(&sandbox), &before);
        sandbox.assert_clean();
    }
}

#[test]
fn a_damaged_index_changes_no_answer_and_the_next_write_sets_it_aside() {
    let original = history();
    // A copy of the store has no source beside it.
    let before = answers(&copy_of(&original));
    let whole = fs::read(original.path(INDEX)).unwrap();
    let mut damaged = vec![whole[..whole.len() / 2].to_vec(), vec![0xAA; 9000]];
    for sql in ["DROP TABLE inputs", "UPDATE blocks SET category = 'other'"] {
        damaged.push(edited_index(&original, sql));
    }
    let index = Connection::open(original.path(INDEX)).unwrap();
    for table in ["files", "bindings_by_block", "runs", "runs_by_reuse_key"] {
        let sql = "SELECT rootpage FROM sqlite_schema WHERE name = ?";
        let page: usize = index.query_one(sql, [table], |row| row.get(0)).unwrap();
        let mut bytes = whole.clone();
        bytes[(page - 1) * 4096..][..4096].fill(0);
        damaged.push(bytes);
    }
    for index in damaged {
        let sandbox = copy_of(&original);
        sandbox.write(INDEX, &index);
        assert_same(&answers(&sandbox), &before);
        assert!(fs::read(sandbox.path(INDEX)).unwrap() == index);

        sandbox.run("z=double(x)").ok();
        assert_eq!(value_of(&sandbox, "z"), 2);
        assert_eq!(indexes_set_aside(&sandbox).len(), 1);
        sandbox.fgdb(&["verify"]).ok();
    }
}

#[test]
fn wrong_rows_that_no_query_trips_over_are_found_by_verify() {
    let sandbox = history();
    let before = answers(&sandbox);
    for sql in [
        "UPDATE runs SET event = json_set(event, '$.run.params.n', '4') WHERE id = 1",
        "DELETE FROM labels",
    ] {
        let wrong = edited_index(&sandbox, sql);
        sandbox.write(INDEX, &wrong);
        sandbox
            .fgdb(&["verify"])
            .fails("differs from the journal")
            .says("`fgdb repair`");
        let report = sandbox.json(&["repair"]).remove(0);
        assert!(fs::read(text(&report, "old_index")).unwrap() == wrong);
        assert_same(&answers(&sandbox), &before);
    }
}

#[test]
fn an_index_that_is_ahead_of_the_files_follows_them() {
    let sandbox = history();
    let earlier = copy_of(&sandbox);
    let before = answers(&earlier);
    sandbox.run(&constant("x", 9)).ok();
    fs::copy(sandbox.path(INDEX), earlier.path(INDEX)).unwrap();
    assert_same(&answers(&earlier), &before);
    earlier.run("z=double(x)").ok();
    assert_eq!(value_of(&earlier, "z"), 2);
    earlier.assert_clean();
}

#[test]
fn a_journal_without_its_heads_or_with_other_line_ends_reads_the_same() {
    let sandbox = history();
    let older = fs::read(sandbox.path(INDEX)).unwrap();
    sandbox.run(&constant("x", 9)).ok();
    let before = answers(&sandbox);
    sandbox.write(INDEX, older);
    fs::remove_dir_all(sandbox.path("store/fgdb.journal/heads")).unwrap();
    for (path, file) in snapshot(&sandbox.path("store/fgdb.journal")) {
        let crlf = String::from_utf8(file.bytes).unwrap().replace('\n', "\r\n");
        tamper(&sandbox.path("store/fgdb.journal").join(path), &crlf);
    }
    assert_same(&answers(&sandbox), &before);
    sandbox.clean_up();
    assert_eq!(listing(&sandbox.path("store/fgdb.journal/heads")).len(), 1);
}

#[test]
fn a_repair_goes_on_without_a_lost_entry_and_takes_its_blocks_from_their_folders() {
    let sandbox = Sandbox::new();
    for value in [1, 2] {
        sandbox.run(&constant("x", value)).ok();
    }
    let entries = listing(&sandbox.path("store/fgdb.journal"));
    let lost = entries
        .iter()
        .rfind(|name| name.ends_with(".jsonl"))
        .unwrap();
    sandbox.run("y=f0()").ok();
    tamper(&sandbox.path("store/fgdb.journal").join(lost), "{}");
    sandbox.fgdb(&["verify"]).fails("damaged").prints(lost);

    sandbox
        .fgdb(&["repair"])
        .ok()
        .prints("the store goes on without")
        .prints("not recovered");
    assert_eq!(["x", "x~1"].map(|name| value_of(&sandbox, name)), [2, 1]);
    assert_eq!(sandbox.fgdb(&["verify"]).ok().err, "");
}

#[test]
fn writers_that_start_together_on_a_store_without_an_index_lose_nothing() {
    let sandbox = history();
    let count = sandbox.names().len();
    fs::remove_file(sandbox.path(INDEX)).unwrap();
    let lines = "w=f0()\n".repeat(10);
    let writers = [(); 4].map(|()| sandbox.fgdb_command(&["run", "-e", &lines]).start());
    for writer in writers {
        ended(writer).ok();
    }
    assert_eq!(sandbox.names().len(), count + 40);
    assert!(!sandbox.fgdb(&["status"]).ok().out.contains("conflict"));
    sandbox.assert_clean();
}

#[test]
fn a_rerun_adds_nothing_unless_it_changes_a_name_or_has_a_new_note() {
    let sandbox = study();
    let rerun = |more: &[&str], lines: &str| {
        let before = snapshot(&sandbox.path("store"));
        let runs = sandbox.json(&[&["run", "--reuse", "-j", "2", "-e", lines], more].concat());
        assert!(runs.iter().all(|run| run["status"] == "reused"));
        snapshot(&sandbox.path("store")) != before
    };
    sandbox.run(STUDY).ok();
    assert!(!rerun(&[], STUDY));
    assert!(rerun(&["-m", "for the paper"], STUDY));
    assert!(!rerun(&["-m", "for the paper"], STUDY));
    assert!(!rerun(&[], STUDY));
    assert!(rerun(&[], "one=total(x[3,42])  # a comment"));
    assert!(rerun(&[], "alias=total(x[3,42])"));
    assert!(rerun(&[], "x[n,seed]=f0(n=[3, 2], seed=[41..43])"));
}

#[test]
fn unchanged_members_stay_in_their_family_when_another_is_made_fails_or_is_skipped() {
    let sandbox = study();
    sandbox.run(STUDY).ok();
    let members = |family| -> Vec<Value> {
        let mut shown = sandbox.json(&["show", family]);
        shown.retain(|member| member["code"].is_string());
        shown
    };
    let before = column(&members("s[*]"), "code");
    sandbox.fgdb(&["drop", "s[3,42]", "one"]).ok();
    let args = ["run", "--reuse", "--keep-going", "-e", STUDY];
    sandbox
        .fgdb_command(&args)
        .env("REFUSE", SUM_OF_3_42)
        .finish()
        .fails("2 steps failed");
    assert_eq!(members("s[*]").len(), 5);
    assert_eq!(column(&members("m[*]"), "name"), ["m[2]"]);

    sandbox.fgdb(&args).ok();
    let after = column(&members("s[*]"), "code");
    assert_eq!((&after[..4], &after[5]), (&before[..4], &before[5]));
    sandbox.fgdb(&["status"]).prints("up to date");
}
