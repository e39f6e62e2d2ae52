//! What needs links, file modes, signals or a limit on file sizes.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::{Child, Command};
use std::sync::Arc;

use crate::python_fgdb::wrap::wrapped;
use crate::support::build::f0;
use crate::support::build::product;
use crate::support::sandbox::{
    Ended, Finish, SEED_42, Sandbox, arg, dedent, ended, file_of, listing, python, wait_until,
};

pub(crate) fn signal(child: &Child, name: &str) {
    Command::new("sh")
        .args(["-c", &format!("kill -{name} {}", child.id())])
        .finish()
        .ok();
}

/// Under `nohup` a child inherits that SIGHUP is ignored, but it never inherits a handler.
pub(crate) fn let_children_get_hangups() {
    signal_hook::flag::register(signal_hook::consts::SIGHUP, Arc::default()).unwrap();
}

pub(crate) fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

/// A product whose files may not pass `kib`: to it, a disk that fills up.
fn with_size_limit(sandbox: &Sandbox, kib: u32, name: &str, args: &[&str]) -> Ended {
    let script = format!("ulimit -f {kib}; exec \"$0\" \"$@\"");
    let mut bash = sandbox.command("bash", &["-c", &script]);
    bash.arg(product(name)).args(args).finish()
}

#[test]
fn a_link_within_the_folder_is_copied_and_one_that_leads_out_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("d/real.csv", "x\n1\n");
    sandbox.write("secret.csv", "");
    symlink("real.csv", sandbox.path("d/data.csv")).unwrap();
    let block = &sandbox.json(&["add-block", "-d", "d"])[0];
    assert!(
        file_of(block, "data.csv")
            .symlink_metadata()
            .unwrap()
            .is_file()
    );
    for (target, cause) in [
        ("../secret.csv", "`link` leads out"),
        ("..", "`link` leads out"),
        (".", "loop"),
        ("gone", "`link` is a broken link to gone"),
    ] {
        symlink(target, sandbox.path("d/link")).unwrap();
        sandbox.fgdb(&["add-block", "-d", "d"]).fails(cause);
        fs::remove_file(sandbox.path("d/link")).unwrap();
    }
    assert_eq!(sandbox.names(), ["d"]);
    sandbox.assert_clean();
}

#[test]
fn making_a_helper_script_executable_is_a_change() {
    let sandbox = Sandbox::new();
    sandbox.write("f/helper", "#!/bin/sh\necho hello > $1/data.csv");
    sandbox.python_block(
        "f",
        "subprocess.run([Path(__file__).with_name('helper'), out])",
    );
    sandbox.run("y=f()").fails("PermissionError");
    set_mode(&sandbox.path("f/helper"), 0o755);
    sandbox.fgdb(&["run", "-f", "f", "-e", "y=f()"]).ok();
    assert_eq!(sandbox.cat("y"), "hello\n");
}

#[test]
fn links_that_a_block_writes_become_copies() {
    let sandbox = Sandbox::new();
    sandbox.write("outside.csv", "data\n1\n");
    let body = "
        os.symlink(home / 'outside.csv', out / 'data.csv')
        os.link(home / 'outside.csv', out / 'b')";
    sandbox.python_block("link", body);
    sandbox.run("y=link()").ok();
    sandbox.write("outside.csv", "data\n2\n");
    assert_eq!(sandbox.cat("y"), "data\n1\n");
    sandbox.assert_clean();
}

#[test]
fn a_link_to_a_folder_of_the_result_is_stored_as_add_block_stores_it() {
    let sandbox = Sandbox::new();
    let body = "
        (out / 'run-1/empty').mkdir(parents=True)
        (out / 'run-1/loss.csv').write_text('1')
        (out / 'run-1/best.csv').symlink_to('loss.csv')
        (out / 'latest').symlink_to('run-1')
        (out / 'again').symlink_to((out / 'latest').absolute())";
    sandbox.python_block("train", body);
    let y = &sandbox.runs("y=train()")[0];
    fs::create_dir(sandbox.path("y")).unwrap();
    let mut by_hand = sandbox.command(python(), &["train/func.py", "-o", "y"]);
    by_hand.finish().ok();
    assert_eq!(
        sandbox.json(&["add-block", "-d", "y"])[0]["unchanged"],
        true
    );
    assert!(!file_of(y, "latest").is_symlink());
    assert!(file_of(y, "again/best.csv").is_file());
    sandbox.fgdb(&["replay", "y"]).ok();
    sandbox.assert_clean();
}

