//! Native blocks in `fgdb`, good and broken.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fgdb_host::{NativeBlock, Observer, Params};
use serde_json::{Value, json};

use crate::support::build::{
    self, c_library, faulty, library_file, plugin_fixture, product, repo,
    rust_block_with_changed_field,
};
use crate::support::sandbox::{Finish, SEED_42, Sandbox, arg, file_of, listing, text};

const BAD_POINTER: &str = if cfg!(windows) {
    "an access violation"
} else {
    "a segmentation fault"
};

#[test]
fn it_001_the_library_is_registered_as_a_function_block() {
    let sandbox = Sandbox::new();
    let block = &sandbox.json(&["add-block", "-f", arg(product("f0_plugin"))])[0];
    let code = text(block, "code");
    let mut files = ["block.json", "func.txt", "system.json"]
        .map(String::from)
        .to_vec();
    files.push(library_file("f0_plugin"));
    files.sort();
    assert_eq!(listing(&file_of(block, "")), files);
    assert_eq!(
        fs::read_to_string(file_of(block, "func.txt")).unwrap(),
        "y=f0()\n"
    );
    let system: Value =
        serde_json::from_slice(&fs::read(file_of(block, "system.json")).unwrap()).unwrap();
    let path = sandbox.path("store").join(code);
    let expected = json!({
        "category": "function",
        "name": "f0",
        "id": system["id"],
        "shape": "rectangle",
        "code": code,
        "head": code[..8],
        "path": path,
        "fgdb": system["fgdb"],
    });
    assert_eq!(system, expected);
    let script = "import hashlib, sys; print(hashlib.sha256(sys.argv[1].encode()).hexdigest())";
    let digest = sandbox.python(script, &[text(&system, "id")]).ok();
    digest.prints(code);
}

