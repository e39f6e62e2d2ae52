//! What `--json` promises to programs: failures as objects, and only ASCII.

use serde_json::json;

use crate::support::sandbox::Sandbox;

#[test]
fn a_failure_is_an_object_with_its_kind_and_hint() {
    let sandbox = Sandbox::new();
    sandbox.run("x=f0()").ok();
    let ended = sandbox.fgdb(&["--json", "show", "温度"]).fails("not_found");
    let expected = json!({
        "error": "no block is named `温度`",
        "kind": "not_found",
        "hint": "`fgdb list` shows all blocks",
    });
    assert_eq!(ended.failure(), expected);
}

#[test]
fn the_object_has_a_line_of_its_own_after_what_a_block_printed() {
    let sandbox = Sandbox::new();
    sandbox.python_block("loud", "print('{ half a line', end=''); sys.exit(3)");
    let ended = sandbox.fgdb(&["--json", "run", "-e", "y=loud()"]);
    assert_eq!(ended.fails("status 3").failure()["kind"], "other");
}

#[test]
fn wrong_usage_is_an_object_too() {
    let sandbox = Sandbox::new();
    let ended = sandbox.fgdb(&["list", "--colour", "--json"]);
    assert_eq!(ended.code, Some(2));
    assert_eq!(ended.failure()["kind"], "usage");
    sandbox.fgdb(&["--json", "--help"]).ok().prints("To start");
}

#[test]
fn a_store_without_its_records_has_a_kind_of_its_own() {
    let sandbox = Sandbox::new();
    sandbox.run("x=f0()").ok();
    std::fs::remove_dir_all(sandbox.path("store/fgdb.journal")).unwrap();
    let ended = sandbox.fgdb(&["--json", "list"]);
    assert_eq!(ended.failure()["kind"], "index_damaged");
}

#[test]
fn all_json_is_ascii_and_means_the_same() {
    let sandbox = Sandbox::new();
    let run = ["run", "-e", "温度=f0(column=𠮷田)"];
    for command in [
        &run[..],
        &["list"],
        &["cat", "温度"],
        &["graph", "--format=json"],
    ] {
        let ended = sandbox.fgdb(&[&["--json"], command].concat()).ok();
        assert!(ended.out.is_ascii(), "{}", ended.out);
        assert!(json!(ended.json()).to_string().contains("温度"));
    }
    assert_eq!(sandbox.json(&["log"])[0]["params"]["column"], "𠮷田");
}
