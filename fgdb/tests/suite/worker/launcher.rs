//! Steps behind a launcher. tests/interop/ has a real Slurm.

use serde_json::json;

use crate::plan::sweeps::{STUDY, study};
use crate::support::sandbox::{Sandbox, column, dedent, python, text};

/// Makes a launcher that runs `before`, and then the worker in another folder. It notes each
/// worker's exit status in the file `ends`.
pub(crate) fn launcher(sandbox: &Sandbox, before: &str) -> String {
    let script = format!(
        "import os, subprocess, sys, time\n{}\n\
         status = subprocess.call(sys.argv[1:], cwd=os.sep)\n\
         with open('ends', 'a') as file: print(status, file=file)\n\
         sys.exit(status != 0)",
        dedent(before)
    );
    sandbox.write("my launcher.py", script);
    format!("\"{}\" \"my launcher.py\"", python())
}

#[test]
fn a_study_behind_a_launcher_equals_a_local_one_and_its_workers_exit_cleanly() {
    let sandbox = study();
    let local = sandbox.runs(STUDY);
    let expected = sandbox.cat("all");
    let launcher = launcher(&sandbox, "print('welcome', end='', flush=True)");
    let runs = sandbox.json(&["run", "-j", "4", "--launcher", &launcher, "-e", STUDY]);
    assert_eq!(sandbox.cat("all"), expected);
    assert_eq!(sandbox.read("ends").lines().collect::<Vec<_>>(), ["0"; 16]);

    let machine = sandbox
        .python("import socket; print(socket.gethostname())", &[])
        .ok()
        .out;
    for run in [&local[0], &runs[0]] {
        assert_eq!(
            text(run, "machine").to_lowercase(),
            machine.trim().to_lowercase()
        );
    }
    assert_eq!(text(&sandbox.json(&["log"])[0], "output"), "welcome\n");
    sandbox.fgdb(&["replay", "all"]).ok();
    sandbox.assert_clean();
}

#[test]
fn the_environment_is_that_of_the_place_where_a_step_runs() {
    let sandbox = Sandbox::new();
    sandbox.python_block(
        "uses",
        "import helper\n(out / 'data.csv').write_text(helper.K + rest[0])",
    );
    sandbox.write("node/helper.py", "K = 'first'");
    let launcher = launcher(&sandbox, "os.environ['PYTHONPATH'] = 'node'");
    let line = "y[k]=uses(k=[1..3])";
    let run = || sandbox.json(&["run", "--reuse", "--launcher", &launcher, "-e", line]);
    let first = run();
    assert_eq!(first[0]["environment"]["complete"], true);
    assert!(first[0]["environment"]["files"]["helper.py"].is_string());

    assert_eq!(column(&run(), "status"), ["reused"; 3]);
    assert_eq!(sandbox.read("ends").lines().count(), 3 + 1);
    sandbox.write("node/helper.py", "K = 'second'");
    assert_eq!(run()[0]["reason"], json!("helper.py changed"));
    assert_eq!(sandbox.cat("y[1]"), "second-k");
}

#[test]
fn time_in_a_queue_is_no_part_of_the_time_limit() {
    let sandbox = Sandbox::new();
    sandbox.python_block("endless", "time.sleep(600)");
    let launcher = launcher(&sandbox, "time.sleep(3)");
    let file = "x=f0()\ny=endless()";
    sandbox
        .fgdb(&[
            "run",
            "-j",
            "2",
            "--timeout",
            "2",
            "--launcher",
            &launcher,
            "-e",
            file,
        ])
        .fails("error: -e:2:3: `y=endless()` failed: timed out after 2 s");
    assert_eq!(sandbox.names(), ["endless", "f0", "x"]);
}

#[test]
fn a_launcher_that_is_missing_or_fails_is_named_with_its_cause() {
    let sandbox = Sandbox::new();
    let run = |launcher: &str| sandbox.fgdb(&["run", "--launcher", launcher, "-e", "y=f0()"]);
    run("no-such-launcher -n1").fails("cannot find the launcher `no-such-launcher`");
    assert_eq!(sandbox.names(), [""; 0]);
    for wrong in ["", "srun \"-n1"] {
        assert_eq!(run(wrong).code, Some(2));
    }
    run(&launcher(&sandbox, "sys.exit('no such partition')"))
        .fails("exited with status 1 before the step started: no such partition");
    sandbox.assert_clean();
}

#[cfg(target_os = "linux")]
mod signals {
    use super::*;
    use crate::platform::linux::processes_in;
    use crate::platform::unix::signal;
    use crate::support::sandbox::{Finish, ended, wait_until};

    #[test]
    fn a_step_whose_worker_is_killed_has_failed() {
        let sandbox = Sandbox::new();
        sandbox.python_block("lost", "(out / 'a').touch()\nos.killpg(0, 9)");
        sandbox
            .fgdb(&[
                "run",
                "--launcher",
                &launcher(&sandbox, "pass"),
                "-e",
                "y=lost()",
            ])
            .fails("the step was cut off on ");
        assert_eq!(sandbox.names(), ["lost"]);
    }

    #[test]
    fn a_launcher_that_labels_stdout_is_refused() {
        let launcher = r#"sh -c '"$@" | sed -u "s/^/0: /"' sh"#;
        Sandbox::new()
            .fgdb(&["run", "--launcher", launcher, "-e", "y=f0()"])
            .fails("the launcher changes what the worker writes");
    }

    #[test]
    fn nothing_outlives_the_host_in_a_queue_or_at_work() {
        let body = "
            subprocess.run(['sh', '-c', 'sleep 600 &'], start_new_session=True)
            (out.resolve().parents[2] / 'started').touch()
            time.sleep(600)";
        for name in ["INT", "KILL"] {
            for way in ["env", "child", "queue"] {
                let sandbox = Sandbox::new();
                sandbox.python_block("endless", body);
                let launcher = match way {
                    "child" => launcher(&sandbox, "pass"),
                    "queue" => launcher(&sandbox, "open('started', 'w')\ntime.sleep(600)"),
                    _ => way.into(),
                };
                let args = ["run", "--launcher", &launcher, "-e", "y=endless()"];
                let child = sandbox.fgdb_command(&args).start();
                wait_until("it has started", || sandbox.path("started").exists());
                signal(&child, name);
                let ended = ended(child);
                if name == "INT" {
                    ended.fails("`y=endless()` failed: cancelled");
                }
                wait_until("all have ended", || processes_in(&sandbox.path("")) == 0);
                if name == "KILL" {
                    sandbox.clean_up();
                }
                sandbox.assert_clean();
            }
        }
    }
}
