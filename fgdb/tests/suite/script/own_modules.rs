//! The user's own modules: they are imported as by `python f.py`, stored, and replayed.

use std::fs;

use crate::support::sandbox::{Finish, Sandbox, arg, column, copy_tree, listing};

const RUN: [&str; 2] = ["-e", "function f = 'src/f.py'\ny=f()"];

fn with_helpers() -> Sandbox {
    let sandbox = Sandbox::new();
    let body = "
        import helpers, importlib
        K = helpers.K + importlib.import_module('lab.fit').K
        (out / 'data.csv').write_text(str(K))";
    sandbox.write_script("src/f.py", body);
    sandbox.write("src/helpers.py", "K = 1");
    sandbox.write("src/lab/fit.py", "K = 10");
    sandbox.write("src/unused.py", "");
    sandbox
}

#[test]
fn an_edit_to_a_module_beside_a_script_reruns_it_and_a_replay_uses_the_stored_code() {
    let sandbox = with_helpers();
    assert_eq!(sandbox.computed(&RUN), ["y"]);
    assert_eq!(sandbox.computed(&RUN), [""; 0]);
    sandbox.write("src/lab/fit.py", "K = 200");
    sandbox
        .fgdb(&["cat", "y"])
        .ok()
        .says("fit.py has changed")
        .prints("11");
    sandbox.fgdb(&["replay", "y"]).ok();
    sandbox
        .fgdb(&["run", "--reuse", "-e", "y=f()"])
        .ok()
        .prints("(ran: lab/fit.py changed)");
    assert_eq!(sandbox.cat("y"), "201");
    sandbox.run("y=f()\nz=f()").ok();
    assert_eq!(
        sandbox.names(),
        ["f", "f+modules", "y", "f+modules", "y", "y", "z"]
    );
    assert_eq!(
        listing(&sandbox.path("src")),
        ["f.py", "helpers.py", "lab", "unused.py"]
    );
    sandbox.fgdb(&["check", "src/f.py"]).ok();
    sandbox.assert_clean();
}

#[test]
fn a_missing_module_is_an_error_until_the_script_is_gone_too() {
    let sandbox = with_helpers();
    sandbox.computed(&RUN);
    fs::remove_file(sandbox.path("src/helpers.py")).unwrap();
    sandbox
        .fgdb(&["run", "--reuse", "-e", "y=f()"])
        .fails("No module named 'helpers'");
    fs::remove_dir_all(sandbox.path("src")).unwrap();
    assert_eq!(sandbox.computed(&["-e", "y=f()"]), [""; 0]);
    sandbox.run("z=f(k=1)").ok();
    assert_eq!(sandbox.cat("z"), "11");
}

#[test]
fn an_archive_lists_the_modules_and_replays_with_only_the_packages() {
    let (ours, theirs) = (with_helpers(), Sandbox::new());
    ours.write("src/helpers.py", "from shared.tools import K\nimport pkg");
    ours.write("lib/shared/__init__.py", "");
    ours.write("lib/shared/tools.py", "K = 2");
    ours.write("site/pkg.py", "");
    ours.write("site/pkg-1.dist-info/METADATA", "Name: pkg\nVersion: 1.5\n");
    ours.write("site/pkg-1.dist-info/RECORD", "pkg.py,,\n");
    let path = std::env::join_paths([ours.path("lib"), ours.path("site")]).unwrap();
    ours.fgdb_command(&["run"])
        .args(RUN)
        .env("PYTHONPATH", path)
        .finish()
        .ok();
    ours.fgdb(&["export", "y", "-o", arg(&theirs.path("y.zip"))])
        .ok()
        .prints("helpers.py, lab/fit.py, shared/__init__.py, shared/tools.py  (");
    let requirements =
        "import zipfile; print(zipfile.ZipFile('y.zip').read('requirements.txt').decode())";
    theirs.python(requirements, &[]).ok().prints("\npkg==1.5\n");

    theirs.fgdb(&["import", "y.zip"]).ok();
    let with_packages = |args| {
        theirs
            .fgdb_command(args)
            .env("PYTHONPATH", ours.path("site"))
            .finish()
            .ok()
    };
    with_packages(&["replay", "y"]);
    let again = with_packages(&["--json", "run", "--reuse", "-e", "y=f()\nz=f(k=1)"]);
    assert_eq!(column(&again.json(), "status"), ["reused", "ok"]);
    theirs.assert_clean();
}

#[test]
fn in_a_replay_a_stored_module_wins_and_still_finds_the_files_beside_it() {
    let sandbox = Sandbox::new();
    let lab = sandbox.path("lab");
    let body = format!(
        "sys.path.insert(0, {:?})\nfrom tool import K\n(out / 'a').write_text(K)",
        arg(&lab)
    );
    sandbox.python_block("f", &body);
    sandbox.write(
        "lab/tool.py",
        "import pathlib\nK = pathlib.Path(__file__).with_name('k.txt').read_text()",
    );
    sandbox.write("lab/k.txt", "1");
    sandbox.run("y=f()").ok();
    sandbox.write("lab/tool.py", "K = 'edited'");
    sandbox.fgdb(&["replay", "y"]).ok();
    sandbox.write("lab/k.txt", "2");
    sandbox.fgdb(&["replay", "y"]).fails("k.txt changed");
}

