//! Finished work is never deleted.

use std::fs;

use rusqlite::Connection;
use serde_json::Value;

use crate::support::answers::{copy_of, copy_over};
use crate::support::build::fixture;
use crate::support::sandbox::{
    Finish, SEED_42, Sandbox, column, copy_tree, ended, file_of, kept_in, listing, tamper, text,
    wait_until,
};

/// Leaves what a host does that is killed just after its commit.
fn leave_lock(sandbox: &Sandbox, block: &Value) {
    let code = text(block, "code");
    sandbox.write(&format!("store/.fgdb-staging/{code}.lock"), "");
}

/// Does the work, and then puts back the journal and the index from before it. That is what a host
/// leaves that is killed between moving its blocks into place and its commit.
pub(crate) fn without_its_commits<T>(sandbox: &Sandbox, work: impl FnOnce() -> T) -> T {
    let before = copy_of(sandbox);
    let result = work();
    fs::remove_dir_all(sandbox.path("store/fgdb.journal")).unwrap();
    copy_over(&before, sandbox);
    result
}

#[test]
fn a_backup_from_the_middle_of_a_step_is_restored_over_its_result() {
    let sandbox = Sandbox::with_double();
    let body = "
        (out / 'data.csv').write_text('half')
        (home / 'started').touch()
        while not (home / 'go').exists():
            time.sleep(0.01)
        (out / 'data.csv').write_bytes(b'data\\n1\\n')";
    sandbox.python_block("slow", body);
    let child = sandbox
        .fgdb_command(&["run", "-e", "y=slow()\nz=double(y)"])
        .start();
    wait_until("it runs", || sandbox.path("started").exists());
    // Windows lets no one read a locked file, so the backup has an empty one in its place.
    let staging = sandbox.path("store/.fgdb-staging");
    let mut staged = listing(&staging);
    staged.retain(|name| staging.join(name).join("data.csv").exists());
    let half_done = format!(".fgdb-staging/{}", staged[0]);
    copy_tree(
        &sandbox.path("store").join(&half_done),
        &sandbox.path("backup").join(&half_done),
    );
    sandbox.write(&format!("backup/{half_done}.lock"), "");
    fs::copy(
        sandbox.path("store/fgdb.sqlite"),
        sandbox.path("backup/fgdb.sqlite"),
    )
    .unwrap();
    sandbox.write("go", "");
    ended(child).ok();
    let log = sandbox.json(&["log"]);

    copy_tree(&sandbox.path("backup"), &sandbox.path("store"));
    sandbox.clean_up();
    assert_eq!(sandbox.names(), ["double", "slow", "y", "z"]);
    assert_eq!(sandbox.json(&["log"]), log);
    assert_eq!(sandbox.cat("z"), "data\n2\n");
    sandbox.assert_clean();
}

#[test]
fn a_result_that_is_taken_in_late_does_not_take_the_name_of_a_newer_one() {
    let sandbox = Sandbox::new();
    sandbox.run("y=f0(seed=1)\nw=f0(seed=42)").ok();
    let lost = without_its_commits(&sandbox, || sandbox.runs("x=f0(seed=42)\ny=f0()\nz=f0()"));
    sandbox.run("y=f0(seed=42)").ok();
    sandbox
        .fgdb(&["run", "--reuse", "-e", "z=f0(seed=42)"])
        .ok();

    for block in &lost {
        leave_lock(&sandbox, block);
    }
    sandbox.clean_up();
    assert_eq!(sandbox.names().len(), 7);
    for name in ["x", "y", "z"] {
        assert_eq!(sandbox.cat(name), SEED_42);
    }
    sandbox.assert_clean();
}

#[test]
fn a_whole_block_that_is_still_staged_is_taken_in_and_a_partial_one_is_cleared() {
    let sandbox = Sandbox::new();
    sandbox.run("w=f0()").ok();
    let lost = without_its_commits(&sandbox, || sandbox.runs("x=f0(seed=42)\ny=f0()\nz=f0()"));
    tamper(&file_of(&lost[1], "data.csv"), "");
    // A block may copy its input's system.json.
    let of_input = fs::read_to_string(file_of(&lost[0], "system.json")).unwrap();
    tamper(&file_of(&lost[2], "system.json"), &of_input);
    for block in &lost {
        let staged = sandbox
            .path("store/.fgdb-staging")
            .join(text(block, "code"));
        fs::rename(text(block, "path"), staged).unwrap();
        leave_lock(&sandbox, block);
    }
    sandbox.fgdb(&["repair"]).ok().prints("took 1 block into");
    assert_eq!(sandbox.names(), ["f0", "w", "x"]);
    assert_eq!(sandbox.cat("x"), SEED_42);
    sandbox.assert_clean();
}

