//! What a Python step imports from outside its block.

use std::fs;

use serde_json::{Value, json};

use crate::support::build::fixture;
use crate::support::sandbox::{
    Ended, Finish, Sandbox, arg, column, copy_tree, dedent, file_of, python, text,
};

const WRITE_K: &str = "(out / 'data.csv').write_text(str(K))";

/// Runs fgdb with a relative PYTHONPATH.
fn with_path(sandbox: &Sandbox, path: &str, args: &[&str]) -> Ended {
    let mut fgdb = sandbox.fgdb_command(&["--json"]);
    fgdb.args(args)
        .env("PYTHONPATH", path)
        .env("PYTHONSAFEPATH", "1")
        .finish()
}

fn rerun(sandbox: &Sandbox, path: &str) -> Value {
    with_path(sandbox, path, &["run", "--reuse", "-e", "y=f()"])
        .ok()
        .json()
        .remove(0)
}

/// `reused`, or why the step ran.
fn why(sandbox: &Sandbox, path: &str) -> String {
    let run = rerun(sandbox, path);
    run["reason"]
        .as_str()
        .unwrap_or(text(&run, "status"))
        .into()
}

/// Puts a package of one module in `site`, as pip would.
fn install(sandbox: &Sandbox, name: &str, version: &str) {
    let record = format!("site/{name}-0.dist-info");
    sandbox.write(
        &format!("{record}/METADATA"),
        format!("Name: Py{name}\nVersion: {version}\n"),
    );
    sandbox.write(
        &format!("{record}/RECORD"),
        format!("{name}/__init__.py,,\n"),
    );
    sandbox.write(
        &format!("site/{name}/__init__.py"),
        format!("K = '{version}'"),
    );
}

#[test]
fn only_a_package_that_was_imported_causes_a_rerun_and_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("f/sibling.py", "");
    sandbox.python_block(
        "f",
        &format!("import json, sibling\nfrom lab import K\n{WRITE_K}"),
    );
    install(&sandbox, "lab", "2.4.6");
    install(&sandbox, "other", "1");
    let environment = &rerun(&sandbox, "site")["environment"];
    assert_eq!(environment["packages"], json!({ "Pylab": "2.4.6" }));
    assert_eq!(
        [&environment["files"], &environment["complete"]],
        [&json!({}), &json!(true)]
    );
    sandbox
        .fgdb(&["log", "y"])
        .ok()
        .prints("with Python 3.")
        .prints(", Pylab 2.4.6");

    install(&sandbox, "other", "2");
    assert_eq!(&rerun(&sandbox, "site")["environment"], environment);
    assert_eq!(why(&sandbox, "site"), "reused");
    install(&sandbox, "lab", "1.26.4");
    with_path(&sandbox, "site", &["replay", "y"])
        .fails("the environment differs: Pylab 2.4.6 is now 1.26.4");
    assert_eq!(why(&sandbox, "site"), "Pylab 2.4.6 is now 1.26.4");
    assert_eq!(sandbox.cat("y"), "1.26.4");
    install(&sandbox, "lab", "2.4.6");
    assert_eq!(why(&sandbox, "site"), "reused");
    assert_eq!(sandbox.cat("y"), "2.4.6");
    sandbox.assert_clean();
}

#[test]
fn an_edit_to_a_module_causes_a_rerun_however_it_was_found() {
    let by_path = "
        import importlib.util
        spec = importlib.util.spec_from_file_location('other', home / 'src/lab/deep/helper.py')
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        K = module.K";
    let in_a_child = "
        code = 'from lab.deep.helper import K; import os; print(K, flush=True); os._exit(0)'
        K = int(subprocess.check_output([sys.executable, '-c', code]))";
    for import in [
        "from lab.deep.helper import K",
        "sys.path.append(str(home / 'src/lab/deep'))\nfrom helper import K",
        by_path,
        in_a_child,
    ] {
        let sandbox = Sandbox::new();
        sandbox.python_block("f", &(dedent(import) + WRITE_K));
        sandbox.write("src/lab/deep/helper.py", "K = 1");
        rerun(&sandbox, "src");
        assert_eq!(why(&sandbox, "src"), "reused", "{import}");
        sandbox.write("src/lab/deep/helper.py", "K = 2");
        assert!(
            why(&sandbox, "src").ends_with("helper.py changed"),
            "{import}"
        );
        assert_eq!(sandbox.cat("y"), "2");
        sandbox.fgdb(&["graph"]).ok();
        let page = sandbox.read("fgdb_visualization.html");
        assert!(page.contains("helper.py (") && !page.contains("src/lab"));
    }
}

