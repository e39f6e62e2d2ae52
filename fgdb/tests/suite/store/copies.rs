//! Two copies of a store, whose files are united.

use std::fs;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use crate::support::answers::{
    INDEX, answers, assert_same, constant, copy_files, copy_of, copy_over, value_of,
};
use crate::support::sandbox::{Sandbox, arg, column, file_of, listing, snapshot, text};
use crate::upkeep::dropping::{holds_secret, with_personal_data};

/// Two copies of a store in which `x` is 1.
fn two_copies() -> (Sandbox, Sandbox) {
    let laptop = Sandbox::with_double();
    laptop.run(&constant("x", 1)).ok();
    let workstation = copy_of(&laptop);
    (laptop, workstation)
}

fn conflicts(sandbox: &Sandbox) -> Vec<String> {
    let mut lines = sandbox.json(&["status"]);
    lines.retain(|line| line["conflicts_with"].is_array());
    column(&lines, "name")
}

#[test]
fn the_later_of_two_versions_wins_and_the_conflict_lasts_until_the_name_is_made_again() {
    let (laptop, workstation) = two_copies();
    laptop
        .run(&format!("{}\nl=double(x)", constant("x", 2)))
        .ok();
    workstation.run(&constant("x", 3)).ok();
    workstation
        .run(&format!("{}\nw=double(x)", constant("x", 4)))
        .ok();
    let other = copy_of(&workstation);
    copy_over(&laptop, &other);
    copy_over(&workstation, &laptop);
    assert_same(&answers(&laptop), &answers(&other));

    for union in [laptop, other] {
        let values = || ["x", "x~1", "x~2", "x~3", "l", "w"].map(|name| value_of(&union, name));
        assert_eq!(values(), [4, 2, 3, 1, 4, 8]);
        union
            .fgdb(&["status"])
            .prints("conflict  x: two copies of the store each made it");
        union.run("other=f0()").ok();
        assert_eq!(conflicts(&union), ["x"]);

        union
            .fgdb(&["run", "--reuse", "-e", &constant("x", 4)])
            .ok();
        assert_eq!(conflicts(&union), [""; 0]);
        assert_eq!(values(), [4, 2, 3, 1, 4, 8]);
        union.assert_clean();
    }
}

#[test]
fn work_that_goes_back_and_forth_or_has_the_same_content_is_no_conflict() {
    let (laptop, workstation) = two_copies();
    for value in [2, 3] {
        laptop.run(&constant("x", value)).ok();
        copy_over(&laptop, &workstation);
        workstation.run(&constant("x", value * 10)).ok();
        copy_over(&workstation, &laptop);
    }
    for copy in [&laptop, &workstation] {
        copy.run("same=f0(seed=5)\ns[seed]=f0(seed=[1, 2])").ok();
    }
    copy_over(&workstation, &laptop);
    assert_eq!(value_of(&laptop, "x"), 30);
    laptop.fgdb(&["status"]).prints("up to date");
}

#[test]
fn a_family_or_added_data_in_conflict_is_settled_in_the_same_way_and_is_not_superseded() {
    let (laptop, workstation) = two_copies();
    for (copy, seeds, data) in [(&laptop, "[1, 2]", "1"), (&workstation, "[3]", "2")] {
        copy.run(&format!("s[seed]=f0(seed={seeds})")).ok();
        copy.write("d.csv", data);
        copy.fgdb(&["add-block", "-d", "d.csv"]).ok();
    }
    copy_over(&laptop, &workstation);
    assert_eq!(conflicts(&workstation), ["d", "s"]);
    assert_eq!(
        column(&workstation.json(&["show", "s[*]"]), "name"),
        ["s[3]"]
    );
    workstation
        .fgdb(&["drop", "--superseded"])
        .prints("in 0 blocks");

    workstation.fgdb(&["add-block", "-d", "d.csv"]).ok();
    workstation
        .fgdb(&["run", "--reuse", "-e", "s[seed]=f0(seed=[3])"])
        .ok();
    assert_eq!(conflicts(&workstation), [""; 0]);
}

