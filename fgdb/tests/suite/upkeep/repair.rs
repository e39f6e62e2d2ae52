//! `repair`.

use std::fs;

use serde_json::{Value, json};

use crate::python_fgdb::import::old_store;
use crate::store::migration::released_store;
use crate::store::recovery::without_its_commits;
use crate::support::answers::INDEX;
use crate::support::sandbox::{
    Finish, SEED_42, Sandbox, column, copy_tree, ended, file_of, list, snapshot, tamper, text,
};

/// Names with several versions, added data, a block that prints, and a branch.
fn study() -> Sandbox {
    let sandbox = Sandbox::with_double();
    sandbox.python_block(
        "both",
        "print('日本語')\n(out / 'empty').mkdir()\n(out / 'a').touch()",
    );
    sandbox.write("測定.csv", "data\n1\n");
    sandbox.fgdb(&["add-block", "-d", "測定.csv"]).ok();
    sandbox
        .run("x=f0()\nx=f0(n=3)\ny=double(x)\nm=double(測定)\nz=both(y, m, k='a b')")
        .ok();
    sandbox
}

/// All that the commands say of the store's history, and of `reference`.
fn everything(sandbox: &Sandbox, reference: &str) -> Vec<String> {
    let mut said = Vec::new();
    for command in [
        &["list"][..],
        &["log"],
        &["log", reference],
        &["replay", reference],
        &["graph", "--format", "json"],
    ] {
        said.push(sandbox.fgdb(command).out);
        said.push(sandbox.fgdb(&[&["--json"], command].concat()).out);
    }
    sandbox.fgdb(&["graph"]).ok();
    said.push(sandbox.read("fgdb_visualization.html"));
    said
}

fn repair(sandbox: &Sandbox) -> Value {
    let report = sandbox.json(&["repair"]).remove(0);
    sandbox.fgdb(&["verify"]).ok();
    report
}

fn lose_records(sandbox: &Sandbox) {
    fs::remove_file(sandbox.path(INDEX)).unwrap();
    if sandbox.path("store/fgdb.journal").exists() {
        fs::remove_dir_all(sandbox.path("store/fgdb.journal")).unwrap();
    }
}

#[test]
fn a_lost_journal_is_made_again_from_the_folders() {
    let sandbox = study();
    let before = everything(&sandbox, "z");
    fs::remove_dir_all(sandbox.path("store/fgdb.journal")).unwrap();
    for command in ["list", "init", "verify"] {
        sandbox
            .fgdb(&[command])
            .fails("no journal")
            .says("`fgdb repair`");
    }
    let repaired = sandbox.fgdb(&["repair"]).ok();
    repaired
        .prints("made the journal again from 9 blocks")
        .prints("failed runs and names bound by reuse");
    assert_eq!(everything(&sandbox, "z"), before);
    let again = sandbox.json(&["run", "--reuse", "-e", "y=double(x)"]);
    assert_eq!(column(&again, "status"), ["reused"]);
    sandbox.fgdb(&["verify"]).ok();
}

#[test]
fn folders_that_the_journal_lacks_are_reported_and_taken_in() {
    let sandbox = Sandbox::with_double();
    sandbox
        .fgdb(&["run", "--reuse", "-e", "x=f0(seed=42)\nalias=f0(seed=42)"])
        .ok();
    let before = without_its_commits(&sandbox, || {
        sandbox.run("x=f0()\ny=double(x)").ok();
        everything(&sandbox, "y")
    });
    let found = sandbox
        .fgdb(&["--json", "verify"])
        .fails("`fgdb repair`")
        .json();
    assert_eq!(column(&found[..2], "problem"), ["unindexed"; 2]);

    let report = repair(&sandbox);
    assert_eq!(
        [&report["rebuilt"], &report["recovered"]],
        [&json!(false), &json!(2)]
    );
    assert_eq!(everything(&sandbox, "y"), before);
    assert_eq!(sandbox.cat("alias"), SEED_42);
}