#[test]
fn the_umask_alone_says_who_may_read_and_write_a_store() {
    for (umask, index, folder, file) in [("002", 0o664, 0o775, 0o444), ("077", 0o600, 0o700, 0o400)]
    {
        let sandbox = Sandbox::new();
        sandbox.write("d/data.csv", "1");
        set_mode(&sandbox.path("d/data.csv"), 0o600);
        let body = "
            import tempfile
            private = tempfile.mkdtemp(dir=out)
            os.rename(tempfile.mkstemp(dir=private)[1], Path(private, 'a'))
            os.rename(private, out / 'sub')
            out.chmod(0o500)";
        sandbox.write_python_block("private", body);
        let script = format!(
            "umask {umask}; $0 --json add-block -d d; $0 --json run -f private -e 'y=private()'"
        );
        let mut shell = sandbox.command("sh", &["-c", &script, arg(product("fgdb"))]);
        let blocks = shell.finish().ok().json();
        for (path, mode) in [
            (sandbox.path("store/fgdb.sqlite"), index),
            (file_of(&blocks[0], "data.csv"), file),
            (file_of(&blocks[1], ""), folder),
            (file_of(&blocks[1], "sub"), folder),
            (file_of(&blocks[1], "sub/a"), file),
            (file_of(&blocks[1], "system.json"), file),
        ] {
            assert_eq!(
                path.metadata().unwrap().permissions().mode() & 0o777,
                mode,
                "{path:?}"
            );
        }
    }
}

#[test]
fn a_block_that_replaces_its_output_folder_with_a_link_fails_and_harms_nothing() {
    let sandbox = Sandbox::new();
    sandbox.python_block(
        "pass",
        "shutil.rmtree(out)\nout.symlink_to(inputs[0].resolve())",
    );
    sandbox
        .run("x=f0()\ny=pass(x)")
        .fails("replaced its output folder");
    sandbox.assert_clean();
}

#[test]
fn a_failed_write_of_a_result_or_of_the_index_stops_the_run() {
    let sandbox = Sandbox::new();
    sandbox.run("y=f0(seed=42)").ok();
    with_size_limit(
        &sandbox,
        500,
        "fgdb",
        &["run", "-e", "y=f0(n=1000000)\nz=f0()"],
    )
    .fails("File too large");
    with_size_limit(&sandbox, 4, "fgdb", &["run", "-e", "y=f0()\nz=f0()"])
        .fails("cannot write the index fgdb.sqlite");
    assert_eq!(sandbox.cat("y"), SEED_42);
    assert_eq!(sandbox.names().len(), 2);
    sandbox.assert_clean();
}

// The file systems of macOS refuse a name that is not UTF-8.
#[cfg(not(target_os = "macos"))]
#[test]
fn links_and_legacy_file_names_do_not_stop_an_import() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    use crate::python_fgdb::import::{code, old_store};

    let sandbox = old_store();
    let x = sandbox.path("store").join(code(&sandbox, "193d"));
    symlink("data.csv", x.join("latest.csv")).unwrap();
    fs::write(x.join(OsStr::from_bytes(b"\x83\x66.csv")), "").unwrap();
    sandbox.fgdb(&["import"]).ok().says("is not verified");
    sandbox.fgdb(&["verify"]).ok();
    sandbox.run("w=double(x)").ok();
}

fn assert_earlier_data_is_kept(sandbox: &Sandbox) {
    assert_eq!(sandbox.read("out/data.csv"), SEED_42);
    assert_eq!(listing(&sandbox.path("out")), ["data.csv", "func.txt"]);
}

#[test]
fn a_failed_write_keeps_f0s_earlier_file() {
    let sandbox = Sandbox::new();
    f0(&sandbox, "-o out --seed 42").ok();
    with_size_limit(&sandbox, 500, "f0", &["-o", "out", "-n", "5000000"])
        .fails("cannot write out/data.csv: File too large");
    f0(&sandbox, "-o out/data.csv/below").fails("cannot write out/data.csv/below");
    assert_earlier_data_is_kept(&sandbox);
}

#[test]
fn a_signal_keeps_f0s_earlier_file() {
    let_children_get_hangups();
    let sandbox = Sandbox::new();
    f0(&sandbox, "-o out --seed 42").ok();
    for name in ["INT", "TERM", "HUP"] {
        let child = sandbox
            .command(product("f0"), &["-o", "out", "-n", "2000000000"])
            .start();
        wait_until("it writes", || listing(&sandbox.path("out")).len() == 3);
        signal(&child, name);
        ended(child).fails("cancelled");
        assert_earlier_data_is_kept(&sandbox);
    }
}