#[test]
fn a_folder_of_format_1_is_taken_in_and_a_foreign_one_is_left_alone() {
    let sandbox = Sandbox::new();
    copy_tree(&fixture("store-format-1"), &sandbox.path("old"));
    let z = &sandbox.json(&["--store", "old", "log", "z"])[0];
    sandbox.fgdb(&["init"]).ok();
    fs::rename(text(z, "path"), sandbox.path("store").join(text(z, "code"))).unwrap();
    leave_lock(&sandbox, z);
    let foreign = "b".repeat(64);
    sandbox.write(&format!("store/{foreign}/data.csv"), "1");
    sandbox.write(&format!("store/.fgdb-staging/{foreign}.lock"), "");

    sandbox.clean_up();
    sandbox.fgdb(&["verify"]).ok().says(&foreign);
    assert_eq!(sandbox.cat("z"), "data\n2\n4\n");
    assert_eq!(sandbox.read(&format!("store/{foreign}/data.csv")), "1");
    assert_eq!(listing(&sandbox.path("store/.fgdb-staging")), [""; 0]);
}

#[test]
fn results_that_the_journal_refuses_are_kept_and_join_the_store_later() {
    let sandbox = Sandbox::new();
    let body = "
        (home / 'store/fgdb.journal').rename(home / 'journal')
        (home / 'store/fgdb.journal').touch()
        (out / 'data.csv').write_text('1')";
    sandbox.python_block("obstruct", body);
    let failed = sandbox.fgdb(&["--json", "run", "-e", "x=obstruct(k=1)"]);
    let failed = failed.fails("-e:1:3: `x=obstruct(k=1)` failed");
    assert_eq!(column(&failed.json(), "status"), ["failed"]);
    let kept = kept_in(text(&failed.json()[0], "error"));
    assert_eq!(fs::read_to_string(kept.join("data.csv")).unwrap(), "1");

    fs::remove_file(sandbox.path("store/fgdb.journal")).unwrap();
    fs::rename(sandbox.path("journal"), sandbox.path("store/fgdb.journal")).unwrap();
    assert_eq!(sandbox.names(), ["obstruct"]);
    sandbox.fgdb(&["verify"]).ok().says("could not record it");
    sandbox.clean_up();
    assert_eq!(sandbox.json(&["log", "x"])[0]["params"]["k"], "1");
    sandbox.assert_clean();
}

#[test]
fn the_output_of_a_step_whose_input_was_changed_meanwhile_is_kept() {
    let sandbox = Sandbox::new();
    sandbox.python_block(
        "careless",
        "p = inputs[0] / 'func.txt'\np.chmod(0o644)\np.unlink()\n(out / 'a').write_text('1')",
    );
    let failed = sandbox
        .run("x=f0()\ny=careless(x)")
        .fails("func.txt is missing");
    sandbox.fgdb(&["list"]).ok();
    assert_eq!(fs::read(kept_in(&failed.err).join("a")).unwrap(), b"1");
    assert_eq!(
        kept_in(text(&sandbox.json(&["log"])[0], "error")),
        kept_in(&failed.err)
    );
}

