//! Steps that run side by side, and runs that go on after a failure.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::plan::sweeps::{STUDY, SUM_OF_3_42, study};
use crate::support::sandbox::{Finish, Sandbox, column, ended, file_of, list, text, wait_until};

/// It makes the file `mark` beside the store, waits for those of `after`, and writes `mark` and its
/// inputs as its result. It fails then if it is given `fail`.
pub(crate) const MEETS: &str = "
    given = dict(argument[2:].split('=') for argument in rest)
    here = out.resolve().parents[2]
    print('first of', given['mark'])
    (here / given['mark']).touch()
    for other in given.get('after', '').split():
        for _ in range(6000):
            if (here / other).exists():
                break
            time.sleep(0.01)
        else:
            sys.exit('it waited in vain')
    print('last of', given['mark'])
    assert 'fail' not in given, 'as asked'
    read = [(folder / 'data.csv').read_text() for folder in inputs]
    (out / 'data.csv').write_text(' '.join([given['mark'], *read]))";

pub(crate) fn meeting() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.python_block("meet", MEETS);
    sandbox
}

/// For each name, its content and the names and parameters of its lineage.
fn outcome(sandbox: &Sandbox) -> BTreeMap<String, (String, Vec<String>)> {
    let mut found = BTreeMap::new();
    for block in &sandbox.json(&["list"]) {
        for name in list(block, "names")
            .iter()
            .filter(|_| block["category"] == "data")
        {
            let name = name.as_str().unwrap();
            let describe = |step: &Value| format!("{} {}", step["name"], step["params"]);
            let mut lineage: Vec<_> = sandbox.json(&["log", name]).iter().map(describe).collect();
            lineage.sort();
            found.insert(name.into(), (sandbox.cat(name), lineage));
        }
    }
    found
}

#[test]
fn a_study_ends_as_after_a_serial_run_and_replays_either_way() {
    let rebinding = "y=f0(n=300000, seed=1)\nz=total(y)\ny=f0(seed=2)\nw=total(y)\nz=total(z)";
    let again = "x[seed]=f0(seed=[7, 8])\nlast=merge(x[*])\ny=merge(s[2,*])";
    let file = format!("{STUDY}\n{rebinding}\n{again}");
    let mut outcomes = Vec::new();
    for (run_jobs, replay_jobs) in [("1", "8"), ("8", "1")] {
        let sandbox = study();
        sandbox.fgdb(&["run", "-j", run_jobs, "-e", &file]).ok();
        let replayed = sandbox.json(&["replay", "-j", replay_jobs, "all"]);
        assert_eq!(column(&replayed, "outcome"), ["identical"; 15]);
        outcomes.push(outcome(&sandbox));

        let rerun = sandbox.json(&["run", "-j", "8", "--reuse", "-e", &file]);
        assert_eq!(column(&rerun, "status"), ["reused"; 25]);
        sandbox.assert_clean();
    }
    assert_eq!(outcomes[0], outcomes[1]);
}

#[test]
fn a_name_that_is_bound_twice_keeps_its_last_line_though_that_ends_first() {
    let sandbox = meeting();
    // The third step can start only once the second has ended.
    let file = "y=meet(mark=a, after=c)\ny=meet(mark=b)\nother=meet(mark=c)\nz=meet(y, mark=d)";
    sandbox.fgdb(&["run", "-j", "2", "-e", file]).ok();
    assert_eq!(sandbox.cat("z"), "d b");
    std::fs::remove_file(sandbox.path("store/fgdb.sqlite")).unwrap();
    assert_eq!(sandbox.cat("y"), "b");
}

#[test]
fn a_finished_step_is_committed_while_an_earlier_one_runs() {
    let sandbox = meeting();
    let file = "slow=meet(mark=a, after=go)\nquick=meet(mark=b)\nnext=meet(quick, mark=c)";
    let child = sandbox
        .fgdb_command(&["run", "-j", "2", "-e", file])
        .start();
    wait_until("both are stored", || {
        sandbox.names() == ["meet", "quick", "next"]
    });
    sandbox.write("go", "");
    ended(child).ok();
}

#[test]
fn with_reuse_two_equal_steps_have_one_result() {
    let sandbox = Sandbox::new();
    sandbox.python_block(
        "noise",
        "(out / 'data.csv').write_text(os.urandom(8).hex())",
    );
    let runs = sandbox.json(&[
        "run",
        "-j",
        "4",
        "--reuse",
        "-e",
        "a=noise(seed=1)\nb=noise(seed=1)\na=noise(seed=1)",
    ]);
    assert_eq!(column(&runs, "status"), ["ok", "reused", "reused"]);
    assert_eq!(sandbox.cat("a"), sandbox.cat("b"));
}

#[test]
fn each_steps_output_is_printed_whole_under_its_name() {
    let sandbox = meeting();
    let file = "y[mark]=meet(mark=[a, b], after='a b')";
    let printed = sandbox
        .fgdb(&["run", "-j", "2", "-e", file])
        .ok()
        .err
        .replace('\r', "");
    for mark in ["a", "b"] {
        assert!(printed.contains(&format!("--- y[{mark}]\nfirst of {mark}\nlast of {mark}\n")));
    }
}

#[test]
fn steps_that_use_one_relative_file_keep_their_own_values_also_in_a_replay() {
    let sandbox = study();
    let body = "
        Path('tmp.txt').write_text(rest[0])
        time.sleep(0.3)
        (out / 'data.csv').write_text(Path('tmp.txt').read_text())
        (out / 'arguments.txt').write_text(' '.join(sys.argv))";
    sandbox.python_block("keeps", body);
    let file = "y[value]=keeps(value=[1..3])\nm=merge(y[*])";
    for jobs in ["3", "1"] {
        let ran = sandbox.fgdb(&["run", "-j", jobs, "-e", file]).ok();
        assert_eq!(
            sandbox.cat("m"),
            "value|path\n1|--value=1\n2|--value=2\n3|--value=3\n"
        );
        assert_eq!(ran.err.matches("now in its result: tmp.txt").count(), 1);
        sandbox.assert_clean();
        for jobs in ["1", "3"] {
            sandbox.fgdb(&["replay", "-j", jobs, "m"]).ok();
        }
    }
}