#[test]
fn a_signal_stops_func_py_and_leaves_no_file() {
    let_children_get_hangups();
    let sandbox = wrapped();
    fs::create_dir(sandbox.path("out")).unwrap();
    // A background job starts with SIGINT ignored, so this puts Python's usual handler back.
    let script = dedent(
        "
        import signal
        from f0 import func
        signal.signal(signal.SIGINT, signal.default_int_handler)
        func.main()",
    );
    let args = ["-c", &script, "-o", "out", "-n", "2000000000"];
    for (name, code) in [("INT", Some(1)), ("TERM", None), ("HUP", None)] {
        let child = sandbox.command(python(), &args).start();
        wait_until("it writes", || !listing(&sandbox.path("out")).is_empty());
        signal(&child, name);
        assert_eq!(ended(child).code, code);
        assert_eq!(listing(&sandbox.path("out")), [""; 0]);
    }
}

#[test]
fn a_signal_leaves_no_empty_folder_of_f0s() {
    let sandbox = Sandbox::new();
    let args = ["-o", "new/out", "-n", "2000000000"];
    let child = sandbox.command(product("f0"), &args).start();
    wait_until("it starts", || sandbox.path("new/out").exists());
    signal(&child, "TERM");
    ended(child).fails("cancelled");
    assert_eq!(listing(&sandbox.path("")), [""; 0]);
}

#[test]
fn under_nohup_a_hangup_stops_neither_command() {
    let sandbox = Sandbox::new();
    let body = "
        (home / 'started').touch()
        time.sleep(0.5)
        (out / 'a').touch()";
    sandbox.python_block("slow", body);
    let fgdb = [arg(product("fgdb")), "run", "-e", "y=slow()"];
    let f0 = [arg(product("f0")), "-o", "out", "-n", "50000000"];
    for (command, first_sign) in [(&fgdb[..], "started"), (&f0, "out")] {
        let child = sandbox.command("nohup", command).start();
        wait_until("it works", || sandbox.path(first_sign).exists());
        signal(&child, "HUP");
        ended(child).ok();
    }
}

#[test]
fn a_link_among_the_tool_folders_is_left_out_wherever_it_leads() {
    let sandbox = Sandbox::new();
    sandbox.write("f/func.py", "");
    sandbox.write("f/.venv/bin/x", "");
    symlink("gone", sandbox.path("f/__pycache__")).unwrap();
    symlink("/usr/bin/env", sandbox.path("f/.venv/bin/python")).unwrap();
    let added = sandbox.fgdb(&["add-block", "-f", "f"]).ok();
    added.says("left out of the block: .venv, __pycache__");
}

#[test]
fn a_relative_fgdb_python_is_found_from_the_users_folder() {
    let sandbox = Sandbox::with_double();
    symlink(python(), sandbox.path("my-python")).unwrap();
    let mut run = sandbox.fgdb_command(&["run", "-e", "x=f0()\ny=double(x)"]);
    run.env("FGDB_PYTHON", "./my-python").finish().ok();
}

#[test]
fn a_store_path_of_480_bytes_works_and_a_longer_ones_failure_names_its_length() {
    let sandbox = Sandbox::new();
    let in_store = |length: usize, args: &[&str]| {
        let parent = sandbox.path(&"a".repeat(250));
        let name = "b".repeat(length - parent.as_os_str().len() - 1);
        let mut fgdb = sandbox.fgdb_command(args);
        fgdb.env("FGDB_STORE", parent.join(name)).finish()
    };
    in_store(480, &["run", "-e", "y=f0()"]).ok();
    in_store(480, &["replay", "y"]).ok();
    let refused = in_store(500, &["init"]).fails("the store's path has 500 bytes");
    assert!(!refused.err.contains("free space"));
}

#[test]
fn sixty_four_jobs_work_with_256_open_files() {
    let sandbox = Sandbox::new();
    sandbox.write("slow/block.json", r#"{"command": ["sh", "run.sh"]}"#);
    sandbox.write("slow/run.sh", "sleep 1; echo 1 > \"$2/a\"");
    let lines = "y[k]=slow(k=[1..70])\nx[seed]=f0(seed=[1..150])";
    // macOS lets a process raise its limit, and some machines do not.
    for (flags, is_capped) in [("-Sn", false), ("-n", true)] {
        let script = format!("ulimit {flags} 256; exec \"$0\" \"$@\"");
        let mut shell = sandbox.command("sh", &["-c", &script, arg(product("fgdb"))]);
        shell.args(["run", "-j", "64", "-f", "slow", "-e", lines]);
        let ran = shell.finish().ok();
        assert_eq!(ran.err.contains("only 33 steps run at a time"), is_capped);
    }
    assert_eq!(sandbox.json(&["log"]).len(), 440);
}