#[test]
fn a_folder_whose_files_are_late_is_reported_and_left_and_works_once_they_are_there() {
    let (laptop, workstation) = two_copies();
    let lines = [2, 3].map(|value| constant("x", value));
    let x = laptop.runs(&lines.join("\n")).remove(1);
    let deliver = |is_copied: fn(&Path) -> bool| {
        copy_files(&laptop.path("store"), &workstation.path("store"), is_copied);
    };
    deliver(|path| path.starts_with("fgdb.journal"));
    for _ in 0..2 {
        assert_eq!(workstation.json(&["show", "x"])[0]["code"], x["code"]);
        for command in [
            &["cat", "x"][..],
            &["verify"],
            &["run", "-e", "y=double(x)"],
        ] {
            workstation.fgdb(command).fails("have not all arrived");
        }
        let plan = workstation.json(&["run", "--reuse", "--dry-run", "-e", &lines[1]]);
        assert!(plan[0]["reuses"].is_null());
        workstation.fgdb(&["repair"]).ok();
        workstation.fgdb(&["drop", "--superseded"]).ok();
        deliver(|path| path.ends_with("system.json"));
    }
    deliver(|path| path.ends_with("data.csv"));
    assert_eq!(
        ["x", "x~1"].map(|name| value_of(&workstation, name)),
        [3, 2]
    );
}

#[test]
fn an_entry_that_is_late_or_cut_short_is_reported_by_every_command_until_it_is_whole() {
    let (laptop, workstation) = two_copies();
    let known = listing(&laptop.path("store/fgdb.journal"));
    laptop.run(&constant("x", 2)).ok();
    let mut late = listing(&laptop.path("store/fgdb.journal"));
    late.retain(|name| !known.contains(name));
    let late = format!("store/fgdb.journal/{}", late[0]);
    laptop.run("y=double(x)").ok();
    copy_files(&laptop.path("store"), &workstation.path("store"), |path| {
        !late.ends_with(arg(path.file_name().unwrap().as_ref())) && !path.ends_with("fgdb.sqlite")
    });

    for _ in 0..2 {
        for command in [&["cat", "x"][..], &["run", "-e", "z=f0()"]] {
            workstation
                .fgdb(command)
                .ok()
                .says("a name may mean an older version");
        }
        workstation
            .fgdb(&["verify"])
            .fails("wait for the journal's files")
            .prints(".jsonl\n");
        workstation
            .fgdb(&["drop", "--superseded"])
            .fails("the journal is not whole");
        workstation.write(&late, &laptop.read(&late)[..100]);
    }
    workstation.write(&late, laptop.read(&late));
    assert_eq!(value_of(&workstation, "x"), 2);
    assert_eq!(workstation.json(&["log", "y"]).len(), 2);
    assert_eq!(workstation.run("z=f0()").ok().err, "");
    workstation.assert_clean();
}

#[test]
fn a_run_keeps_its_inputs_while_earlier_work_of_another_copy_arrives() {
    let (laptop, workstation) = two_copies();
    laptop
        .run(&format!("{}\n{}", constant("p", 7), constant("q", 8)))
        .ok();
    workstation.run(&constant("mine", 5)).ok();
    let body = format!(
        "shutil.copytree({:?}, home / 'store', dirs_exist_ok=True, copy_function=lambda a, b: \
         os.path.exists(b) or shutil.copyfile(a, b))\n(out / 'a').touch()",
        laptop.path("store")
    );
    workstation.python_block("sync", &body);
    workstation.run("s=sync()\nt=sync(s)\ny=double(mine)").ok();
    assert_eq!(["y", "p"].map(|name| value_of(&workstation, name)), [10, 7]);
    workstation.assert_clean();
}

#[test]
fn conflict_copies_are_litter() {
    let (store, _) = two_copies();
    let before = answers(&store);
    let x = &store.json(&["show", "x"])[0];
    for name in [
        "data (conflicted copy 2026-12-29).csv",
        "system-LAPTOP.json",
    ] {
        fs::write(file_of(x, name), "junk").unwrap();
    }
    let entry = &listing(&store.path("store/fgdb.journal"))[0];
    store.write(
        &format!(
            "store/fgdb.journal/{}",
            entry.replace(".jsonl", " (1).jsonl")
        ),
        "junk",
    );
    store.write("store/fgdb-LAPTOP.sqlite", "junk");
    assert_same(&answers(&store), &before);
    store.fgdb(&["verify"]).ok().says("litter");
    store.run("y=double(x)").ok();
}