#[test]
fn a_module_is_compared_where_python_would_find_it_now() {
    let sandbox = Sandbox::new();
    sandbox.python_block("f", &format!("from helper import K\n{WRITE_K}"));
    for (folder, text) in [("first", "K = 1"), ("same", "K = 1"), ("second", "K = 2")] {
        sandbox.write(&format!("{folder}/helper.py"), text);
    }
    rerun(&sandbox, "first");
    with_path(&sandbox, "first", &["replay", "y"]).ok();
    assert_eq!(why(&sandbox, "same"), "reused");
    assert_eq!(why(&sandbox, "second"), "helper.py changed");
    with_path(&sandbox, "none", &["replay", "y"]).ok();
    with_path(&sandbox, "none", &["run", "--reuse", "-e", "y=f()"])
        .fails("No module named 'helper'");
}

#[test]
fn a_step_whose_record_is_in_doubt_is_marked_and_not_reused() {
    let edited_meanwhile = "import helper; os.utime(helper.__file__, (1, time.time_ns() % 1000))";
    for ending in ["os._exit(0)", edited_meanwhile] {
        let sandbox = Sandbox::new();
        sandbox.write("src/helper.py", "");
        sandbox.python_block("f", &format!("K = 1\n{WRITE_K}\n{ending}"));
        assert_eq!(rerun(&sandbox, "src")["environment"]["complete"], false);
        sandbox
            .fgdb(&["log", "y"])
            .ok()
            .prints("left no complete record");
        assert!(why(&sandbox, "src").contains("no complete record"));
    }
}

#[test]
fn a_result_of_format_1_is_reused_until_a_later_run_shows_that_the_environment_changed() {
    let sandbox = Sandbox::new();
    copy_tree(&fixture("store-format-1"), &sandbox.path("store"));
    let status = |args: &[&str]| column(&with_path(&sandbox, "src", args).ok().json(), "status");
    let reuse = ["run", "--reuse", "-e", "y=double(x)"];
    sandbox.write("src/sitecustomize.py", "");
    assert_eq!(status(&reuse), ["reused"]);
    status(&["run", "-e", "y=double(x)"]);
    sandbox.write("src/sitecustomize.py", "import decimal");
    assert_eq!(status(&reuse), ["ok"]);
}

#[test]
fn source_date_epoch_is_the_runs_start_or_the_users_and_is_the_same_in_a_replay() {
    let sandbox = Sandbox::new();
    sandbox.python_block(
        "f",
        &format!("K = os.environ['SOURCE_DATE_EPOCH']\n{WRITE_K}"),
    );
    let with_epoch = |epoch, args: &[&str]| {
        sandbox
            .fgdb_command(args)
            .env("SOURCE_DATE_EPOCH", epoch)
            .finish()
            .ok()
    };
    let y = &with_epoch("", &["--json", "run", "-e", "y=f()"]).json()[0];
    let script = "
        import sys, time
        print(time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(int(sys.argv[1]))))";
    sandbox
        .python(script, &[&sandbox.cat("y")])
        .ok()
        .prints(&text(y, "started")[..19]);
    with_epoch("7", &["replay", "y"]);
    with_epoch("7", &["run", "-e", "y=f()"]);
    assert_eq!(sandbox.cat("y"), "7");

    fs::remove_file(sandbox.path("store/fgdb.sqlite")).unwrap();
    with_epoch("", &["replay", "y"]);
}

#[cfg(unix)]
#[test]
fn a_wrapper_is_kept_and_an_unchanged_rerun_starts_python_once() {
    let sandbox = Sandbox::new();
    let log = sandbox.path("starts");
    sandbox.write(
        "wrapper",
        format!(
            "#!/bin/sh\necho >> {}\nexec {} -O \"$@\"",
            arg(&log),
            python()
        ),
    );
    crate::platform::unix::set_mode(&sandbox.path("wrapper"), 0o755);
    sandbox.write("src/helper.py", "");
    sandbox.python_block("f", &format!("import helper\nK = __debug__\n{WRITE_K}"));
    for status in ["ok", "reused"] {
        sandbox.write("starts", "");
        let mut fgdb = sandbox.fgdb_command(&[
            "--json",
            "run",
            "--reuse",
            "-e",
            "a=f(k=1)\nb=f(k=2)\ny=f(a)",
        ]);
        let ran = fgdb
            .env("FGDB_PYTHON", "./wrapper")
            .env("PYTHONPATH", "src")
            .finish();
        assert_eq!(column(&ran.ok().json(), "status"), [status; 3]);
    }
    assert_eq!(sandbox.read("starts"), "\n");
    assert_eq!(sandbox.cat("y"), "False");
}

