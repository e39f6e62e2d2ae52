//! Hosts that die or race.

use std::collections::HashSet;
use std::time::Duration;

use crate::support::sandbox::{Finish, Sandbox, column, ended, file_of, list, text, wait_until};

#[test]
fn sigkill_while_a_store_is_created_leaves_none_or_a_whole_one() {
    const WANTED: u32 = 10;
    let mut killed_midway = 0;
    for attempt in 0..500 {
        let sandbox = Sandbox::new();
        let mut child = sandbox.fgdb_command(&["init"]).start();
        // Creation starts with the folder. Sleeping until it is there would miss the moment.
        while !sandbox.path("store").exists() && child.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        std::thread::sleep(Duration::from_micros(300) * (attempt % WANTED));
        child.kill().unwrap();
        ended(child);
        if !sandbox.path("store/fgdb.journal").exists() {
            killed_midway += 1;
        }
        sandbox.run("y=f0()").ok();
        sandbox.assert_clean();
        if killed_midway == WANTED {
            return;
        }
    }
    panic!("only {killed_midway} kills landed while the store was created");
}

#[test]
fn eight_processes_write_one_new_store() {
    let sandbox = Sandbox::new();
    let lines = "y=f0(n=20000)\n".repeat(15);
    let mut children = Vec::new();
    for _ in 0..8 {
        let mut writer = sandbox.fgdb_command(&["--json", "run", "-e", &lines]);
        children.push(writer.start());
    }
    let mut reported = HashSet::new();
    for child in children {
        reported.extend(column(&ended(child).ok().json(), "code"));
    }
    let blocks = sandbox.json(&["list"]);
    assert_eq!(reported.len(), 120);
    assert_eq!(text(&blocks[0], "name"), "f0");
    assert_eq!(reported, column(&blocks[1..], "code").into_iter().collect());

    let mg = &sandbox.graphs()["mg"];
    let codes = column(list(mg, "nodes"), "code");
    assert_eq!(column(list(mg, "edges"), "from"), codes[..121]);
    assert_eq!(column(list(mg, "edges"), "to"), codes[1..]);
    sandbox.assert_clean();
}

#[test]
fn others_read_and_write_during_a_long_run_and_its_source_may_change() {
    let sandbox = Sandbox::new();
    sandbox.write("slow/lib.py", "TEXT = 'before'");
    let body = "
        (out / 'early').touch()
        (home / 'started').touch()
        while not (home / 'go').exists():
            time.sleep(0.01)
        import lib
        (out / 'data.csv').write_text(lib.TEXT)";
    sandbox.python_block("slow", body);
    let child = sandbox
        .fgdb_command(&["--json", "run", "-e", "a=slow()\nb=slow()"])
        .start();
    wait_until("it runs", || sandbox.path("started").exists());
    for command in [
        &["list"][..],
        &["log"],
        &["verify"],
        &["graph"],
        &["run", "-e", "y=f0()"],
    ] {
        sandbox.fgdb(command).ok();
    }
    sandbox.write("slow/lib.py", "TEXT = 'after'");
    sandbox.fgdb(&["add-block", "-f", "slow"]).ok();
    sandbox.write("go", "");
    assert!(file_of(&ended(child).ok().json()[0], "early").exists());
    assert_eq!([sandbox.cat("a"), sandbox.cat("b")], ["before"; 2]);
    sandbox.assert_clean();
}