#[test]
fn a_copy_of_a_project_does_not_reuse_what_was_made_with_the_files_of_the_original() {
    let (original, copy) = (with_helpers(), Sandbox::new());
    original.write(
        "src/helpers.py",
        "import os, sys\nsys.path.append(os.path.dirname(__file__) + '/lib')\nfrom h import K",
    );
    original.write("src/lib/h.py", "K = 1");
    original.computed(&RUN);
    copy_tree(&original.path(""), &copy.path(""));
    copy.write("src/lib/h.py", "K = 2");
    copy.computed(&RUN);
    assert_eq!(copy.cat("y"), "12");
}

#[test]
fn a_file_beside_a_module_counts_at_its_new_place_in_a_copy_and_after_a_move() {
    let (original, copy) = (with_helpers(), Sandbox::new());
    original.write(
        "src/helpers.py",
        "import pathlib\nK = int(pathlib.Path(__file__).with_name('k.txt').read_text())",
    );
    original.write("src/k.txt", "1");
    original.computed(&RUN);
    copy_tree(&original.path(""), &copy.path(""));
    assert!(copy.computed(&RUN).is_empty());

    // The script might have spelled out the original's path.
    original.write("src/k.txt", "3");
    assert!(copy.fgdb(&["status"]).out.contains("k.txt has changed"));
    drop(original);
    assert!(copy.fgdb(&["status"]).ok().out.contains("up to date"));
    assert!(copy.computed(&RUN).is_empty());

    copy.write("src/k.txt", "2");
    assert!(copy.fgdb(&["status"]).out.contains("k.txt has changed"));
    copy.computed(&RUN);
    assert_eq!(copy.cat("y"), "12");
}

#[test]
fn a_pool_gets_the_modules_beside_the_script_and_another_program_does_not() {
    let sandbox = with_helpers();
    sandbox.write(
        "src/calendar.py",
        "raise SystemExit('this is not the standard one')",
    );
    sandbox.write("src/helpers.py", "def twice(n): return 2 * n");
    let body = "
        import helpers, multiprocessing
        if __name__ == '__main__':
            subprocess.run([sys.executable, '-c', 'import calendar'], check=True)
            with multiprocessing.get_context('spawn').Pool(1) as pool:
                (out / 'data.csv').write_text(str(pool.map(helpers.twice, [4])))";
    sandbox.write_script("src/f.py", body);
    let y = sandbox.runs(RUN[1]).remove(0);
    assert_eq!(sandbox.cat("y"), "[8]");
    assert_eq!(
        Vec::from_iter(y["environment"]["files"].as_object().unwrap().keys()),
        ["helpers.py"]
    );
}

#[test]
fn a_preloaded_module_is_stored_too() {
    let sandbox = Sandbox::new();
    sandbox.write("f/block.json", r#"{"preload": ["helpers"]}"#);
    sandbox.python_block("f", "import helpers\n(out / 'a').write_text(helpers.K)");
    sandbox.write("src/helpers.py", "K = '1'");
    let mut fgdb = sandbox.fgdb_command(&["run", "-e", "y[rep=1..2]=f()"]);
    assert_eq!(fgdb.env("PYTHONPATH", "src").finish().ok().err, "");
    sandbox.fgdb(&["replay", "y[2]"]).ok();
}

#[test]
fn only_installed_modules_get_their_bytecode_cached() {
    let sandbox = with_helpers();
    sandbox.write("src/helpers.py", "from pkg import K");
    sandbox.write("site-packages/pkg.py", "K = 1");
    for (refusal, is_cached) in [("1", false), ("", true)] {
        let mut fgdb = sandbox.fgdb_command(&["run"]);
        fgdb.args(RUN)
            .env("PYTHONPATH", "site-packages")
            .env("PYTHONDONTWRITEBYTECODE", refusal);
        fgdb.finish().ok();
        assert_eq!(
            sandbox.path("site-packages/__pycache__").exists(),
            is_cached
        );
    }
    assert!(!sandbox.path("src/__pycache__").exists());
}

#[test]
fn stale_bytecode_of_an_own_module_does_not_run() {
    let sandbox = Sandbox::new();
    sandbox.write_script(
        "src/f.py",
        "import helper; (out / 'data.csv').write_text(helper.GAIN)",
    );
    let edit_within_a_second = "
        import os, pathlib, py_compile
        helper = pathlib.Path('src/helper.py')
        helper.write_text('GAIN = \"1\"')
        os.utime(helper, (1e9, 1e9))
        py_compile.compile(helper)
        helper.write_text('GAIN = \"2\"')
        os.utime(helper, (1e9, 1e9))";
    sandbox.python(edit_within_a_second, &[]).ok();
    sandbox.fgdb(&["run", "-f", "src/f.py", "-e", "y=f()"]).ok();
    assert_eq!(sandbox.cat("y"), "2");
}
