//! A step that exits before its children do.

use crate::support::sandbox::{Ended, Sandbox, dedent};
use crate::worker::launcher::launcher;

/// Runs a step that starts a Python program with `child_arguments`, and does not wait for it.
fn leave_child(sandbox: &Sandbox, program: &str, child_arguments: &str, flags: &[&str]) -> Ended {
    let body = format!(
        "
        (out / 'data.csv').write_bytes(b'1')
        os.environ['FILE'] = str(out.resolve() / 'data.csv')
        program = 'import os, sys, time\\n' + {:?}
        subprocess.Popen([sys.executable, '-c', program], {child_arguments})",
        dedent(program)
    );
    sandbox.python_block("leaves", &body);
    sandbox.fgdb(&[&["run", "-e", "y=leaves()"], flags].concat())
}

const APPEND: &str = "open(os.environ['FILE'], 'ab').write(b'2')";

#[test]
fn a_child_that_has_an_output_file_open_is_waited_for_however_the_step_is_started() {
    let with_file = "stdout=open(out / 'data.csv', 'ab'), start_new_session=True";
    for way in ["plain", "jobs", "preload", "launcher"] {
        let sandbox = Sandbox::new();
        let prefix = launcher(&sandbox, "");
        let flags = match way {
            "jobs" => vec!["-j", "2"],
            "launcher" => vec!["--launcher", &prefix],
            _ => vec![],
        };
        if way == "preload" {
            sandbox.write("leaves/block.json", r#"{"preload": ["json"]}"#);
        }
        let program = "time.sleep(1)\nsys.stdout.write('2')";
        leave_child(&sandbox, program, with_file, &flags).ok();
        assert_eq!(sandbox.cat("y"), "12", "{way}");
        sandbox.fgdb(&["replay", "y"]).ok();
    }
}

#[test]
fn a_child_that_computes_before_it_writes_is_waited_for_with_a_notice() {
    let sandbox = Sandbox::new();
    let program = format!("while time.process_time() < 2.5: pass\n{APPEND}");
    let ran = leave_child(&sandbox, &program, "", &[]).ok();
    ran.says("may still write; waiting");
    assert_eq!(sandbox.cat("y"), "12");
}

#[test]
fn a_child_that_sleeps_in_the_output_folder_gets_a_moment_to_write() {
    let sandbox = Sandbox::new();
    leave_child(
        &sandbox,
        &format!("time.sleep(1)\n{APPEND}"),
        "cwd=out",
        &[],
    )
    .ok();
    assert_eq!(sandbox.cat("y"), "12");

    let idle = leave_child(&sandbox, "time.sleep(600)", "cwd=out", &[]).ok();
    idle.says("idle, and that was ended");
}

#[test]
fn a_child_that_never_stops_writing_fails_the_step_at_its_time_limit() {
    let sandbox = Sandbox::new();
    let program = format!("while True: {APPEND}; time.sleep(0.02)");
    leave_child(&sandbox, &program, "", &["--timeout", "4"])
        .fails("timed out after 4 s; the step had exited, but not its child `");
    assert_eq!(sandbox.names(), ["leaves"]);
}

#[test]
fn an_idle_helper_neither_holds_up_a_step_nor_fails_it() {
    let sandbox = Sandbox::new();
    let body = "
        from multiprocessing import resource_tracker
        if os.name == 'posix':
            resource_tracker.ensure_running()
        (out / 'data.csv').write_bytes(b'1')
        idle = [sys.executable, '-c', 'import time; print(flush=True); time.sleep(600)']
        helper = subprocess.Popen(idle, stdin=open(out / 'data.csv'), stdout=subprocess.PIPE)
        helper.stdout.readline()";
    sandbox.python_block("helped", body);
    let ran = sandbox.run("y=helped()").ok();
    assert!(
        cfg!(target_os = "macos") || ran.err.is_empty(),
        "{}",
        ran.err
    );
}
