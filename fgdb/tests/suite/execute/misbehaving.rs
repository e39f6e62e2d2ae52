//! Blocks that hang, flood or vandalise; disks that fill; an index that is too new.

use std::fs;
use std::io::Read;

use crate::support::sandbox::{
    Ended, Finish, SEED_42, Sandbox, column, dedent, ended, file_of, snapshot, tamper, text,
};

#[test]
fn a_failure_keeps_the_lines_before_it_and_the_names_last_good_version() {
    let sandbox = Sandbox::new();
    sandbox.python_block("bad", "sys.exit(3)");
    let ended = sandbox
        .fgdb(&["--json", "run", "-e", "y=f0(seed=42)\ny=bad(y)\nz=f0()"])
        .fails("-e:2:3: `y=bad(y)` failed");
    assert_eq!(column(&ended.json(), "status"), ["ok", "failed"]);
    assert_eq!(sandbox.cat("y"), SEED_42);
    assert_eq!(sandbox.names(), ["bad", "f0", "y"]);
}

#[test]
fn stored_files_are_read_only() {
    let sandbox = Sandbox::with_double();
    sandbox.run("x=f0()\ny=double(x)").ok();
    for block in sandbox.json(&["list"]) {
        for (path, file) in snapshot(&file_of(&block, "")) {
            assert!(file.permissions.readonly(), "{path:?}");
        }
    }
}

#[test]
fn a_block_that_changes_its_input_fails_and_the_damaged_block_is_named() {
    // The first hides its edit: the same size, mode and modification time.
    let edit = dedent(
        "
        was = p.stat()
        p.chmod(0o644)
        open(p, 'r+').write('DATA')
        p.chmod(was.st_mode)
        os.utime(p, ns=(was.st_atime_ns, was.st_mtime_ns))",
    );
    let edit = edit.as_str();
    for (n, body, damage) in [
        (5, edit, "data.csv is changed"),
        (100_000, edit, "data.csv is changed"),
        (
            5,
            "p.chmod(0o644)\np.unlink()\nsys.exit(1)",
            "data.csv is missing",
        ),
    ] {
        let sandbox = Sandbox::with_double();
        sandbox.python_block(
            "vandal",
            &format!("p = inputs[0] / 'data.csv'\n(out / 'a').touch()\n{body}"),
        );
        let x = &sandbox.runs(&format!("x=f0(n={n})"))[0];
        let named = format!("`x` ({}): {damage}", &text(x, "code")[..8]);
        sandbox
            .run("y=vandal(x)")
            .fails(&format!("it damaged the stored block {named}"));
        sandbox
            .run("y=double(x)")
            .fails(&format!("the store has damage in {named}"));
        assert!(!sandbox.names().contains(&"y".into()));
    }
}

#[test]
fn a_damaged_function_is_not_run_but_a_file_managers_litter_is_no_damage() {
    let sandbox = Sandbox::with_double();
    let double = sandbox.json(&["list"]).remove(0);
    fs::write(file_of(&double, ".DS_Store"), "").unwrap();
    sandbox.run("x=f0()\ny=double(x)").ok();
    tamper(&file_of(&double, "func.py"), "");
    sandbox.run("y=double(x)").fails("damage in `double`");
}

#[test]
fn a_block_that_prints_without_end_is_shown_and_kept_only_in_part() {
    let sandbox = Sandbox::new();
    sandbox.python_block(
        "flood",
        "for _ in range(300): os.write(1, b'\\xff' * 1000000)\nsys.exit('last words')",
    );
    sandbox.python_block("endless", "while True: print('more' * 1000)");
    for (line, limit, cause) in [
        ("y=flood()", "600", "last words"),
        ("y=endless()", "1", "timed out"),
    ] {
        let output = sandbox
            .fgdb_command(&["run", "-e", line, "--timeout", limit])
            .output()
            .unwrap();
        assert!(output.stderr.len() < 5 << 20);
        Ended::from(output).fails(cause);
        assert!(text(&sandbox.json(&["log"])[0], "output").len() <= 64 << 10);
    }
    assert!(sandbox.path("store/fgdb.sqlite").metadata().unwrap().len() < 1 << 20);
}

#[test]
fn a_closed_pipe_ends_quietly_and_stops_no_run() {
    let sandbox = Sandbox::new();
    for args in [
        ["run", "-e", &"y=f0(n=100000)\n".repeat(5)],
        ["--json", "cat", "y"],
    ] {
        let mut child = sandbox.fgdb_command(&args).start();
        child
            .stdout
            .take()
            .unwrap()
            .read_exact(&mut [0; 1])
            .unwrap();
        assert_eq!(ended(child).ok().err, "");
    }
    assert_eq!(sandbox.names().len(), 6);
}