#[test]
fn a_stage_whose_lock_file_has_not_arrived_is_left_to_a_repair() {
    let (store, _) = two_copies();
    let staged = format!("store/.fgdb-staging/{}/data.csv", "a".repeat(64));
    store.write(&staged, "half");
    store.run("y=f0()").ok();
    assert_eq!(store.read(&staged), "half");
    store.fgdb(&["repair"]).ok();
    store.assert_clean();
}

#[test]
fn a_drop_stays_final_when_another_copy_brings_the_files_back() {
    let laptop = with_personal_data();
    let workstation = copy_of(&laptop);
    laptop.fgdb(&["drop", "people", "copied"]).ok();
    workstation
        .run("late=copy(people, fail=1)")
        .fails("private");
    copy_over(&workstation, &laptop);

    laptop.fgdb(&["cat", "people"]).fails("was dropped");
    assert!(!laptop.fgdb(&["--json", "log"]).ok().out.contains("private"));
    let found = laptop
        .fgdb(&["--json", "verify"])
        .fails("` finishes it")
        .json();
    assert!(
        found
            .iter()
            .any(|damage| damage["file"].to_string().contains("printed"))
    );
    laptop.fgdb(&["drop", "people", "copied"]).ok();
    assert!(!holds_secret(&laptop));
    laptop.fgdb(&["verify"]).ok();
}

#[test]
fn an_archive_that_both_copies_have_imported_verifies_in_their_union() {
    let sender = Sandbox::new();
    let code = text(&sender.runs("y=f0()")[0], "code").to_owned();
    sender.fgdb(&["export", "y", "-o", "y.zip"]).ok();
    let (laptop, workstation) = two_copies();
    for copy in [&laptop, &workstation] {
        copy.fgdb(&["import", arg(&sender.path("y.zip"))]).ok();
    }
    let folder = |copy: &Sandbox| snapshot(&copy.path("store").join(&code));
    assert!(folder(&laptop) != folder(&workstation));
    copy_over(&workstation, &laptop);
    laptop.fgdb(&["status"]).prints("up to date");
    laptop.assert_clean();
}

/// Two copies in which `x` was 1 and then 2. In the first it is 1 again, by reuse.
fn copies_that_differ_by_one_entry() -> (Sandbox, Sandbox) {
    let (laptop, _) = two_copies();
    laptop.run(&constant("x", 2)).ok();
    let workstation = copy_of(&laptop);
    workstation.run("other=f0()").ok();
    laptop
        .fgdb(&["run", "--reuse", "-e", &constant("x", 1)])
        .ok();
    (laptop, workstation)
}

#[test]
fn a_head_without_its_entry_is_reported_until_a_repair() {
    let (laptop, workstation) = copies_that_differ_by_one_entry();
    copy_files(&laptop.path("store"), &workstation.path("store"), |path| {
        path.starts_with("fgdb.journal/heads") || path.ends_with("fgdb.sqlite")
    });
    workstation
        .fgdb(&["cat", "x"])
        .ok()
        .says("a name may mean an older version");
    workstation
        .fgdb(&["drop", "--superseded"])
        .fails("the journal is not whole");
    workstation
        .fgdb(&["verify"])
        .fails("wait for the journal's files");
    workstation
        .fgdb(&["repair"])
        .ok()
        .prints("the store goes on without");
    assert_eq!(workstation.fgdb(&["verify"]).ok().err, "");
}

#[test]
fn an_entry_without_its_head_counts() {
    let (laptop, workstation) = copies_that_differ_by_one_entry();
    // The clock by which a folder is stamped must have moved on.
    std::thread::sleep(Duration::from_millis(50));
    copy_files(&laptop.path("store"), &workstation.path("store"), |path| {
        path.extension().is_some_and(|ending| ending == "jsonl")
    });
    assert_eq!(value_of(&workstation, "x"), 1);
    workstation.fgdb(&["drop", "--superseded"]).ok();
    assert_eq!(value_of(&workstation, "x"), 1);
}