#[test]
fn a_failure_starts_nothing_new_and_lets_running_steps_finish() {
    let sandbox = meeting();
    let file = "x=meet(mark=a, after=go)\ny=meet(mark=b, after=a, fail=1)\nz=meet(mark=c)";
    let child = sandbox
        .fgdb_command(&["run", "-j", "2", "-e", file])
        .start();
    wait_until("it has failed", || sandbox.json(&["log"]).len() == 1);
    sandbox.write("go", "");
    ended(child).fails("error: -e:2:3: `y=meet(after=a, fail=1, mark=b)` failed");
    assert_eq!(sandbox.names(), ["meet", "x"]);
    assert!(!sandbox.path("c").exists());
    sandbox.assert_clean();
}

#[test]
fn keep_going_runs_all_that_does_not_depend_on_a_failure_and_lists_the_rest() {
    for jobs in ["1", "8"] {
        let sandbox = study();
        let old = sandbox.runs(STUDY);
        let args = ["--json", "run", "-j", jobs, "--keep-going", "-e", STUDY];
        let mut command = sandbox.fgdb_command(&args);
        let ran = command.env("REFUSE", SUM_OF_3_42).finish();
        let failure = ran.failure();
        let (summary, _) = text(&failure, "error")
            .split_once("\nthis repeats `s[3,42]` by hand")
            .unwrap();
        assert_eq!(
            summary,
            "2 steps failed:\n  \
             -e:2:13: `s[3,42]=total(x[3,42])` failed: func.py exited with status 1: \
             AssertionError: refused\n  \
             -e:5:7: `one=total(x[3,42])` failed: func.py exited with status 1: \
             AssertionError: refused\n\
             2 steps were not run:\n  line 3: m[3]\n  line 4: all",
        );
        assert_eq!(ran.json().len(), 14);
        assert_eq!(sandbox.json(&["log", "all"])[0]["code"], old[14]["code"]);
        sandbox
            .fgdb(&["log"])
            .prints("(6 steps: ")
            .prints("1 failed")
            .prints("error: func.py");

        let mut mended = sandbox.json(&["run", "--reuse", "-e", STUDY]);
        mended.retain(|run| run["status"] != "reused");
        assert_eq!(mended, [""; 0]);
        sandbox.assert_clean();
    }
}

#[test]
fn a_later_step_never_reads_an_older_version_of_a_failed_name() {
    let sandbox = meeting();
    let file = "y=meet(mark=a)\ny=meet(mark=b, fail=1)\nz=meet(y, mark=c)\ny=meet(z, mark=d)\n\
                w=meet(y, mark=e)\ny=meet(mark=f)\nv=meet(y, mark=g)";
    sandbox
        .fgdb(&["run", "-j", "4", "--keep-going", "-e", file])
        .fails("3 steps were not run:\n  line 3: z\n  line 4: y\n  line 5: w\n");
    assert_eq!(sandbox.names(), ["meet", "y", "y", "v"]);
    assert_eq!(sandbox.cat("v"), "g f");
}

#[test]
fn a_family_whose_members_were_all_skipped_is_not_read_in_a_later_command() {
    let sandbox = meeting();
    let file = "d=meet(mark=d)\ns[mark]=meet(d, mark=[a, b])";
    sandbox.run(file).ok();
    let failing = file.replace("mark=d", "mark=d, fail=1");
    sandbox
        .fgdb(&["run", "--keep-going", "-e", &failing])
        .fails("2 steps were not run");
    sandbox
        .run("m=meet(s[*], mark=m)")
        .fails("did not make s[a], and 1 more");
}

#[test]
fn more_steps_wait_for_one_name_than_files_may_be_open() {
    let sandbox = meeting();
    let file = format!(
        "y=meet(mark=a, after=b)\n{}z=meet(mark=b)",
        "y=f0()\n".repeat(300)
    );
    let runs = sandbox.json(&["run", "-j", "3", "-e", &file]);
    let last = runs.iter().rfind(|run| run["name"] == "y").unwrap();
    assert_eq!(runs.len(), 302);
    assert_eq!(
        text(&sandbox.json(&["cat", "y"])[0], "code"),
        text(last, "code")
    );
    assert!(file_of(last, "func.txt").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_ends_eight_steps_and_keeps_the_finished_ones() {
    use crate::platform::linux::processes_in;
    use crate::platform::unix::signal;

    for name in ["INT", "KILL"] {
        let sandbox = meeting();
        let file = "x[seed]=f0(seed=[1..3])\ny[mark]=meet(x[*], mark=[1..9], after=never)";
        let args = ["run", "-j", "8", "--keep-going", "-e", file];
        let child = sandbox.fgdb_command(&args).start();
        wait_until("eight run", || {
            (1..=8).all(|n| sandbox.path(&n.to_string()).exists())
        });
        signal(&child, name);
        let ended = ended(child);
        if name == "INT" {
            ended
                .fails("8 steps failed")
                .says("1 step was not run:\n  line 2: y[9]");
        }
        wait_until("all have ended", || {
            processes_in(&sandbox.path("store")) == 0
        });
        if name == "KILL" {
            sandbox.clean_up();
        }
        assert_eq!(sandbox.names().len(), 5);
        sandbox.assert_clean();
    }
}
