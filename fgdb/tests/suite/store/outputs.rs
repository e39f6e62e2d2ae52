//! No command writes in a store at a path that the user gives.

use std::fs;

use crate::support::build::product;
use crate::support::sandbox::{Finish, SEED_42, Sandbox, arg, snapshot, text};

/// Returns the code of `y` too.
fn with_result() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let code = text(&sandbox.runs("y=f0(seed=42)")[0], "code").to_owned();
    (sandbox, code)
}

#[track_caller]
fn assert_refused_by_all(sandbox: &Sandbox, path: &str) {
    let before = snapshot(&sandbox.path("store"));
    for args in [
        &["get", "y", "-o"][..],
        &["get", "y/data.csv", "-o"],
        &["graph", "-o"],
        &["graph", "--format", "dot", "-o"],
        &["export", "y", "-o"],
        &["replay", "y", "-o"],
        &["wrap", arg(product("f0_plugin")), "-o"],
        &["init", "--store"],
    ] {
        let ended = sandbox.fgdb_command(args).arg(path).finish();
        ended.fails("would damage the store");
    }
    assert!(snapshot(&sandbox.path("store")) == before, "{path}");
    sandbox.assert_clean();
}

#[test]
fn a_part_of_the_store_is_refused_however_its_path_is_written() {
    let (sandbox, code) = with_result();
    sandbox.write("other/file", "");
    for path in [
        "store/fgdb.sqlite".into(),
        "store/FGDB.SQLITE-journal".into(),
        "store/.fgdb-staging/new".into(),
        format!("store/.fgdb-dropped/{code}"),
        format!("store/{code}"),
        format!("store/{code}/new/deeper"),
        format!("other/../store/{code}/new"),
        format!("missing/../store/{code}/new"),
        format!("store/{}/new", "0".repeat(64)),
    ] {
        assert_refused_by_all(&sandbox, &path);
    }
    let folder = format!("store/{code}/copies/");
    let refused = sandbox.fgdb(&["get", "y/data.csv", "-o", &folder]);
    refused.fails("is within the stored block");
}

#[cfg(unix)]
#[test]
fn links_are_followed_and_no_folder_is_made_on_the_way() {
    use std::os::unix::fs::symlink;

    let (sandbox, code) = with_result();
    symlink(format!("store/{code}"), sandbox.path("block")).unwrap();
    symlink("store/fgdb.sqlite", sandbox.path("index")).unwrap();
    symlink("block/new", sandbox.path("dangling")).unwrap();
    for path in [
        "block/new",
        "block/../fgdb.sqlite",
        "block/new/../../../outside",
        "index",
        "dangling",
    ] {
        assert_refused_by_all(&sandbox, path);
    }
}

#[test]
fn a_hard_link_to_the_index_is_replaced_and_not_written_through() {
    let (sandbox, _) = with_result();
    fs::hard_link(sandbox.path("store/fgdb.sqlite"), sandbox.path("g.dot")).unwrap();
    sandbox.fgdb(&["graph", "-o", "g.dot"]).ok();
    assert!(sandbox.read("g.dot").starts_with("digraph"));
    sandbox.assert_clean();
}

#[test]
fn the_names_of_a_blocks_files_cannot_lead_into_the_store() {
    let (sandbox, code) = with_result();
    sandbox.write("tree/a.txt", "");
    sandbox.write(&format!("tree/store/{code}/extra"), "");
    sandbox.fgdb(&["add-block", "-d", "tree"]).ok();
    let refused = sandbox.fgdb(&["get", "tree", "-o", "."]);
    refused.fails("is within the stored block");
    assert!(!sandbox.path("a.txt").exists());
    sandbox.assert_clean();
}

#[test]
fn another_store_is_protected_too() {
    let (sandbox, _) = with_result();
    sandbox.fgdb(&["--store", "theirs", "init"]).ok();
    let refused = sandbox.fgdb(&["graph", "-o", "theirs/fgdb.sqlite"]);
    refused.fails("is the index of a store");
}

#[test]
fn the_users_own_files_may_lie_in_the_stores_folder_or_in_a_steps_output() {
    let (sandbox, _) = with_result();
    sandbox.fgdb(&["graph", "-o", "store/page.html"]).ok();
    sandbox.fgdb(&["get", "y", "-o", "store/results"]).ok();
    assert_eq!(sandbox.read("store/results/data.csv"), SEED_42);

    let body = format!(
        "subprocess.run([{:?}, '--store=../..', 'get', 'y', '-o', out], check=True)",
        product("fgdb")
    );
    sandbox.python_block("fetches", &body);
    sandbox.run("z=fetches()").ok();
    assert_eq!(sandbox.cat("z"), SEED_42);
}
