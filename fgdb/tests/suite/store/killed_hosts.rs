//! Hosts that are killed at any moment. `FGDB_KILLS` sets about how many are, for a soak.

use std::fs;
use std::time::Instant;

use serde_json::Value;

use crate::platform::linux::processes_in;
use crate::store::migration::released_store;
use crate::support::answers::{INDEX, answers, assert_same_with_index, copy_over};
use crate::support::sandbox::{Finish, Sandbox, column, copy_tree, ended, text, wait_until};
use crate::upkeep::dropping::{holds_secret, with_personal_data};

/// Each test kills at most this many hosts in one store, so that checking it stays quick.
const MOST_KILLS_A_ROUND: u32 = 60;
const TESTS: u32 = 7;

fn kills_a_test() -> u32 {
    let wanted = std::env::var("FGDB_KILLS").map_or(35, |count| count.parse::<u32>().unwrap());
    wanted.div_ceil(TESTS)
}

fn rounds() -> u32 {
    kills_a_test().div_ceil(MOST_KILLS_A_ROUND)
}

/// Kills the command at moments spread over its life. `check` gets the codes that it had reported.
fn kill_throughout(
    sandbox: &Sandbox,
    args: &[&str],
    prepare: impl Fn(u32),
    check: impl Fn(&[String]),
) {
    let mut attempt = 0;
    prepare(attempt);
    let start = Instant::now();
    sandbox.json(args);
    let mut life = start.elapsed();
    let kills = kills_a_test().min(MOST_KILLS_A_ROUND);
    let mut killed = 0;
    while killed < kills {
        attempt += 1;
        prepare(attempt);
        let mut child = sandbox.fgdb_command(&["--json"]).args(args).start();
        std::thread::sleep(life * killed / kills);
        child.kill().unwrap();
        let ended = ended(child);
        let mut reported = Vec::new();
        for line in ended.out.lines() {
            // The last line may be cut short.
            if let Ok(block) = serde_json::from_str::<Value>(line)
                && block["code"].is_string()
            {
                reported.push(text(&block, "code").to_owned());
            }
        }
        wait_until("no worker lives on", || {
            processes_in(&sandbox.path("")) == 0
        });
        check(&reported);

        if ended.code.is_none() {
            killed += 1;
        } else {
            // It was quicker this time, so this moment does not count.
            ended.ok();
            life = life.mul_f64(0.95);
        }
    }
}

fn assert_has(sandbox: &Sandbox, codes: &[String]) {
    sandbox.fgdb(&["verify"]).ok();
    let stored = column(&sandbox.json(&["list"]), "code");
    assert!(codes.iter().all(|code| stored.contains(code)));
    sandbox.clean_up();
    sandbox.assert_clean();
}

#[test]
fn add_block_loses_nothing() {
    for _ in 0..rounds() {
        let sandbox = Sandbox::new();
        for file in 0..3 {
            sandbox.write(&format!("d/sub/{file}.csv"), "1\n".repeat(10_000));
        }
        let change_data = |attempt: u32| sandbox.write("d/data.csv", attempt.to_string());
        let check = |reported: &[String]| assert_has(&sandbox, reported);
        kill_throughout(&sandbox, &["add-block", "-d", "d"], change_data, check);
    }
}

#[test]
fn run_loses_nothing() {
    for _ in 0..rounds() {
        let sandbox = Sandbox::with_double();
        let lines = "x=f0(n=2000)\ny=double(x)\nz=f0(seed=1)\nz=f0(seed=2)\nw=f0()";
        let check = |reported: &[String]| assert_has(&sandbox, reported);
        kill_throughout(&sandbox, &["run", "--reuse", "-e", lines], |_| {}, check);
        assert_same_with_index(&sandbox, None, &answers(&sandbox));
    }
}

#[test]
fn a_parallel_sweep_loses_nothing() {
    for _ in 0..rounds() {
        let sandbox = Sandbox::with_double();
        let lines = "x[seed]=f0(seed=[1..6])\ny=double(x[2])\nz=f0()\nz=f0()";
        let check = |reported: &[String]| assert_has(&sandbox, reported);
        kill_throughout(&sandbox, &["run", "-j", "8", "-e", lines], |_| {}, check);
    }
}

