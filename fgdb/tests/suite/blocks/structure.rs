//! Empty folders and executable bits, which are content too.

use std::fs;

use crate::support::sandbox::{Finish, Sandbox, column, file_of, text};

const COUNT_FOLDERS: &str = "
    count = sum(path.is_dir() for path in inputs[0].iterdir())
    (out / 'data.csv').write_text(str(count))";

#[test]
fn an_empty_folder_that_comes_or_goes_is_a_change() {
    let sandbox = Sandbox::new();
    sandbox.python_block("count", COUNT_FOLDERS);
    sandbox.write("d/cat/x.txt", "1");
    let count_again = || {
        assert_eq!(
            sandbox.json(&["add-block", "-d", "d"])[0]["unchanged"],
            false
        );
        assert_eq!(
            sandbox.json(&["add-block", "-d", "d"])[0]["unchanged"],
            true
        );
        sandbox
            .json(&["run", "--reuse", "-e", "n=count(d)"])
            .remove(0)
    };
    count_again();
    fs::create_dir(sandbox.path("d/bird")).unwrap();
    assert_eq!(text(&count_again(), "reason"), "the input `d` changed");
    assert_eq!(sandbox.cat("n"), "2");
    fs::remove_dir(sandbox.path("d/bird")).unwrap();
    assert_eq!(text(&count_again(), "status"), "reused");
    assert_eq!(sandbox.cat("n"), "1");
}

#[test]
fn verify_names_a_lost_or_new_empty_folder_and_no_run_uses_that_block() {
    let sandbox = Sandbox::new();
    sandbox.python_block("count", COUNT_FOLDERS);
    sandbox.write("d/cat/x.txt", "1");
    fs::create_dir_all(sandbox.path("d/データ/deep")).unwrap();
    let d = &sandbox.json(&["add-block", "-d", "d"])[0];
    fs::rename(file_of(d, "データ"), file_of(d, "テ\u{3099}ータ")).unwrap();
    sandbox.run("n=count(d)").ok();

    fs::remove_dir_all(file_of(d, "テ\u{3099}ータ")).unwrap();
    fs::create_dir_all(file_of(d, "new/deep")).unwrap();
    let found = sandbox.fgdb(&["--json", "verify"]).fails("damaged").json();
    assert_eq!(column(&found[..2], "file"), ["データ/deep/", "new/deep/"]);
    assert_eq!(column(&found[..2], "problem"), ["missing", "extra"]);
    sandbox
        .run("n=count(d)")
        .fails("データ/deep/ is missing")
        .says("fgdb repair");
}

#[test]
fn replay_names_an_empty_folder_that_differs() {
    let sandbox = Sandbox::new();
    sandbox.python_block(
        "make",
        "(out / os.environ['NAME']).mkdir()\n(out / 'a').touch()",
    );
    let with_name = |name, args| sandbox.fgdb_command(args).env("NAME", name).finish();
    with_name("first", &["run", "-e", "y=make()"]).ok();
    with_name("first", &["replay", "y"]).ok();
    with_name("second", &["replay", "y"]).fails("the empty folder first was not made");
}

#[cfg(unix)]
#[test]
fn an_executable_bit_counts_for_reuse_and_for_verify() {
    use crate::platform::unix::set_mode;

    let sandbox = Sandbox::new();
    sandbox.write("f/helper", "");
    let body = "
        mode = Path(__file__).with_name('helper').stat().st_mode
        (out / 'data.csv').write_text(str(mode & 0o100 != 0))";
    sandbox.write_python_block("f", body);
    for (mode, result) in [
        (0o644, "False"),
        (0o755, "True"),
        (0o644, "False"),
        (0o700, "True"),
    ] {
        set_mode(&sandbox.path("f/helper"), mode);
        sandbox
            .fgdb(&["run", "--reuse", "-f", "f", "-e", "y=f()"])
            .ok();
        assert_eq!(sandbox.cat("y"), result);
    }
    assert_eq!(
        column(&sandbox.json(&["log"]), "status"),
        ["reused", "reused", "ok", "ok"]
    );

    let f = sandbox.json(&["list"]).pop().unwrap();
    set_mode(&file_of(&f, "helper"), 0o444);
    sandbox
        .fgdb(&["verify"])
        .fails("damaged")
        .prints("mode ")
        .prints("/helper");
    sandbox
        .run("y=f()")
        .fails("helper has another executable bit");
}
