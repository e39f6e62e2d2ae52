//! Commands that meet another process's lock on the index.

use std::io::{BufRead, BufReader};
use std::process::Child;

use rusqlite::Connection;

use crate::support::sandbox::{Finish, SEED_42, Sandbox, ended};

const READING: &str = "BEGIN; SELECT count(*) FROM blocks";
const WRITING: &str = "BEGIN EXCLUSIVE";

/// Holds a lock until it is dropped, as a process does that is suspended there.
fn lock(sandbox: &Sandbox, how: &str) -> Connection {
    let index = Connection::open(sandbox.path("store/fgdb.sqlite")).unwrap();
    index.execute_batch(how).unwrap();
    index
}

/// Starts a command, and returns once it has said that it waits.
fn start_waiting(sandbox: &Sandbox, args: &[&str]) -> Child {
    let mut child = sandbox.fgdb_command(args).start();
    await_notice(&mut child);
    child
}

pub(crate) fn await_notice(child: &mut Child) {
    let mut line = String::new();
    let mut stderr = BufReader::new(child.stderr.as_mut().unwrap());
    stderr.read_line(&mut line).unwrap();
    assert!(line.starts_with("note: waiting for the index"), "{line}");
}

#[test]
fn a_writer_that_waits_for_a_reader_says_so_and_holds_up_no_other_reader() {
    let sandbox = Sandbox::new();
    sandbox.run("x=f0(seed=42)").ok();
    let reader = lock(&sandbox, READING);
    let writer = start_waiting(&sandbox, &["run", "-e", "y=f0(seed=42)"]);
    for command in [&["list"][..], &["log", "x"], &["verify"], &["graph"]] {
        sandbox.fgdb(command).ok();
    }
    drop(reader);
    ended(writer).ok();
    assert_eq!(sandbox.cat("y"), SEED_42);
}

#[test]
fn a_reader_waits_for_a_writer_and_says_so() {
    let sandbox = Sandbox::new();
    sandbox.run("x=f0(seed=42)").ok();
    let writer = lock(&sandbox, WRITING);
    let reader = start_waiting(&sandbox, &["cat", "x"]);
    drop(writer);
    assert_eq!(ended(reader).ok().out, SEED_42);
}

#[cfg(unix)]
#[test]
fn one_signal_ends_a_wait() {
    use crate::platform::unix::signal;

    let sandbox = Sandbox::new();
    sandbox.run("x=f0()").ok();
    let reader = lock(&sandbox, READING);
    let writer = start_waiting(&sandbox, &["run", "-e", "y=f0()"]);
    signal(&writer, "INT");
    ended(writer).fails("cancelled while waiting for the index");
    drop(reader);

    let _writer = lock(&sandbox, WRITING);
    let reader = start_waiting(&sandbox, &["list"]);
    signal(&reader, "TERM");
    assert_eq!(ended(reader).code, None);
}