/// Runs `y=f()` with `--reuse` as `src/lab.py` goes from 1 to 22, and expects it to follow.
#[track_caller]
fn assert_edits_are_noticed(sandbox: &Sandbox, folder: &str) {
    for (value, status) in [("1", "ok"), ("1", "reused"), ("22", "ok")] {
        sandbox.write(&format!("{folder}/src/lab.py"), format!("K = {value}"));
        let block = sandbox.path("f");
        let args = ["--json", "run", "--reuse", "-f", arg(&block), "-e", "y=f()"];
        let mut fgdb = sandbox.fgdb_command(&args);
        fgdb.current_dir(sandbox.path(folder))
            .env("PYTHONPATH", "src");
        let y = fgdb.finish().ok().json().pop().unwrap();
        assert_eq!(y["status"], status);
        assert_eq!(fs::read_to_string(file_of(&y, "data.csv")).unwrap(), value);
    }
}

#[test]
fn imports_are_recorded_whatever_command_starts_python() {
    let mut commands = vec![json!([python(), "func.py"])];
    if cfg!(unix) {
        commands.push(json!(["env", "A=1", python(), "func.py"]));
    }
    for command in commands {
        let sandbox = Sandbox::new();
        sandbox.write_python_block("f", &format!("from lab import K\n{WRITE_K}"));
        sandbox.write("f/block.json", json!({ "command": command }).to_string());
        assert_edits_are_noticed(&sandbox, ".");
    }
}

#[cfg(unix)]
#[test]
fn a_python_with_its_version_in_its_name_is_asked_where_it_finds_a_module() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "bin/python3.99",
        format!("#!/bin/sh\nexec {} \"$@\"", python()),
    );
    crate::platform::unix::set_mode(&sandbox.path("bin/python3.99"), 0o755);
    sandbox.write("f/block.json", r#"{"command": ["python3.99", "func.py"]}"#);
    sandbox.python_block("f", &format!("from lab import K\n{WRITE_K}"));
    for folder in ["1", "2"] {
        sandbox.write(&format!("{folder}/lab.py"), format!("K = {folder}"));
        let mut fgdb = sandbox.fgdb_command(&["run", "--reuse", "-e", "y=f()"]);
        fgdb.env("PATH", "bin")
            .env("PYTHONPATH", folder)
            .env("FGDB_PYTHON", "unused");
        fgdb.finish().ok();
        assert_eq!(sandbox.cat("y"), folder);
    }
}

#[test]
fn a_package_from_a_folder_that_the_site_adds_is_compared_with_what_the_site_adds_now() {
    for block_file in ["{}", r#"{"preload": ["lab"]}"#] {
        let sandbox = Sandbox::new();
        let site_hook = "import os, site\nsite.addsitedir(os.environ['PREFIX'])";
        sandbox.write("cluster/sitecustomize.py", site_hook);
        sandbox.write("f/block.json", block_file);
        sandbox.python_block("f", &format!("from lab import K\n{WRITE_K}"));
        for version in ["1", "2"] {
            install(&sandbox, "lab", version);
            fs::rename(sandbox.path("site"), sandbox.path(version)).unwrap();
        }
        for (version, status) in [("1", "ok"), ("1", "reused"), ("2", "ok"), ("1", "reused")] {
            let mut fgdb = sandbox.fgdb_command(&["--json", "run", "--reuse", "-e", "y=f()"]);
            fgdb.env("PYTHONPATH", "cluster")
                .env("PREFIX", sandbox.path(version));
            assert_eq!(column(&fgdb.finish().ok().json(), "status"), [status]);
            assert_eq!(sandbox.cat("y"), version);
        }
    }
}

#[test]
fn the_store_and_the_modules_may_lie_in_a_folder_whose_name_has_the_separator_of_paths() {
    let sandbox = Sandbox::new();
    let in_a_child =
        "K = subprocess.check_output([sys.executable, '-c', 'import lab; print(lab.K)'])";
    sandbox.write_python_block(
        "f",
        &format!("import lab\n{in_a_child}\nK = int(K)\n{WRITE_K}"),
    );
    assert_edits_are_noticed(&sandbox, if cfg!(windows) { "a;b" } else { "12:30" });
}