#[test]
fn folders_without_their_entry_are_named_by_status_and_keep_their_inputs_from_a_drop() {
    let (laptop, workstation) = two_copies();
    laptop.run("y=double(x)").ok();
    workstation.run(&constant("x", 2)).ok();
    copy_files(&laptop.path("store"), &workstation.path("store"), |path| {
        !arg(path).starts_with("fgdb")
    });
    workstation
        .fgdb(&["status"])
        .ok()
        .says("the journal lacks `y`");
    workstation
        .fgdb(&["drop", "--superseded"])
        .fails("the journal is not whole");

    workstation.fgdb(&["repair"]).ok();
    copy_over(&laptop, &workstation);
    assert_eq!(column(&workstation.json(&["log"]), "name"), ["x", "y", "x"]);
    workstation.assert_clean();
}

#[test]
fn a_failed_steps_files_that_come_back_after_a_drop_are_reported_and_erased() {
    let laptop = Sandbox::new();
    laptop.python_block("fails", "(out / 'part').write_text('half')\nsys.exit(1)");
    laptop.run("x=f0()\ny=fails(x)").fails("its files are kept");
    let workstation = copy_of(&laptop);
    laptop.fgdb(&["drop", "x"]).ok();
    copy_files(&workstation.path("store"), &laptop.path("store"), |path| {
        path.starts_with(".fgdb-failed")
    });
    laptop
        .fgdb(&["verify"])
        .fails("` finishes it")
        .prints(".fgdb-failed");
    laptop.fgdb(&["drop", "x"]).ok();
    assert_eq!(listing(&laptop.path("store/.fgdb-failed")), [""; 0]);
}

#[test]
fn an_entry_without_its_head_counts_though_the_folders_keep_their_times() {
    let (newer, older) = copies_that_differ_by_one_entry();
    let journal = older.path("store/fgdb.journal");
    let modified = journal.metadata().unwrap().modified().unwrap();
    let is_entry = |path: &Path| path.extension().is_some_and(|ending| ending == "jsonl");
    copy_files(&newer.path("store"), &older.path("store"), is_entry);
    let script = "import os, sys; os.utime(sys.argv[1], ns=(0, int(sys.argv[2])))";
    let nanoseconds = modified.duration_since(UNIX_EPOCH).unwrap().as_nanos();
    older
        .python(script, &[arg(&journal), &nanoseconds.to_string()])
        .ok();
    assert_eq!(value_of(&older, "x"), 1);
}

#[test]
fn the_rollback_file_of_another_copy_changes_no_answer() {
    let (laptop, workstation) = two_copies();
    laptop.run(&constant("x", 2)).ok();
    let index = rusqlite::Connection::open(workstation.path(INDEX)).unwrap();
    index
        .execute_batch("PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF")
        .unwrap();
    for table in ["bindings", "blocks", "entries", "files"] {
        index
            .execute_batch(&format!("BEGIN; DELETE FROM {table}"))
            .unwrap();
        let rollback = format!("{INDEX}-journal");
        laptop.write(&rollback, fs::read(workstation.path(&rollback)).unwrap());
        index.execute_batch("ROLLBACK").unwrap();

        let before = snapshot(&laptop.path("store"));
        assert_eq!(value_of(&laptop, "x"), 2);
        assert!(snapshot(&laptop.path("store")) == before);
        laptop.run("y=double(x)").ok();
        assert_eq!(value_of(&laptop, "y"), 4);
        laptop.assert_clean();
    }
}

#[test]
fn a_file_that_onedrive_never_syncs_is_not_waited_for() {
    let sandbox = Sandbox::new();
    sandbox.python_block("f", "(out / 'part.tmp').write_text('1')");
    sandbox
        .run("y=f()")
        .ok()
        .says("OneDrive does not sync \"part.tmp\"");
    fs::remove_file(file_of(&sandbox.json(&["show", "y"])[0], "part.tmp")).unwrap();
    for command in [&["verify"][..], &["cat", "y"]] {
        let ended = sandbox.fgdb(command).fails("OneDrive never syncs");
        assert!(!ended.err.contains("wait"), "{}", ended.err);
    }
}
