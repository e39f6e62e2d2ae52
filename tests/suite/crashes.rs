//! Hosts that die or race.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::sandbox::{Finish, Sandbox, column, ended, listing, processes_in, text, wait_until};

/// Kills the command at `moments` moments spread over its life, and checks the store after each.
fn kill_throughout(sandbox: &Sandbox, moments: u32, args: &[&str], prepare: impl Fn(u32)) {
    prepare(moments);
    let start = Instant::now();
    sandbox.json(args);
    let (mut life, mut killed, mut reported) = (start.elapsed(), 0, HashSet::new());
    for attempt in 0.. {
        prepare(attempt);
        let mut child = sandbox.fgdb_command(&["--json"]).args(args).start();
        std::thread::sleep(life.mul_f64(f64::from(killed) / f64::from(moments)));
        child.kill().unwrap();
        let ended = ended(child);
        let whole_lines = ended
            .out
            .lines()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok());
        reported.extend(whole_lines.map(|block| text(&block, "code").to_owned()));
        wait_until("no worker lives on", || {
            processes_in(&sandbox.path("store")) == 0
        });
        sandbox.assert_clean();
        assert!(
            reported.is_subset(
                &column(&sandbox.json(&["list"]), "code")
                    .into_iter()
                    .collect()
            )
        );
        if ended.code.is_none() {
            killed += 1;
        } else {
            // It was quicker this time, so this moment does not count.
            ended.ok();
            life = life.mul_f64(0.95);
        }
        if killed == moments {
            break;
        }
    }
}

#[test]
fn sigkill_at_any_moment_of_add_block_loses_nothing() {
    let sandbox = Sandbox::new();
    (0..3).for_each(|file| sandbox.write(&format!("d/sub/{file}.csv"), "1\n".repeat(10_000)));
    kill_throughout(&sandbox, 100, &["add-block", "-d", "d"], |attempt| {
        sandbox.write("d/data.csv", attempt.to_string())
    });
}

#[test]
fn sigkill_at_any_moment_of_run_loses_nothing() {
    let sandbox = Sandbox::with_double();
    kill_throughout(
        &sandbox,
        120,
        &["run", "-e", "x=f0(n=2000)\ny=double(x)\nz=f0()\nw=f0()"],
        |_| {},
    );
}

#[test]
fn sigkill_while_a_store_is_created_leaves_none_or_a_whole_one() {
    for moment in 0..20 {
        let sandbox = Sandbox::new();
        let mut child = sandbox.fgdb_command(&["init"]).start();
        std::thread::sleep(Duration::from_micros(700 * moment));
        child.kill().unwrap();
        ended(child);
        sandbox.run("y=f0()").ok();
        sandbox.assert_clean();
    }
}

#[test]
fn a_folder_that_was_renamed_but_never_committed_is_cleared_and_a_foreign_one_is_not() {
    let sandbox = Sandbox::new();
    let kept = sandbox.runs("y=f0()").remove(0);
    let [ours, foreign] = ["a", "b"].map(|digit| digit.repeat(64));
    for code in [&ours, &foreign] {
        sandbox.write(&format!("store/{code}/data.csv"), "");
    }
    for code in [&ours, text(&kept, "code")] {
        sandbox.write(&format!("store/.fgdb-staging/{code}.lock"), "");
    }
    sandbox.fgdb(&["verify"]).ok().says(&foreign);
    assert!(!sandbox.path("store").join(ours).exists());
    assert_eq!(listing(&sandbox.path("store/.fgdb-staging")), [""; 0]);
}

#[test]
fn eight_processes_write_one_new_store() {
    let sandbox = Sandbox::new();
    let lines = "y=f0(n=20000)\n".repeat(15);
    let children: Vec<_> = (0..8)
        .map(|_| {
            sandbox
                .fgdb_command(&["--json", "run", "-e", &lines])
                .start()
        })
        .collect();
    let reported: HashSet<_> = children
        .into_iter()
        .flat_map(|child| column(&ended(child).ok().json(), "code"))
        .collect();
    let blocks = sandbox.json(&["list"]);
    assert_eq!((reported.len(), text(&blocks[0], "name")), (120, "f0"));
    assert_eq!(reported, column(&blocks[1..], "code").into_iter().collect());

    let mg = &sandbox.graphs()["mg"];
    let (codes, edges) = (
        column(mg["nodes"].as_array().unwrap(), "code"),
        mg["edges"].as_array().unwrap(),
    );
    assert_eq!(
        (&column(edges, "from")[..], &column(edges, "to")[..]),
        (&codes[..121], &codes[1..])
    );
    sandbox.assert_clean();
}

#[test]
fn others_read_and_write_during_a_long_run_and_its_source_may_change() {
    let sandbox = Sandbox::new();
    sandbox.write("slow/lib.py", "TEXT = 'before'");
    sandbox.python_block(
        "slow",
        "(out / 'early').touch()\nPath('../started').touch()\nwhile not Path('../go').exists(): time.sleep(0.01)\n\
         import lib\n(out / 'data.csv').write_text(lib.TEXT)",
    );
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
    assert!(crate::sandbox::file_of(&ended(child).ok().json()[0], "early").exists());
    assert_eq!([sandbox.cat("a"), sandbox.cat("b")], ["before"; 2]);
    sandbox.assert_clean();
}