#[test]
fn it_002_an_operation_file_runs_and_its_result_is_recorded() {
    let sandbox = Sandbox::new();
    sandbox.write("operation.txt", "y=f0(seed=42)\n");
    let runs = sandbox.json(&[
        "run",
        "-f",
        arg(product("f0_plugin")),
        "-i",
        "operation.txt",
    ]);
    let [run] = &runs[..] else { panic!("{runs:?}") };
    let expected = json!({
        "name": "y",
        "category": "data",
        "function": "f0",
        "inputs": [],
        "params": { "seed": "42" },
        "status": "ok",
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(run[key], *value);
    }
    assert_eq!(
        fs::read_to_string(file_of(run, "data.csv")).unwrap(),
        SEED_42
    );
    assert_eq!(sandbox.json(&["cat", "y"])[0]["text"], SEED_42);
    assert_eq!(sandbox.names(), ["f0", "y"]);
    sandbox.assert_clean();
}

#[test]
fn the_builtin_f0_is_registered_once_and_the_numbers_are_shown() {
    let sandbox = Sandbox::new();
    sandbox
        .run("y=f0(seed=42)")
        .ok()
        .prints("registered the built-in function `f0`")
        .prints("data: 135, 408, 452, 820, 585");
    let run = &sandbox.runs("z=f0()")[0];
    let seed: u64 = text(&run["params"], "seed").parse().unwrap();
    assert!(seed < 1 << 53);
    assert_eq!(sandbox.names(), ["f0", "y", "z"]);
    assert_eq!(
        fs::read_to_string(file_of(&sandbox.json(&["list"])[0], "block.json")).unwrap(),
        "{\"builtin\":\"f0\"}\n"
    );
}

#[test]
fn an_unnamed_store_needs_init_which_never_overwrites() {
    let sandbox = Sandbox::new();
    let here = |args: &[&str]| sandbox.fgdb_command(args).env_remove("FGDB_STORE").finish();
    here(&["run", "-e", "y=f0()"])
        .fails("there is no store")
        .says("fgdb init");
    sandbox.fgdb(&["list"]).fails("there is no store");
    assert_eq!(listing(&sandbox.path("")), [""; 0]);
    here(&["init"]).ok().prints("created");
    here(&["operation", "-e", "y=f0(seed=42)"]).ok();
    here(&["init"]).ok().prints("already");
    assert_eq!(here(&["cat", "y"]).out, SEED_42);
    assert_eq!(here(&["run"]).code, Some(2));
}

#[test]
fn a_library_that_cannot_be_loaded_is_refused_with_its_cause() {
    let sandbox = Sandbox::new();
    let here = sandbox.path("");
    let whole = fs::read(faulty(&here, "none")).unwrap();
    sandbox.write("text.so", "this is no library, only some text");
    sandbox.write("half.so", &whole[..whole.len() / 2]);
    for (library, cause) in [
        ("text.so".into(), "not a shared library"),
        ("half.so".into(), "truncated"),
        (
            faulty(&here, "no_entry"),
            "no entry symbol `fgdb_function_block_v1`",
        ),
        (faulty(&here, "abi_2"), "ABI major version 2"),
        (
            arg(rust_block_with_changed_field()).into(),
            "layout differs from ABI 1",
        ),
        (faulty(&here, "null_table"), "returned NULL"),
        (faulty(&here, "describe_crashes"), "an abort"),
        (faulty(&here, "bad_describe"), "not of the form"),
        (faulty(&here, "bad_manifest"), "manifest is malformed"),
    ] {
        let ended = sandbox.fgdb(&["add-block", "-f", &library]).fails(cause);
        assert!(ended.err.lines().count() <= 2, "{}", ended.err);
    }
    assert_eq!(sandbox.names(), [""; 0]);
    sandbox.assert_clean();
}

#[test]
fn a_changed_field_is_named() {
    Sandbox::new()
        .fgdb(&["add-block", "-f", arg(rust_block_with_changed_field())])
        .fails("mismatched type at `table.run.request.input_count`");
}

#[test]
fn a_run_that_goes_wrong_fails_with_its_cause_and_leaves_no_block() {
    let sandbox = Sandbox::new();
    let here = sandbox.path("");
    for (library, cause) in [
        (
            build::rust_block_that_panics().to_str().unwrap().into(),
            "the block panicked: half done",
        ),
        (faulty(&here, "segfault"), BAD_POINTER),
        (faulty(&here, "abort"), "an abort"),
        (faulty(&here, "exit"), "called exit(0)"),
        (faulty(&here, "exit_3"), "called exit(3)"),
        (faulty(&here, "no_file"), "wrote no file"),
        (faulty(&here, "silent_failure"), "status 7"),
        (faulty(&here, "hangs"), "timed out after 1.5 s"),
    ] {
        sandbox
            .fgdb(&["add-block", "-f", &library, "--name", "faulty"])
            .ok();
        let mut fgdb = sandbox.fgdb_command(&["--json", "run", "-e", "y=faulty()"]);
        fgdb.args(["--timeout", "1.5"]);
        let run = &fgdb.finish().fails(cause).json()[0];
        assert_eq!(run["status"], "failed");
        assert_eq!(run["code"], Value::Null);
    }
    assert_eq!(sandbox.names(), ["faulty"; 8]);
    sandbox.assert_clean();
}

#[test]
fn what_a_block_prints_goes_to_stderr_and_its_stdin_is_empty() {
    let sandbox = Sandbox::new();
    let library = faulty(&sandbox.path(""), "prints");
    let args = ["--json", "run", "-f", &library, "-e", "y=faulty(seed=3)"];
    let ended = sandbox.fgdb(&args).ok();
    assert_eq!(ended.says("stdin gave -1\n").json().len(), 1);
    assert_eq!(sandbox.cat("y"), "data\n3\n");
}

#[test]
fn a_later_minor_version_loads_and_a_drawn_seed_keeps_to_the_manifest() {
    let sandbox = Sandbox::new();
    sandbox
        .fgdb(&["add-block", "-f", &faulty(&sandbox.path(""), "later_minor")])
        .ok();
    for run in sandbox.runs(&"y=faulty()\n".repeat(20)) {
        let seed: u64 = text(&run["params"], "seed").parse().unwrap();
        assert!((1..=6).contains(&seed));
    }
}

#[test]
fn an_extension_that_is_too_short_is_not_called() {
    let sandbox = Sandbox::new();
    let library = faulty(&sandbox.path(""), "short_validate");
    sandbox.fgdb(&["add-block", "-f", &library]).ok();
    sandbox.run("y=faulty(seed=2)").ok();
    assert_eq!(sandbox.cat("y"), "data\n2\n");
}

#[test]
fn a_parameter_of_a_later_type_reaches_the_block_as_text() {
    let sandbox = Sandbox::new();
    let library = faulty(&sandbox.path(""), "later_type");
    sandbox.fgdb(&["add-block", "-f", &library]).ok();
    sandbox.run("y=faulty(seed=1h30m)").ok();
    assert_eq!(sandbox.cat("y"), "data\n1h30m\n");
}

#[test]
fn the_examples_in_c_and_rust_run_together() {
    let sandbox = Sandbox::new();
    let ramp = c_library(
        &repo("docs/examples/ramp.c"),
        sandbox.path(&library_file("ramp")),
        &[],
    );
    let mut run = sandbox.fgdb_command(&["run", "-e", "x=ramp(n=3)\ny=f1(x, a=2, b=-0.5)", "-f"]);
    run.arg(ramp).arg("-f").arg(build::f1()).finish().ok();
    assert_eq!(sandbox.cat("y"), "data\n1.5\n3.5\n5.5\n");
}

#[test]
fn a_library_that_writes_a_log_as_it_loads_does_not_damage_itself() {
    let sandbox = Sandbox::new();
    let library = faulty(&sandbox.path(""), "logs_on_load");
    let block = &sandbox.json(&["add-block", "-f", &library])[0];
    for command in [
        &["run", "-e", "y=faulty()"][..],
        &["replay", "y"],
        &["verify"],
    ] {
        sandbox.fgdb(command).ok();
    }
    assert!(!file_of(block, "load.log").exists());
}

#[test]
#[allow(unsafe_code)]
fn a_panic_of_the_observer_stops_the_block_and_reaches_the_caller() {
    struct Panics;
    impl Observer for Panics {
        fn progress(&self, _done: u64, _total: u64) {
            panic!("from the observer");
        }
    }
    let sandbox = Sandbox::new();
    // SAFETY: This is the project's own block.
    let f0 = unsafe { NativeBlock::load(product("f0_plugin")) }.unwrap();
    let params = Params::from([("n".into(), "1000000".into())]);
    let run = || f0.run(&sandbox.path(""), &[], &params, &Panics);
    let panic = catch_unwind(AssertUnwindSafe(run)).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&"from the observer"));
    assert_eq!(listing(&sandbox.path("")), [""; 0]);
}

