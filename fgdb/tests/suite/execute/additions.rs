//! What a step adds to a stored folder is no damage, and no later step sees it.

use std::fs;

use crate::support::sandbox::{Finish, Sandbox, file_of, listing, wait_until};

/// Writes how many files it finds in its input and beside itself, and then adds some to both.
const ADDS: &str = "
    folders = [inputs[0], Path(__file__).parent]
    found = [path.name for folder in folders for path in folder.rglob('*')]
    (out / 'data.csv').write_text(' '.join(sorted(found)))
    time.sleep(0.3)
    for folder in folders:
        (folder / '__pycache__').mkdir(exist_ok=True)
        (folder / 'empty' / 'below').mkdir(parents=True, exist_ok=True)
        for name in ['__pycache__/f.nbc', 'data.csv-shm', 'data-COPY.csv', 'data.csv~']:
            (folder / name).write_text('added')
    time.sleep(600 if '--wait=1' in rest else 0.1)
    assert (inputs[0] / 'data.csv-shm').exists() and '--fail=1' not in rest";
const STORED_FILES: &str = "data.csv func.py func.txt system.json system.json";

fn with_adding_block() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.python_block("adds", ADDS);
    sandbox.run("x=f0()").ok();
    sandbox
}

fn assert_as_stored(sandbox: &Sandbox) {
    let verified = sandbox.fgdb(&["verify"]).ok();
    assert_eq!(verified.err, "");
}

#[test]
fn no_later_step_and_no_replay_sees_it_however_many_run_at_once() {
    for jobs in ["1", "2"] {
        let sandbox = with_adding_block();
        let lines = "y[k]=adds(x, k=[1, 2, 3])\nz=adds(y[1])\nall=adds(x, k=4)";
        let ended = sandbox.fgdb(&["run", "-j", jobs, "-e", lines]).ok();
        assert_eq!(
            ended.err.matches("a step added").count(),
            1,
            "{}",
            ended.err
        );
        for name in ["y[1]", "y[2]", "y[3]", "all"] {
            assert_eq!(sandbox.cat(name), STORED_FILES);
        }
        assert_as_stored(&sandbox);
        sandbox.fgdb(&["replay", "z", "-j", jobs]).ok();
    }
}

#[test]
fn it_goes_after_a_step_that_fails_or_is_killed() {
    let sandbox = with_adding_block();
    sandbox.run("y=adds(x, fail=1)").fails("AssertionError");
    assert_as_stored(&sandbox);

    let function = sandbox.json(&["show", "adds"]).remove(0);
    let mut fgdb = sandbox
        .fgdb_command(&["run", "-e", "y=adds(x, wait=1)"])
        .start();
    wait_until("the step has added all", || {
        file_of(&function, "data.csv~").exists()
    });
    sandbox.fgdb(&["verify"]).ok();
    fgdb.kill().unwrap();
    fgdb.wait().unwrap();
    sandbox.fgdb(&["verify"]).ok();
    sandbox.clean_up();
    assert_as_stored(&sandbox);
}

#[test]
fn a_cache_that_was_there_before_goes_and_other_files_stay() {
    let sandbox = with_adding_block();
    let x = sandbox.json(&["show", "x"]).remove(0);
    fs::create_dir(file_of(&x, "__pycache__")).unwrap();
    for name in ["__pycache__/old.nbc", ".DS_Store", "notes.txt"] {
        fs::write(file_of(&x, name), "").unwrap();
    }
    sandbox.run("y=adds(x)").fails("notes.txt is extra");
    fs::remove_file(file_of(&x, "notes.txt")).unwrap();
    sandbox.run("y=adds(x)").ok();
    assert_eq!(sandbox.cat("y"), format!(".DS_Store {STORED_FILES}"));
    let left = [".DS_Store", "data.csv", "func.txt", "system.json"];
    assert_eq!(listing(&file_of(&x, "")), left);
}

#[test]
fn an_sqlite_database_in_wal_mode_can_be_an_input() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("lab")).unwrap();
    let database = rusqlite::Connection::open(sandbox.path("lab/m.db")).unwrap();
    let sql = "PRAGMA journal_mode = WAL; CREATE TABLE t (v); INSERT INTO t VALUES (7)";
    database.execute_batch(sql).unwrap();
    drop(database);
    sandbox.fgdb(&["add-block", "-d", "lab"]).ok();
    let body = "
        import sqlite3
        database = sqlite3.connect(f'file:{inputs[0].as_posix()}/m.db?mode=ro', uri=True)
        (out / 'data.csv').write_text(str(database.execute('SELECT v FROM t').fetchone()[0]))";
    sandbox.python_block("reads", body);
    sandbox
        .fgdb(&["run", "-j", "2", "-e", "y[k]=reads(lab, k=[1..5])"])
        .ok();
    assert_eq!(sandbox.cat("y[5]"), "7");
    assert_as_stored(&sandbox);
}