#[test]
fn an_interrupted_drop_is_reported_and_running_it_again_finishes_it() {
    for _ in 0..rounds() {
        let sandbox = with_personal_data();
        copy_tree(&sandbox.path("store"), &sandbox.path("original"));
        let start_anew = |_| {
            fs::remove_dir_all(sandbox.path("store")).unwrap();
            copy_tree(&sandbox.path("original"), &sandbox.path("store"));
            fs::create_dir(sandbox.path("store/.fgdb-staging")).unwrap();
            // This puts back the empty folder, which the copy lacks.
            sandbox.fgdb(&["repair"]).ok();
        };
        let check = |_: &[String]| {
            let blocks = sandbox.json(&["list"]);
            let dropped = blocks
                .iter()
                .filter(|block| block["dropped"] == true)
                .count();
            let verified = sandbox.fgdb(&["verify"]);
            if dropped == 0 {
                verified.ok();
            } else if holds_secret(&sandbox) {
                assert_eq!(dropped, 2);
                verified.fails("was interrupted");
            }
            sandbox.fgdb(&["drop", "people", "copied"]).ok();
            assert!(!holds_secret(&sandbox));
            sandbox.assert_clean();
        };
        kill_throughout(&sandbox, &["drop", "people", "copied"], start_anew, check);
    }
}

#[test]
fn an_import_brings_all_or_nothing() {
    for _ in 0..rounds() {
        let sandbox = Sandbox::with_double();
        sandbox.run("x[n]=f0(n=[1..5])\ny=double(x[5])").ok();
        sandbox
            .fgdb(&["export", "y", "x[1]", "x[2]", "-o", "y.zip"])
            .ok();
        let start_anew = |_| {
            fs::remove_dir_all(sandbox.path("store")).unwrap();
            sandbox.fgdb(&["init"]).ok();
        };
        let check = |_: &[String]| {
            sandbox.fgdb(&["verify"]).ok();
            sandbox.clean_up();
            assert!(matches!(sandbox.names().len(), 0 | 6));
            sandbox.assert_clean();
        };
        kill_throughout(&sandbox, &["import", "y.zip"], start_anew, check);
    }
}

#[test]
fn a_migration_loses_nothing() {
    for _ in 0..rounds() {
        let sandbox = Sandbox::new();
        let formats = ["store-format-1", "store-format-2/store"].map(released_store);
        let start_anew = |attempt: u32| {
            let _ = fs::remove_dir_all(sandbox.path("store"));
            copy_over(&formats[attempt as usize % 2], &sandbox);
            sandbox.write("log", sandbox.fgdb(&["--json", "log"]).ok().out);
        };
        let check = |reported: &[String]| {
            let has_old_log = || {
                sandbox
                    .fgdb(&["--json", "log"])
                    .ok()
                    .out
                    .ends_with(&sandbox.read("log"))
            };
            assert!(has_old_log());
            sandbox.run("v=f0()").ok();
            assert_has(&sandbox, reported);
            fs::remove_file(sandbox.path(INDEX)).unwrap();
            assert!(has_old_log());
        };
        kill_throughout(&sandbox, &["run", "-e", "w=f0()"], start_anew, check);
    }
}

#[test]
fn making_a_damaged_index_again_can_be_repeated() {
    for _ in 0..rounds() {
        let sandbox = Sandbox::new();
        sandbox.run("x=f0()\ny=f0()\nx=f0()").ok();
        let before = sandbox.json(&["list"]);
        let damage_index = |_| sandbox.write(INDEX, "damaged");
        let check = |_: &[String]| {
            assert_eq!(sandbox.json(&["list"]), before);
            sandbox.fgdb(&["repair"]).ok();
            assert_eq!(sandbox.json(&["list"]), before);
        };
        kill_throughout(&sandbox, &["repair"], damage_index, check);
    }
}
