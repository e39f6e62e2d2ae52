//! What needs Linux: ELF libraries, names that differ only in case, and /proc to see that
//! no process outlives its step.

use std::fs;
use std::path::Path;
use std::time::Duration;

use crate::platform::unix::{let_children_get_hangups, signal};
use crate::python_fgdb::wrap::wrapped;
use crate::support::build::{c_library, faulty, plugin_fixture, product, rust_block_that_aborts};
use crate::support::sandbox::{Finish, Sandbox, arg, column, ended, wait_until};

/// Starts a child, and a grandchild that leaves the process group; then waits for ever.
const FAMILY: &str = "
    subprocess.Popen(['sleep', '600'])
    subprocess.run(['sh', '-c', 'sleep 600 &'], start_new_session=True)
    (home / 'started').touch()
    time.sleep(600)";

/// How many live processes work in `folder`, as workers and blocks do in a store.
pub(crate) fn processes_in(folder: &Path) -> usize {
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
fn each_signal_that_ends_the_host_ends_the_block_and_its_children() {
    let_children_get_hangups();
    for name in ["INT", "TERM", "HUP", "KILL"] {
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
        if name == "KILL" {
            sandbox.clean_up();
        }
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
fn a_stalled_stderr_neither_fails_a_short_step_nor_spares_an_endless_one() {
    let sandbox = Sandbox::new();
    let body = "
        print('x' * 3_000_000)
        (home / 'started').touch()
        time.sleep(float(rest[0].split('=')[1]))
        (out / 'a').touch()";
    sandbox.python_block("talks", body);
    for (line, code) in [("y=talks(seconds=0)", 0), ("y=talks(seconds=600)", 1)] {
        // No one reads its stderr until it is waited for.
        let child = sandbox
            .fgdb_command(&["run", "-e", line, "--timeout", "3"])
            .start();
        wait_until("it has printed", || {
            fs::remove_file(sandbox.path("started")).is_ok()
        });
        std::thread::sleep(Duration::from_secs(4));
        wait_until("it has ended", || processes_in(&sandbox.path("store")) == 0);
        assert_eq!(ended(child).code, Some(code));
    }
}

#[test]
fn a_step_that_is_held_up_by_a_suspended_host_is_not_timed_out() {
    for printed in [0, 3_000_000] {
        let sandbox = Sandbox::new();
        let body = format!(
            "
            (home / 'started').touch()
            while not (home / 'go').exists():
                time.sleep(0.01)
            print('x' * {printed})
            (out / 'data.csv').write_text('1')"
        );
        sandbox.python_block("short", &body);
        let args = ["run", "-e", "y=short()", "--timeout", "3"];
        let child = sandbox.fgdb_command(&args).start();
        wait_until("it runs", || sandbox.path("started").exists());
        signal(&child, "STOP");
        sandbox.write("go", "");
        std::thread::sleep(Duration::from_secs(4));
        signal(&child, "CONT");
        ended(child).ok();
        assert_eq!(sandbox.cat("y"), "1");
    }
}

#[test]
fn a_timeout_ends_the_block_while_the_host_is_suspended() {
    let sandbox = Sandbox::new();
    sandbox.python_block("family", FAMILY);
    let args = ["run", "-e", "y=family()", "--timeout", "3"];
    let child = sandbox.fgdb_command(&args).start();
    wait_until("it runs", || sandbox.path("started").exists());
    signal(&child, "STOP");
    wait_until("all have ended", || {
        processes_in(&sandbox.path("store")) == 0
    });
    signal(&child, "CONT");
    ended(child).fails("timed out after 3 s");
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

#[test]
fn a_child_that_left_the_session_of_a_crashed_block_is_ended() {
    let sandbox = Sandbox::new();
    let library = faulty(&sandbox.path(""), "orphans");
    let args = ["run", "-f", &library, "-e", "y=faulty()"];
    sandbox.fgdb(&args).fails("an abort");
    wait_until("it has ended", || processes_in(&sandbox.path("store")) == 0);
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

#[test]
fn a_library_for_another_processor_is_refused_with_both_names() {
    const MACHINE: usize = 18;
    const RISC_V: u8 = 243;
    let sandbox = Sandbox::new();
    let mut library = fs::read(faulty(&sandbox.path(""), "none")).unwrap();
    library[MACHINE] = RISC_V;
    sandbox.write("other.so", library);
    sandbox
        .fgdb(&["add-block", "-f", "other.so"])
        .fails("it was built for Linux (Riscv64), and this machine runs Linux (")
        .says("hint: get or make a build for Linux (");
}

/// Makes the folder `name` with a block, the library that it needs, and block.json.
fn dependent_block(sandbox: &Sandbox, name: &str, rpath: &str) {
    sandbox.write(&format!("{name}/block.json"), r#"{"library": "block.so"}"#);
    let folder = sandbox.path(name);
    c_library(
        &plugin_fixture("native/dependency.c"),
        folder.join("libdep.so"),
        &[],
    );
    let flags = [
        "-DFAULT=dependent".into(),
        "-DFAULT_dependent".into(),
        format!("-L{}", folder.display()),
        "-ldep".into(),
        format!("-Wl,-rpath,{rpath}"),
    ];
    c_library(
        &plugin_fixture("native/faulty.c"),
        folder.join("block.so"),
        &flags,
    );
}

#[test]
fn a_dependency_beside_the_library_is_stored_with_it() {
    let sandbox = Sandbox::new();
    dependent_block(&sandbox, "own", "$ORIGIN");
    sandbox
        .fgdb(&["add-block", "-f", "own/block.so"])
        .fails("it needs libdep.so, which the system cannot find")
        .says("-rpath,'$ORIGIN'");
    assert_eq!(sandbox.fgdb(&["check", "own"]).ok().err, "");
    assert_eq!(sandbox.fgdb(&["add-block", "-f", "own"]).ok().err, "");
    fs::remove_dir_all(sandbox.path("own")).unwrap();
    sandbox.run("y=own()").ok();
}

#[test]
fn func_py_writes_a_file_larger_than_the_memory_that_it_may_use() {
    const LIMIT: u64 = 100_000_000;
    let sandbox = wrapped();
    // Unlike `ru_maxrss`, this figure starts afresh with each program.
    let script = "
        import re
        from f0 import func
        func.run('out', n=30_000_000)
        print(re.search(r'VmHWM:\\s*(\\d+) kB', open('/proc/self/status').read())[1], end='')";
    let peak_kib: u64 = sandbox.python(script, &[]).ok().out.parse().unwrap();
    assert!(peak_kib * 1024 < LIMIT, "{peak_kib}");
    assert!(sandbox.path("out/data.csv").metadata().unwrap().len() > LIMIT);
}

#[test]
fn a_crash_names_its_signal_and_the_blocks_innermost_function() {
    let sandbox = Sandbox::new();
    let run = |library: &str| Sandbox::new().fgdb(&["run", "-f", library, "-e", "y=faulty()"]);
    for (fault, end) in [
        ("segfault", "(SIGSEGV); it was in `store_at`"),
        ("segfault_in_libc", "(SIGSEGV); it was in `measure`"),
        ("overflows_stack", "(SIGSEGV); it was in `descend`"),
        ("frees_twice", "(SIGABRT); it was in `free_twice`"),
        ("describe_crashes", "(SIGABRT); it was in `describe`"),
    ] {
        run(&faulty(&sandbox.path(""), fault)).fails(end);
    }
    run(arg(&rust_block_that_aborts())).fails("(SIGABRT); it was in `block::give_up`");

    let flags = ["-DFAULT=segfault".into(), "-s".into()];
    c_library(
        &plugin_fixture("native/faulty.c"),
        sandbox.path("stripped.so"),
        &flags,
    );
    run(arg(&sandbox.path("stripped.so"))).fails("(SIGSEGV)\n");
}

#[test]
fn a_c_block_that_links_against_f0_is_not_taken_for_it() {
    let sandbox = Sandbox::new();
    sandbox.write("own/block.json", r#"{"library": "block.so"}"#);
    let folder = sandbox.path("own");
    fs::copy(product("f0_plugin"), folder.join("libf0_plugin.so")).unwrap();
    let check = |fault: &str| {
        let flags = [
            format!("-DFAULT={fault}"),
            format!("-DFAULT_{fault}"),
            format!("-L{}", folder.display()),
            "-Wl,--no-as-needed,-lf0_plugin,-rpath,$ORIGIN".into(),
        ];
        c_library(
            &plugin_fixture("native/faulty.c"),
            folder.join("block.so"),
            &flags,
        );
        sandbox.fgdb(&["check", "own"])
    };
    check("none").ok();
    check("no_entry")
        .fails("failed 1 check")
        .prints("it has no entry symbol");
}

#[test]
fn a_dependency_that_is_loaded_from_outside_the_block_gets_a_warning() {
    let sandbox = Sandbox::new();
    let folder = sandbox.path("fixed");
    dependent_block(&sandbox, "fixed", arg(&folder));
    let warning = format!("loads {}/libdep.so, which is not stored", folder.display());
    for args in [
        &["add-block", "-f", "fixed"][..],
        &["add-block", "-f", "fixed/block.so"],
        &["check", "fixed"],
    ] {
        sandbox.fgdb(args).ok().says(&warning);
    }

    dependent_block(&sandbox, "searched", "/nowhere");
    let mut add = sandbox.fgdb_command(&["add-block", "-f", "searched"]);
    add.env("LD_LIBRARY_PATH", &folder);
    add.finish().ok().says(&warning);
}

#[test]
fn names_that_other_systems_cannot_hold_are_stored_with_a_warning() {
    let sandbox = Sandbox::new();
    for file in ["d/A.csv", "d/a.csv", "d/aux/data.csv"] {
        sandbox.write(file, "1\n");
    }
    sandbox
        .fgdb(&["add-block", "-d", "d"])
        .ok()
        .says(r#"takes "A.csv" and "a.csv" for one name"#)
        .says(r#"Windows cannot hold the name "aux""#);
    sandbox.python_block("timed", "for i in range(10): (out / f'12:0{i}').touch()");
    let ran = sandbox.run("y=timed()").ok();
    ran.says(r#"the name "12:02"; and 7 more"#);
    sandbox.assert_clean();
}