#[test]
fn a_block_built_on_the_first_header_still_runs() {
    let sandbox = Sandbox::new();
    let library = c_library(
        &plugin_fixture("abi-v1/block.c"),
        sandbox.path(&library_file("frozen")),
        &[],
    );
    sandbox.fgdb(&["add-block", "-f", arg(&library)]).ok();
    sandbox
        .run("x=f0()\ny=frozen(x)")
        .fails("-e:2:3: frozen needs a word");
    sandbox
        .run("x=f0()\ny=frozen(x, word=言葉)")
        .ok()
        .says("warning: frozen ran");
    let lines = sandbox.cat("y").replace("\r\n", "\n");
    assert_eq!(lines, "word\n言葉\nd\n0\n");
}

#[test]
fn a_rust_block_built_on_fgdb_block_1_0_0_still_runs() {
    let sandbox = Sandbox::new();
    let library = build::rust_block_of_the_first_release();
    let library = arg(&library);
    sandbox.fgdb(&["check", library]).ok();
    sandbox.fgdb(&["add-block", "-f", library]).ok();
    sandbox.run("x=f0(seed=42)").ok();
    sandbox
        .run("y=frozen(x, word=no)")
        .fails("-e:1:3: frozen takes another word");
    sandbox
        .run("y=frozen(x, word=言葉)")
        .ok()
        .says("warning: frozen ran");
    assert_eq!(sandbox.cat("y"), format!("言葉言葉\n{SEED_42}"));
}