#[cfg(unix)]
#[test]
fn output_that_cannot_be_stored_is_kept_as_it_was() {
    for (body, cause) in [
        (
            "(out / 'odd').symlink_to('gone')",
            "`odd` is neither a file",
        ),
        ("os.mkfifo(out / 'odd')", "`odd` is neither a file"),
        (
            "(out / 'odd').symlink_to('.')",
            "the link `odd` makes a loop",
        ),
        (
            "(out / 'odd').symlink_to(home / 'odd')",
            "the link `odd` leads out",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.python_block(
            "odd",
            &format!("(out / 'data.csv').write_text('1')\n{body}"),
        );
        let kept = kept_in(&sandbox.run("y=odd()").fails(cause).err);
        sandbox.fgdb(&["verify"]).ok();
        fs::remove_file(kept.join("odd")).unwrap();
        sandbox
            .fgdb(&["add-block", "--name", "y", "-d", kept.to_str().unwrap()])
            .ok();
        assert_eq!(sandbox.cat("y"), "1");
    }
}

/// Starts a step, and returns a function that lets it finish.
pub(crate) fn start_step(sandbox: &Sandbox) -> (std::process::Child, impl Fn()) {
    let body = "
        (home / 'started').touch()
        while not (home / 'go').exists():
            time.sleep(0.01)
        (out / 'data.csv').write_text('1')";
    sandbox.python_block("slow", body);
    let child = sandbox.fgdb_command(&["run", "-e", "y=slow(k=1)"]).start();
    wait_until("it runs", || sandbox.path("started").exists());
    (child, || sandbox.write("go", ""))
}

#[test]
fn a_result_whose_host_is_killed_while_it_waits_for_the_index_keeps_its_history() {
    let sandbox = Sandbox::new();
    let (mut child, finish) = start_step(&sandbox);
    let index = Connection::open(sandbox.path("store/fgdb.sqlite")).unwrap();
    index.execute_batch("BEGIN EXCLUSIVE").unwrap();
    finish();
    crate::store::waiting::await_notice(&mut child);
    child.kill().unwrap();
    ended(child);
    drop(index);
    sandbox.clean_up();
    assert_eq!(sandbox.json(&["log", "y"])[0]["params"]["k"], "1");
    sandbox.assert_clean();
}

#[test]
fn a_result_whose_index_is_damaged_during_the_step_is_stored_all_the_same() {
    let sandbox = Sandbox::new();
    let (child, finish) = start_step(&sandbox);
    sandbox.write("store/fgdb.sqlite", "junk".repeat(100));
    finish();
    ended(child).ok();
    assert_eq!(sandbox.json(&["log", "y"])[0]["params"]["k"], "1");
}

#[test]
fn the_output_of_a_long_step_whose_host_died_while_hashing_it_is_kept() {
    let sandbox = Sandbox::new();
    sandbox.fgdb(&["init"]).ok();
    let stage = format!("store/.fgdb-staging/{}", "a".repeat(64));
    sandbox.write(&format!("{stage}/data.csv"), "1");
    // A lock file of two bytes marks a step that has finished.
    sandbox.write(&format!("{stage}.lock"), [0; 2]);
    sandbox.clean_up();
    sandbox
        .fgdb(&["verify"])
        .ok()
        .says("kept-aaaaaaaa has the output");
    assert_eq!(
        sandbox.read("store/.fgdb-failed/kept-aaaaaaaa/data.csv"),
        "1"
    );
}

#[test]
fn a_quick_step_is_committed_while_a_slow_one_runs() {
    let sandbox = Sandbox::new();
    sandbox.python_block("slow", "time.sleep(600)");
    let mut child = sandbox
        .fgdb_command(&["run", "-e", "x=f0()\ny=slow()"])
        .start();
    wait_until("x is stored", || sandbox.names().contains(&"x".into()));
    child.kill().unwrap();
    assert_eq!(ended(child).err, "");
}

#[test]
fn a_block_that_copies_both_system_files_replays() {
    let sandbox = Sandbox::new();
    let body = "
        shutil.copyfile(out / 'system.json', out / 'own.json')
        shutil.copyfile(inputs[0] / 'system.json', out / 'input.json')
        shutil.copyfile(inputs[0] / 'system.json', out / 'system.json')";
    sandbox.python_block("copy", body);
    let z = &sandbox.runs("x=f0()\n結果=copy(x)\nz=copy(結果)")[2];
    assert_eq!(
        column(&sandbox.json(&["replay", "z"]), "outcome"),
        ["identical"; 3]
    );

    let read =
        |file| -> Value { serde_json::from_slice(&fs::read(file_of(z, file)).unwrap()).unwrap() };
    let [while_running, mut stored] = ["own.json", "system.json"].map(read);
    let keys: Vec<_> = while_running.as_object().unwrap().keys().collect();
    assert_eq!(
        keys,
        ["category", "name", "id", "shape", "code", "head", "path"]
    );
    let description = stored.as_object_mut().unwrap().remove("fgdb").unwrap();
    assert_eq!(stored, while_running);
    assert_eq!(description["run"]["inputs"], z["inputs"]);
}
