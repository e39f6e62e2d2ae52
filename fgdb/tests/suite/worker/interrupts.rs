//! Blocks that are interrupted, and given time to tidy up.

use crate::support::sandbox::{Sandbox, column};

const TIDIES_UP: &str = "
    (out / 'data.csv').write_text('half')
    try:
        (home / 'started').touch()
        time.sleep(600)
    except KeyboardInterrupt:
        time.sleep(0.5)
        (home / 'tidied').touch()";

#[cfg(target_os = "linux")]
const REFUSES_TO_END: &str = "
    while True:
        try:
            (home / 'started').touch()
            time.sleep(600)
        except KeyboardInterrupt:
            (home / 'interrupted').touch()";

#[test]
fn a_block_that_times_out_may_tidy_up_but_its_success_then_is_no_result() {
    let sandbox = Sandbox::new();
    sandbox.python_block("slow", TIDIES_UP);
    sandbox
        .fgdb(&["run", "-e", "y=slow()", "--timeout", "3"])
        .fails("timed out");
    assert!(sandbox.path("tidied").exists());
    assert_eq!(column(&sandbox.json(&["log"]), "status"), ["failed"]);
    sandbox.assert_clean();
}

#[cfg(target_os = "linux")]
mod signals {
    use std::fs;

    use super::*;
    use crate::platform::linux::processes_in;
    use crate::platform::unix::signal;
    use crate::support::sandbox::{Finish, ended, wait_until};

    fn start(body: &str) -> (Sandbox, std::process::Child) {
        let sandbox = Sandbox::new();
        sandbox.python_block("slow", body);
        let child = sandbox.fgdb_command(&["run", "-e", "y=slow()"]).start();
        wait_until("it runs", || sandbox.path("started").exists());
        (sandbox, child)
    }

    #[test]
    fn ctrl_c_lets_a_block_tidy_up() {
        let (sandbox, child) = start(TIDIES_UP);
        signal(&child, "INT");
        ended(child).fails("cancelled");
        assert!(sandbox.path("tidied").exists());
        sandbox.assert_clean();
    }

    #[test]
    fn a_block_that_goes_on_is_killed_after_its_grace_or_by_a_second_ctrl_c() {
        for is_repeated in [false, true] {
            let (sandbox, child) = start(REFUSES_TO_END);
            signal(&child, "INT");
            wait_until("it is interrupted", || sandbox.path("interrupted").exists());
            if is_repeated {
                signal(&child, "INT");
            }
            let ended = ended(child).fails("");
            assert_eq!(ended.err.contains("cancelled"), !is_repeated);
            wait_until("it has ended", || processes_in(&sandbox.path("store")) == 0);
        }
    }

    #[test]
    fn ctrl_z_suspends_the_block_until_the_host_is_resumed() {
        let body = "
            (home / 'pid').write_text(str(os.getpid()))
            (home / 'started').touch()
            while not (home / 'go').exists():
                time.sleep(0.01)
            (out / 'a').touch()";
        let (sandbox, child) = start(body);
        signal(&child, "TSTP");
        for process in [sandbox.read("pid"), child.id().to_string()] {
            let status = || fs::read_to_string(format!("/proc/{process}/status")).unwrap();
            wait_until("it is suspended", || status().contains("T (stopped)"));
        }
        sandbox.write("go", "");
        signal(&child, "CONT");
        ended(child).ok();
    }
}
