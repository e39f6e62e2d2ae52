//! What needs Linux: ELF libraries, and /proc to see that no process outlives its step.

use std::fs;
use std::path::Path;
use std::time::Instant;

use serde_json::Value;

use crate::build::faulty;
use crate::sandbox::{Finish, Sandbox, column, ended, text, wait_until};
use crate::unix::signal;

/// Starts a child, and a grandchild that leaves the process group; then waits for ever.
const FAMILY: &str = "
    subprocess.Popen(['sleep', '600'])
    subprocess.run(['sh', '-c', 'sleep 600 &'], start_new_session=True)
    Path('../started').touch()
    time.sleep(600)";

/// How many live processes work in `folder`, as workers and blocks do in a store.
fn processes_in(folder: &Path) -> usize {
    let mut count = 0;
    for process in fs::read_dir("/proc").unwrap().flatten() {
        let current = fs::read_link(process.path().join("cwd"));
        if current.is_ok_and(|current| current.starts_with(folder)) {
            count += 1;
        }
    }
    count
}

#[test]
fn ctrl_c_sigterm_and_sigkill_end_the_block_and_its_children() {
    for name in ["INT", "TERM", "KILL"] {
        let sandbox = Sandbox::new();
        sandbox.python_block("family", FAMILY);
        let child = sandbox
            .fgdb_command(&["run", "-e", "y=family()\nz=f0()"])
            .start();
        wait_until("it runs", || sandbox.path("started").exists());
        assert_eq!(processes_in(&sandbox.path("store")), 4);
        signal(&child, name);
        let ended = ended(child);
        if name != "KILL" {
            ended.fails("`y=family()` failed: cancelled");
            assert_eq!(column(&sandbox.json(&["log"]), "error"), ["cancelled"]);
        }
        wait_until("all have ended", || {
            processes_in(&sandbox.path("store")) == 0
        });
        assert_eq!(sandbox.names(), ["family", "f0"]);
        sandbox.assert_clean();
    }
}

#[test]
fn a_timeout_ends_the_block_and_its_children() {
    let sandbox = Sandbox::new();
    sandbox.python_block("family", FAMILY);
    sandbox
        .fgdb(&["run", "-e", "y=family()", "--timeout", "2"])
        .fails("timed out after 2 s");
    wait_until("all have ended", || {
        processes_in(&sandbox.path("store")) == 0
    });
    sandbox.assert_clean();
}

#[test]
fn a_child_that_a_finished_block_leaves_behind_is_ended() {
    let sandbox = Sandbox::new();
    sandbox.python_block(
        "leaves",
        "subprocess.Popen(['sleep', '600'])\n(out / 'a').touch()",
    );
    sandbox.run("y=leaves()").ok();
    wait_until("it has ended", || processes_in(&sandbox.path("store")) == 0);
}

/// Kills the command at `moments` moments spread over its life, and checks the store after each.
fn kill_throughout(sandbox: &Sandbox, moments: u32, args: &[&str], prepare: impl Fn(u32)) {
    let mut attempt = 0;
    prepare(attempt);
    let start = Instant::now();
    sandbox.json(args);
    let mut life = start.elapsed();
    let mut killed = 0;
    let mut reported = Vec::new();
    while killed < moments {
        attempt += 1;
        prepare(attempt);
        let mut child = sandbox.fgdb_command(&["--json"]).args(args).start();
        std::thread::sleep(life * killed / moments);
        child.kill().unwrap();
        let ended = ended(child);
        for line in ended.out.lines() {
            // The last line may be cut short.
            if let Ok(block) = serde_json::from_str::<Value>(line) {
                reported.push(text(&block, "code").to_owned());
            }
        }

        wait_until("no worker lives on", || {
            processes_in(&sandbox.path("store")) == 0
        });
        sandbox.assert_clean();
        let stored = column(&sandbox.json(&["list"]), "code");
        assert!(reported.iter().all(|code| stored.contains(code)));

        if ended.code.is_none() {
            killed += 1;
        } else {
            // It was quicker this time, so this moment does not count.
            ended.ok();
            life = life.mul_f64(0.95);
        }
    }
}

#[test]
fn sigkill_at_any_moment_of_add_block_loses_nothing() {
    let sandbox = Sandbox::new();
    for file in 0..3 {
        sandbox.write(&format!("d/sub/{file}.csv"), "1\n".repeat(10_000));
    }
    let change_data = |attempt: u32| sandbox.write("d/data.csv", attempt.to_string());
    kill_throughout(&sandbox, 100, &["add-block", "-d", "d"], change_data);
}

#[test]
fn sigkill_at_any_moment_of_run_loses_nothing() {
    let sandbox = Sandbox::with_double();
    let lines = "x=f0(n=2000)\ny=double(x)\nz=f0()\nw=f0()";
    kill_throughout(&sandbox, 120, &["run", "-e", lines], |_| {});
}

#[test]
fn an_elf_library_that_lacks_its_end_or_an_import_is_refused() {
    let sandbox = Sandbox::new();
    // Without section headers, only the segments show that the end is missing.
    let mut bare = fs::read(faulty(&sandbox.path(""), "none")).unwrap();
    bare.truncate(5000);
    bare[0x28..0x30].fill(0);
    bare[0x3c..0x40].fill(0);
    sandbox.write("bare.so", bare);
    let added = sandbox.fgdb(&["add-block", "-f", "bare.so"]);
    added.fails("it has 5000 bytes, and its segments need");

    let library = faulty(&sandbox.path(""), "missing_import");
    let added = sandbox.fgdb(&["add-block", "-f", &library]);
    added.fails("undefined symbol: from_dependency");
}