#[test]
fn a_sound_store_a_newer_one_and_an_empty_folder_are_left_as_they_are() {
    let sandbox = study();
    let before = snapshot(&sandbox.path("store"));
    sandbox.fgdb(&["repair"]).ok().prints("nothing to repair");
    assert!(snapshot(&sandbox.path("store")) == before);

    lose_records(&sandbox);
    let (file, _) = before
        .iter()
        .find(|(path, _)| path.ends_with("system.json"))
        .unwrap();
    let file = sandbox.path("store").join(file);
    tamper(
        &file,
        &fs::read_to_string(&file)
            .unwrap()
            .replace(r#""format": 4"#, r#""format": 5"#),
    );
    sandbox.fgdb(&["repair"]).fails("has format 5");
    assert!(!sandbox.path(INDEX).exists());

    Sandbox::new().fgdb(&["repair"]).fails("there is no store");
}

#[test]
fn blocks_of_processes_that_ran_together_keep_their_order() {
    let sandbox = Sandbox::new();
    let lines = "y=f0()\n".repeat(30);
    let writers = [(); 4].map(|()| sandbox.fgdb_command(&["run", "-e", &lines]).start());
    for writer in writers {
        ended(writer).ok();
    }
    let before = everything(&sandbox, "y");
    lose_records(&sandbox);
    repair(&sandbox);
    assert_eq!(everything(&sandbox, "y"), before);
}

#[test]
fn damage_to_a_folder_is_still_found_or_named_after_a_rebuild() {
    let sandbox = Sandbox::with_double();
    let runs = sandbox.runs("a=f0()\nb=double(a)\nc=double(b)\nd=f0(seed=1)\ne=f0()");
    fs::remove_dir_all(file_of(&runs[0], "")).unwrap();
    let system_file = file_of(&runs[3], "system.json");
    let edited = fs::read_to_string(&system_file)
        .unwrap()
        .replace(r#""seed": "1""#, r#""seed": "2""#);
    tamper(&system_file, &edited);
    tamper(&file_of(&runs[4], "data.csv"), "data\n0\n");
    lose_records(&sandbox);

    let report = &sandbox.json(&["repair"])[0];
    assert_eq!(column(list(report, "without_history"), "name"), ["d", "b"]);
    assert_eq!(
        column(&sandbox.json(&["replay", "c"]), "outcome"),
        ["identical"]
    );
    sandbox
        .fgdb(&["log", "c"])
        .ok()
        .prints("the record of how it was made is lost");
    sandbox.fgdb(&["replay", "d"]).fails("is lost");
    let found = sandbox.fgdb(&["--json", "verify"]).fails("damaged").json();
    assert_eq!(
        [text(&found[0], "name"), text(&found[0], "problem")],
        ["e", "changed"]
    );
}

#[test]
fn a_system_file_that_was_saved_again_or_harmed_moves_no_name_in_silence() {
    let sandbox = Sandbox::new();
    let file = file_of(
        &sandbox.runs("y=f0(seed=1)\ny=f0(seed=42)")[1],
        "system.json",
    );
    let mut record: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    record.sort_all_objects();
    let repair_with = |text: &str| {
        tamper(&file, text);
        lose_records(&sandbox);
        sandbox.fgdb(&["repair"]).ok()
    };
    let saved_again = format!("\u{feff}{record:#}").replace('\n', "\r\n");
    assert!(!repair_with(&saved_again).out.contains("the runs of"));
    repair_with(&saved_again.replace(r#""42""#, r#""43""#)).prints("the runs of 1 block");
    assert_eq!(sandbox.cat("y"), SEED_42);
    repair_with("{").prints("its name now means an older version");
}

#[test]
fn empty_folders_and_executable_bits_are_put_back_after_a_trip() {
    let home = Sandbox::new();
    home.write("d/tool", "1");
    #[cfg(unix)]
    crate::platform::unix::set_mode(&home.path("d/tool"), 0o755);
    fs::create_dir_all(home.path("d/a/b")).unwrap();
    home.fgdb(&["add-block", "-d", "d"]).ok();

    // This copies only the bytes of the files, as git or a ZIP file may.
    let away = Sandbox::new();
    copy_tree(&home.path("store"), &away.path("store"));
    let d = &away.json(&["list"])[0];
    fs::create_dir_all(file_of(d, "new/deep")).unwrap();
    away.fgdb(&["verify"]).fails("`fgdb repair`");
    let mended = column(list(&repair(&away), "mended"), "file");
    assert_eq!(mended.contains(&"tool".into()), cfg!(unix));
    assert!(file_of(d, "a/b").is_dir() && !file_of(d, "new").exists());
    let source = home.path("d");
    assert_eq!(
        away.json(&["add-block", "-d", source.to_str().unwrap()])[0]["unchanged"],
        true
    );
}

#[test]
fn an_adopted_python_store_is_repaired_with_the_work_done_since() {
    let sandbox = old_store();
    sandbox.fgdb(&["import"]).ok();
    sandbox.run("x=f0()\nw=double(結果)").ok();
    let before = everything(&sandbox, "w");
    lose_records(&sandbox);
    for command in ["list", "import"] {
        sandbox
            .fgdb(&[command])
            .fails("no journal")
            .says("`fgdb repair`");
    }
    assert_eq!(repair(&sandbox)["hashed_anew"], 7);
    assert_eq!(everything(&sandbox, "w"), before);
    assert_eq!(repair(&sandbox)["recovered"], 0);
}

#[test]
fn an_adopted_python_store_that_has_lost_only_its_journal_is_read_from_its_pickle_again() {
    let sandbox = old_store();
    sandbox.fgdb(&["import"]).ok();
    let before = everything(&sandbox, "結果");
    fs::remove_dir_all(sandbox.path("store/fgdb.journal")).unwrap();
    sandbox.fgdb(&["list"]).fails("`fgdb repair`");
    assert_eq!(repair(&sandbox)["rebuilt"], true);
    assert_eq!(everything(&sandbox, "結果"), before);
}

#[test]
fn without_any_records_the_blocks_of_format_1_come_back_without_their_runs() {
    let sandbox = released_store("store-format-1");
    sandbox.run("w=double(y)").ok();
    let graphs = sandbox.graphs();
    lose_records(&sandbox);
    sandbox
        .fgdb(&["repair"])
        .ok()
        .prints("the runs of 4 blocks")
        .prints("`測定`");

    let mut names = sandbox.names();
    names.sort();
    assert_eq!(names, ["double", "f0", "w", "x", "y", "z", "測定"]);
    assert_eq!(sandbox.graphs()["mg"]["nodes"][0], graphs["mg"]["nodes"][0]);
    assert_eq!(sandbox.json(&["log", "w"])[1]["history_lost"], true);
    assert_eq!(
        column(&sandbox.json(&["replay", "w"]), "outcome"),
        ["identical"]
    );
    sandbox.fgdb(&["verify"]).ok();
}
