//! Large files are not read again while they are unchanged, and a damaged file is never shown.

use std::cell::Cell;
use std::fs;
use std::time::Duration;

use fgdb_host::{Observer, Operations, RunOptions, Workspace};

use crate::interfaces::rust_library::config;
use crate::support::sandbox::{Sandbox, copy_tree, file_of, tamper};

/// Its result has about 20 MB.
const LARGE: &str = "x=f0(n=5000000, seed=1)";

/// Hashing a large file reports progress, and reusing a result reports no other.
#[derive(Default)]
struct Hashing(Cell<bool>);

impl Observer for Hashing {
    fn progress(&self, _done: u64, _total: u64) {
        self.0.set(true);
    }
}

/// Whether the work, in a newly opened store, hashes a large file.
fn hashes(sandbox: &Sandbox, work: impl Fn(&Workspace, &Hashing)) -> bool {
    // A file that has just been written may be written again within the same tick.
    std::thread::sleep(Duration::from_millis(2100));
    let observer = Hashing::default();
    work(
        &Workspace::open(&sandbox.path("store"), config()).unwrap(),
        &observer,
    );
    observer.0.get()
}

fn rerun(workspace: &Workspace, observer: &Hashing) {
    let mut options = RunOptions::default();
    options.reuse = true;
    let line = Operations::read("test", LARGE.as_bytes()).unwrap();
    workspace.run(&line, &options, observer).unwrap();
}

fn read_rows(workspace: &Workspace, observer: &Hashing) {
    let x = workspace.find("x").unwrap();
    workspace.table(&x, 0, 1, observer).unwrap();
}

#[test]
fn a_large_file_is_hashed_once_after_a_copy_and_always_by_verify() {
    let original = Sandbox::new();
    original.run(LARGE).ok();
    let copy = Sandbox::new();
    copy_tree(&original.path("store"), &copy.path("store"));
    // Only a command that writes saves what it has learned.
    assert!(hashes(&copy, read_rows));
    assert!(hashes(&copy, rerun));
    assert!(!hashes(&copy, rerun));
    assert!(!hashes(&copy, read_rows));
    assert!(hashes(&original, |workspace, observer| {
        rerun(workspace, &Hashing::default());
        workspace.verify(observer).unwrap();
    }));
}

#[test]
fn an_edited_or_truncated_file_is_not_shown_as_the_result() {
    for n in [5, 100_000] {
        let sandbox = Sandbox::new();
        let y = &sandbox.runs(&format!("y=f0(n={n})"))[0];
        let whole = sandbox.cat("y");
        let edited = whole.replacen("data", "DATA", 1);
        for changed in [&edited, &whole[..10]] {
            tamper(&file_of(y, "data.csv"), changed);
            for args in [&["cat", "y"][..], &["--json", "cat", "y"]] {
                let refused = sandbox.fgdb(args).fails("the store has damage in `y`");
                assert_eq!(refused.says("data.csv is changed").out, "");
            }
            sandbox.fgdb(&["graph"]).ok();
            assert!(
                sandbox
                    .read("fgdb_visualization.html")
                    .contains(r#""damaged":true"#)
            );
        }
        fs::remove_file(file_of(y, "data.csv")).unwrap();
        sandbox.fgdb(&["cat", "y"]).fails("data.csv is missing");
    }
}

#[cfg(unix)]
#[test]
fn once_verify_has_found_a_file_rotten_its_stamp_is_not_trusted() {
    use std::os::unix::fs::MetadataExt;

    let sandbox = Sandbox::new();
    let y = &sandbox.runs("y=f0(n=100000)")[0];
    let data = file_of(y, "data.csv");
    tamper(&data, &sandbox.cat("y").replacen("data", "DATA", 1));
    // A failing disk changes the bytes but not the stamp.
    let now = data.metadata().unwrap();
    let stamp = format!(
        "{} {}/{} {}{:09}",
        now.len(),
        now.ino(),
        now.mtime(),
        now.ctime(),
        now.ctime_nsec()
    );
    let index = rusqlite::Connection::open(sandbox.path("store/fgdb.sqlite")).unwrap();
    let sql = "INSERT OR REPLACE INTO stamps SELECT code, 'data.csv', ? FROM blocks WHERE seq = 2";
    index.execute(sql, [stamp]).unwrap();

    assert!(sandbox.cat("y").starts_with("DATA"));
    sandbox.fgdb(&["verify"]).fails("damaged");
    sandbox.fgdb(&["cat", "y"]).fails("data.csv is changed");
}
