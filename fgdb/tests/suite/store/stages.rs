//! Who may clear a stage, and what a step does whose stage was cleared.

use std::fs;

use crate::store::recovery::{start_step, without_its_commits};
use crate::support::sandbox::{SEED_42, Sandbox, ended, listing, snapshot, text};

const OF_ANOTHER_MACHINE: &str = r#"{"machine":"node-17"}"#;

/// Leaves half a result in a stage, and returns the path of its folder.
fn leave_stage(sandbox: &Sandbox, digit: &str, lock_text: &str) -> String {
    let stage = format!("store/.fgdb-staging/{}", digit.repeat(64));
    sandbox.write(&format!("{stage}/data.csv"), "half");
    sandbox.write(&format!("{stage}.lock"), lock_text);
    stage
}

#[test]
fn a_command_that_only_reads_changes_nothing() {
    let sandbox = Sandbox::with_double();
    sandbox.run("x=f0(n=20000)\ny=double(x)").ok();
    let unrecorded = without_its_commits(&sandbox, || sandbox.runs("z=f0()"));
    let code = text(&unrecorded[0], "code");
    sandbox.write(&format!("store/.fgdb-staging/{code}.lock"), "");
    leave_stage(&sandbox, "a", "");
    let before = snapshot(&sandbox.path("store"));
    for args in [
        &["init"][..],
        &["list"],
        &["log"],
        &["show", "y"],
        &["cat", "y"],
        &["get", "y", "-o", "got"],
        &["status"],
        &["verify"],
        &["graph"],
        &["export", "y", "-o", "y.zip"],
        &["replay", "y"],
        &["run", "--dry-run", "--reuse", "-e", "y=double(x)"],
        &["drop", "--dry-run", "y"],
    ] {
        sandbox.fgdb(args).ok();
        assert!(snapshot(&sandbox.path("store")) == before, "{args:?}");
    }
}

#[test]
fn each_command_that_writes_clears_a_dead_stage_of_this_machine_and_none_of_another() {
    let sandbox = Sandbox::new();
    sandbox.write("d.csv", "v\n1\n");
    sandbox.run("x=f0()\ny=f0()").ok();
    sandbox.fgdb(&["export", "y", "-o", "y.zip"]).ok();
    let theirs = leave_stage(&sandbox, "b", OF_ANOTHER_MACHINE);
    for args in [
        &["run", "-e", "z=f0()"][..],
        &["add-block", "-d", "d.csv"],
        &["import", "y.zip"],
        &["drop", "x"],
        &["replay", "x", "--restore"],
        &["repair"],
    ] {
        let ours = leave_stage(&sandbox, "a", "");
        sandbox.write(&format!("{ours}.new"), "");
        sandbox.fgdb(args).ok();
        assert_eq!(listing(&sandbox.path("store/.fgdb-staging")).len(), 2);
        assert_eq!(sandbox.read(&format!("{theirs}/data.csv")), "half");
    }

    let lock_file = sandbox.path(&format!("{theirs}.lock"));
    let verified = sandbox.fgdb(&["verify"]).ok().says("`node-17`");
    verified.says(&format!("remove {}", lock_file.display()));
    fs::remove_file(lock_file).unwrap();
    sandbox.fgdb(&["repair"]).ok();
    sandbox.assert_clean();
}

#[test]
fn a_block_that_another_machine_has_put_in_its_place_is_taken_in() {
    let sandbox = Sandbox::new();
    sandbox.run("w=f0()").ok();
    let unrecorded = without_its_commits(&sandbox, || sandbox.runs("x=f0(seed=42)"));
    let lock_file = format!("store/.fgdb-staging/{}.lock", text(&unrecorded[0], "code"));
    sandbox.write(&lock_file, OF_ANOTHER_MACHINE);
    sandbox.clean_up();
    assert_eq!(sandbox.cat("x"), SEED_42);
    sandbox.assert_clean();
}

#[test]
fn a_drop_names_the_machine_whose_run_reads_the_block() {
    let sandbox = Sandbox::new();
    let x = sandbox.runs("x=f0()").remove(0);
    let stage = leave_stage(&sandbox, "b", OF_ANOTHER_MACHINE);
    sandbox.write(&format!("{stage}/.fgdb-reads"), text(&x, "code"));
    let refused = sandbox.fgdb(&["drop", "x"]).fails("has not ended");
    refused.says("`node-17`").says("bbbb.lock");
}

#[test]
fn a_step_whose_stage_was_cleared_meanwhile_fails() {
    let sandbox = Sandbox::new();
    let (child, finish) = start_step(&sandbox);
    let staging = sandbox.path("store/.fgdb-staging");
    for name in listing(&staging) {
        if name.ends_with(".lock") {
            fs::remove_file(staging.join(name)).unwrap();
        }
    }
    finish();
    ended(child).fails("another program cleared");
    assert_eq!(sandbox.names(), ["slow"]);
}

#[test]
fn a_block_may_make_its_output_folder_anew() {
    let sandbox = Sandbox::new();
    let body = "shutil.rmtree(out)\nout.mkdir()\n(out / 'a').write_text('1')";
    sandbox.python_block("anew", body);
    sandbox.run("y=anew()").ok();
    assert_eq!(sandbox.cat("y"), "1");
}
