//! The files of a step that has failed are kept, until they are of no more use.

use std::fs;
use std::path::PathBuf;

use crate::support::sandbox::{Finish, Sandbox, ended, listing, text, wait_until};

/// The block `trains` writes its parameter `mark` to a checkpoint, and then does as `end` says.
fn with_training() -> Sandbox {
    let sandbox = Sandbox::new();
    let body = "
        given = dict(word.lstrip('-').split('=') for word in rest)
        if 'mark' in given:
            (out / 'checkpoint').write_text(given['mark'])
        (out / 'empty.log').touch()
        if given['end'] == 'never':
            (home / 'started').touch()
            time.sleep(600)
        sys.exit(given['end'] != 'well')";
    sandbox.python_block("trains", body);
    sandbox
}

/// What the checkpoint in each kept folder says, sorted.
fn checkpoints(sandbox: &Sandbox) -> Vec<String> {
    let failed = sandbox.path("store/.fgdb-failed");
    let mut marks = Vec::new();
    for name in listing(&failed) {
        marks.extend(fs::read_to_string(failed.join(name).join("checkpoint")));
    }
    marks.sort();
    marks
}

fn folder_in(error: &str) -> PathBuf {
    let (_, rest) = error.split_once(" are kept in ").expect(error);
    rest.lines().next().unwrap().into()
}

#[test]
fn the_error_and_the_json_say_where_the_files_are_and_they_can_be_added() {
    let sandbox = with_training();
    let line = "y=trains(mark=99, end=badly)";
    let failed = sandbox.fgdb(&["--json", "run", "-e", line]);
    let failed = failed.fails("exited with status 1; its files are kept in");
    let kept = text(&failed.json()[0], "kept").to_owned();
    assert_eq!(
        folder_in(text(&failed.failure(), "error")),
        PathBuf::from(&kept)
    );
    assert_eq!(sandbox.fgdb(&["verify"]).ok().err, "");

    sandbox
        .fgdb(&["add-block", "-d", &kept, "--name", "saved"])
        .ok();
    assert_eq!(sandbox.cat("saved/checkpoint"), "99");
}

#[test]
fn each_name_keeps_its_latest_files_until_it_succeeds() {
    let sandbox = with_training();
    sandbox.run("y=trains(mark=0, end=well)").ok();
    for line in [
        "y=trains(mark=1, end=badly)",
        "Y=trains(mark=2, end=badly)",
        "y=trains(mark=3, end=badly)",
    ] {
        sandbox.run(line).fails("are kept in");
    }
    let without_files = sandbox.run("y=trains(end=badly)").fails("status 1");
    assert!(!without_files.err.contains("kept"));
    assert_eq!(checkpoints(&sandbox), ["2", "3"]);

    let reuse = ["run", "--reuse", "-e", "y=trains(mark=0, end=well)"];
    sandbox.fgdb(&reuse).ok().prints("reused");
    assert_eq!(checkpoints(&sandbox), ["2"]);
    sandbox.run("Y=f0()").ok();
    assert_eq!(listing(&sandbox.path("store/.fgdb-failed")), [""; 0]);
}

#[test]
fn the_last_line_of_a_name_decides_whether_its_files_stay() {
    let sandbox = with_training();
    let lines = "
        x=trains(mark=1, end=badly)
        x=trains(mark=2, end=well)
        y=trains(mark=3, end=well)
        y=trains(mark=4, end=badly)";
    for jobs in ["1", "4"] {
        let args = ["run", "--keep-going", "-j", jobs, "-e", lines];
        sandbox.fgdb(&args).fails("the files of 1 step are kept");
        assert_eq!(checkpoints(&sandbox), ["4"]);
    }
}

#[test]
fn a_drop_of_an_input_or_of_the_function_erases_them() {
    let sandbox = with_training();
    sandbox.run("a=f0()\nb=f0()").ok();
    let lines = "y=trains(a, mark=1, end=badly)\nz=trains(b, mark=2, end=badly)";
    let args = ["run", "--keep-going", "-e", lines];
    sandbox.fgdb(&args).fails("2 steps failed");
    sandbox
        .fgdb(&["drop", "--dry-run", "a"])
        .prints("would drop the files of 1 failed step too");
    assert_eq!(checkpoints(&sandbox), ["1", "2"]);
    sandbox.fgdb(&["drop", "a"]).ok();
    assert_eq!(checkpoints(&sandbox), ["2"]);
    sandbox.fgdb(&["drop", "trains"]).ok();
    assert_eq!(listing(&sandbox.path("store/.fgdb-failed")), [""; 0]);
}

#[test]
fn a_sweep_of_many_failures_names_one_folder() {
    let sandbox = with_training();
    let line = "y[mark]=trains(mark=[1..25], end=badly)";
    let failed = sandbox.fgdb(&["run", "--keep-going", "-j", "4", "-e", line]);
    let failed = failed.fails("the files of 25 steps are kept in");
    assert_eq!(failed.err.matches("are kept in").count(), 1);
    assert_eq!(folder_in(&failed.err), sandbox.path("store/.fgdb-failed"));
    assert_eq!(checkpoints(&sandbox).len(), 25);
}

#[test]
fn a_step_that_times_out_keeps_its_files() {
    let sandbox = with_training();
    let args = ["run", "--timeout", "3", "-e", "y=trains(mark=7, end=never)"];
    sandbox.fgdb(&args).fails("after 3 s; its files are kept");
    assert_eq!(checkpoints(&sandbox), ["7"]);
}

#[test]
fn a_step_whose_host_was_killed_keeps_its_files() {
    let sandbox = with_training();
    let args = ["run", "-e", "y=trains(mark=7, end=never)"];
    let mut child = sandbox.fgdb_command(&args).start();
    wait_until("it runs", || sandbox.path("started").exists());
    child.kill().unwrap();
    ended(child);
    let next = sandbox.run("x=f0()").ok().says("an earlier run was killed");
    assert!(folder_in(&next.err).join("checkpoint").exists());
    assert_eq!(checkpoints(&sandbox), ["7"]);
    sandbox.assert_clean();
}

#[test]
fn a_name_whose_run_has_failed_does_not_mean_its_function() {
    let sandbox = Sandbox::new();
    let function = sandbox.python_block("fit", "sys.exit(1)");
    sandbox.run("fit=fit()").fails("status 1");
    for command in [
        &["cat", "fit"][..],
        &["get", "fit", "-o", "out"],
        &["drop", "fit"],
    ] {
        sandbox
            .fgdb(command)
            .fails("`fit` has no result, since `fit=fit()` failed");
    }
    assert!(
        sandbox
            .cat(function["code"].as_str().unwrap())
            .contains("sys.exit(1)")
    );
}
