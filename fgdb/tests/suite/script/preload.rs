//! Steps that are forked from a process that has imported their modules.

use serde_json::{Value, json};

use crate::support::sandbox::{Ended, Finish, Sandbox, column, dedent, file_of, text};

/// It prints a line and counts its import in the file `imports`, beside itself.
const HEAVY: &str = "\
import pathlib
with open(pathlib.Path(__file__).with_name('imports'), 'a') as file: file.write('x')
print('heavy is loaded')
state = []
";
const FORKS: bool = cfg!(target_os = "linux");

/// The block `warm` preloads `heavy`, and `cold` is the same without that.
fn blocks(body: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("lib/heavy.py", HEAVY);
    for (name, block_file) in [("warm", r#"{"preload": ["heavy"]}"#), ("cold", "{}")] {
        sandbox.write(&format!("{name}/block.json"), block_file);
        sandbox.python_block(name, &format!("import heavy\n{}", dedent(body)));
    }
    sandbox
}

fn fgdb(sandbox: &Sandbox, args: &[&str]) -> Ended {
    sandbox.fgdb_command(args).env("PYTHONPATH", "lib").finish()
}

#[test]
fn modules_are_imported_once_but_steps_share_no_state_and_a_replay_starts_cold() {
    for jobs in ["1", "3"] {
        let sandbox = blocks(
            "
            heavy.state.append(rest)
            (out / 'data.csv').write_text(f'{heavy.state} {sys.argv} {__name__}')",
        );
        let ran = fgdb(&sandbox, &["run", "-j", jobs, "-e", "y[k]=warm(k=[1..5])"]).ok();
        assert_eq!(sandbox.read("lib/imports").len(), if FORKS { 1 } else { 5 });
        assert_eq!(ran.err.matches("heavy is loaded").count(), 5);
        assert!(sandbox.cat("y[4]").starts_with("[['-k', '4']] "));

        sandbox.write("lib/imports", "");
        fgdb(&sandbox, &["replay", "y[4]"]).ok();
        assert_eq!(sandbox.read("lib/imports"), "x");
        sandbox.assert_clean();
    }
}

#[test]
fn a_step_ends_and_is_recorded_as_without_the_key() {
    let sandbox = blocks(
        "
        import atexit, late, random, threading
        way = rest[0].split('=')[1]
        print('on stdout'); print('on stderr', file=sys.stderr); os.system('echo in a child')
        assert sys.stdin.read() == '' and Path(sys.path[0]).samefile(Path(__file__).parent)
        assert 'FGDB_PRELOAD' not in os.environ and os.environ['SOURCE_DATE_EPOCH'].isdigit()
        atexit.register(lambda: (out / 'at exit').touch())
        threading.Timer(0.1, (out / 'by a thread').touch).start()
        if way == 'open':
            heavy.left_open = open(out / 'data.csv', 'w')
            heavy.left_open.write('never closed')
            left_open = open(out / 'other.txt', 'w')
            left_open.write('nor this')
        elif way == 'finaliser':
            class Saves:
                def __del__(self, open=open):
                    with open(args.o + '/data.csv', 'w') as file: file.write('at the very end')
            saves = Saves()
        elif way == 'raise':
            raise ValueError('as asked')
        elif way == 'exit':
            sys.exit(7)
        elif way == 'abort':
            os.abort()
        elif way == 'endless':
            try:
                time.sleep(600)
            finally:
                print('tidied up')",
    );
    sandbox.write("lib/late.py", "");
    let outcomes = ["cold", "warm"].map(|function| {
        let line = format!("y[way]={function}(way=[open, finaliser, raise, exit, abort, endless])");
        let args = [
            "run",
            "-j",
            "2",
            "--keep-going",
            "--timeout",
            "5",
            "-e",
            &line,
        ];
        fgdb(&sandbox, &args).fails("4 steps failed");
        assert_eq!(sandbox.cat("y[open]"), "never closed");
        let other = file_of(&sandbox.json(&["log", "y[open]"])[0], "other.txt");
        assert_eq!(std::fs::read_to_string(other).unwrap(), "nor this");
        assert_eq!(sandbox.cat("y[finaliser]"), "at the very end");
        for file in ["at exit", "by a thread"] {
            assert!(file_of(&sandbox.json(&["log", "y[finaliser]"])[0], file).exists());
        }
        let mut runs = sandbox.json(&["log"]);
        runs.truncate(6);
        runs.sort_by_key(|run| text(run, "name").to_owned());
        runs.iter().map(without_paths).collect::<Vec<_>>()
    });
    assert_eq!(outcomes[0], outcomes[1]);
    assert_eq!(outcomes[1][1]["error"], "timed out after 5 s");
    let files = outcomes[1][3]["files"].as_object().unwrap();
    assert_eq!(files.keys().collect::<Vec<_>>(), ["heavy.py", "late.py"]);
    sandbox.assert_clean();
}

/// What a run printed and ran with. A traceback's paths have the function's code, and are left out.
fn without_paths(run: &Value) -> Value {
    let lines = text(run, "output").lines();
    let printed: Vec<_> = lines.map(|line| line.rsplit("func.py").next()).collect();
    let environment = &run["environment"];
    json!({
        "printed": printed,
        "error": run["error"],
        "files": environment["files"],
        "version": environment["version"],
        "complete": environment["complete"],
    })
}

#[test]
fn a_change_to_a_preloaded_module_is_noticed() {
    let sandbox = blocks("(out / 'a').touch()");
    let run = || {
        fgdb(&sandbox, &["--json", "run", "--reuse", "-e", "y=warm()"])
            .ok()
            .json()
    };
    run();
    assert_eq!(column(&run(), "status"), ["reused"]);
    sandbox.write("lib/heavy.py", "");
    assert_eq!(column(&run(), "reason"), ["heavy.py changed"]);
}

#[test]
fn the_key_is_checked_and_a_module_that_fails_leaves_the_steps_to_start_cold() {
    let sandbox = Sandbox::new();
    sandbox.write_python_block("f", "import sibling\n(out / 'a').touch()");
    sandbox.write("f/sibling.py", "");
    let run = |block_file: &str| {
        sandbox.write("f/block.json", block_file);
        sandbox.fgdb(&["run", "-f", "f", "-e", "y[k]=f(k=[1, 2])"])
    };
    run(r#"{"preload": ["scikit-learn"]}"#).fails("is not a module's name");
    run(r#"{"preload": "pandas"}"#).fails("expected a sequence");
    run(r#"{"preload": ["stats"], "command": ["Rscript"]}"#).fails("its command is not Python");
    assert_eq!(run(r#"{"preload": ["sibling", "os.path"]}"#).ok().err, "");
    let warned = run(r#"{"preload": ["absent"]}"#).ok().err;
    assert_eq!(
        warned.matches("No module named 'absent'").count(),
        usize::from(FORKS)
    );
    sandbox.assert_clean();
}

#[test]
fn steps_draw_their_own_numbers_however_a_module_holds_its_generator() {
    let held = "numbers from a Random that one of the modules holds";
    for (state, cause) in [
        (
            "own = Random()\nvalue = own.random",
            "numbers from heavy.own",
        ),
        ("def value(own=Random()): return own.random()", held),
        (
            "class A: own = Random()\nvalue = lambda: A.own.random()",
            held,
        ),
        ("value = (lambda own: lambda: own.random())(Random())", held),
        ("all = {'a': (Random(),)}\nvalue = all['a'][0].random", held),
        (
            "class Own(Random): pass\nvalue = Own().random",
            "a Own that",
        ),
        ("value = random.random().hex", "seeds or uses `random`"),
        ("value = Random().random().hex", "numbers that heavy draws"),
        ("value = os.urandom(8).hex", "numbers that heavy draws"),
        ("file = open(__file__)\nvalue = os.getpid", "heavy.py open"),
    ] {
        let sandbox = blocks("(out / 'data.csv').write_text(str(heavy.value()))");
        let imports = "import os, random\nfrom random import Random";
        sandbox.write("lib/heavy.py", format!("{imports}\n{state}"));
        let ran = fgdb(&sandbox, &["run", "-e", "y[k]=warm(k=[1, 2])"]).ok();
        assert_eq!(
            ran.err.matches(cause).count(),
            usize::from(FORKS),
            "{ran:?}"
        );
        assert_ne!(sandbox.cat("y[1]"), sandbox.cat("y[2]"), "{state}");
    }
}

#[test]
fn a_seed_that_a_module_sets_holds_in_each_step() {
    let sandbox = blocks("(out / 'data.csv').write_text(str(heavy.random.random()))");
    sandbox.write("lib/heavy.py", "import random\nrandom.seed(7)");
    fgdb(&sandbox, &["run", "-e", "y=warm()\nz=cold()"]).ok();
    assert_eq!(sandbox.cat("y"), sandbox.cat("z"));
}

#[test]
fn generators_that_each_step_gets_anew_are_no_reason_to_start_cold() {
    let sandbox = blocks("(out / 'data.csv').write_text(str(heavy.random.random()))");
    let imports = "import multiprocessing, random, secrets, tempfile, uuid";
    sandbox.write("lib/heavy.py", imports);
    let ran = fgdb(&sandbox, &["run", "-e", "y[k]=warm(k=[1, 2])"]).ok();
    assert_eq!(ran.err, "");
    assert_ne!(sandbox.cat("y[1]"), sandbox.cat("y[2]"));
}

#[test]
fn a_step_has_the_threads_that_its_modules_start() {
    let sandbox = blocks("(out / 'data.csv').write_text(heavy.pool.submit(str, 7).result(60))");
    let module = "
        from concurrent.futures import ThreadPoolExecutor
        pool = ThreadPoolExecutor(1)
        pool.submit(int).result()";
    sandbox.write("lib/heavy.py", dedent(module));
    let ran = fgdb(&sandbox, &["run", "-e", "y=warm()"]).ok();
    assert_eq!(ran.err.contains("has started the thread"), FORKS);
    assert_eq!(sandbox.cat("y"), "7");
}

#[test]
fn many_short_steps_that_import_get_one_hint() {
    let sandbox = blocks("(out / 'a').touch()");
    sandbox.write("lib/heavy.py", "import time\ntime.sleep(1)");
    // The hint is not to name a module of the block itself.
    sandbox.write("cold/own.py", "import heavy");
    sandbox.python_block("cold", "import own\n(out / 'a').touch()");
    let hints = |line: &str| {
        let ran = fgdb(&sandbox, &["run", "-j", "4", "-e", line]).ok();
        ran.err
            .matches(r#"with `"preload": ["heavy"]` in its block.json"#)
            .count()
    };
    assert_eq!(hints("y[k]=cold(k=[1..8])"), usize::from(FORKS));
    assert_eq!(hints("y[k]=cold(k=[1..3])\nz[k]=warm(k=[1..8])"), 0);
}

#[cfg(target_os = "linux")]
mod processes {
    use super::*;
    use crate::platform::linux::processes_in;
    use crate::platform::unix::signal;
    use crate::support::sandbox::{ended, wait_until};

    #[test]
    fn none_outlives_its_step_or_its_host() {
        for name in ["none", "INT", "KILL"] {
            let sandbox = blocks(
                "
                subprocess.run(['sh', '-c', 'sleep 600 &'], start_new_session=True)
                (out / 'a').touch()
                if rest[0] != '--signal=none':
                    (home / 'started').touch()
                    time.sleep(600)",
            );
            let line = format!("x=warm(signal=none)\ny=warm(signal={name})");
            let mut command = sandbox.fgdb_command(&["run", "-e", &line]);
            let child = command.env("PYTHONPATH", "lib").start();
            if name != "none" {
                wait_until("it runs", || sandbox.path("started").exists());
                // The server and the step each have a worker, and the step has one `sleep`.
                assert_eq!(processes_in(&sandbox.path("store")), 5);
                signal(&child, name);
            }
            ended(child);
            wait_until("all have ended", || {
                processes_in(&sandbox.path("store")) == 0
            });
            if name == "KILL" {
                sandbox.clean_up();
            }
            assert!(sandbox.names().contains(&"x".into()));
            sandbox.assert_clean();
        }
    }

    #[test]
    fn if_the_server_dies_its_step_fails_and_the_next_starts_cold() {
        let sandbox = blocks(
            "
            if rest[1] == '1':
                os.kill(os.getppid(), 9)
                time.sleep(600)
            (out / 'a').touch()",
        );
        fgdb(
            &sandbox,
            &["run", "--keep-going", "-e", "y[k]=warm(k=[1, 2])"],
        )
        .fails("1 step failed")
        .prints("y[2]");
        sandbox.assert_clean();
    }
}
