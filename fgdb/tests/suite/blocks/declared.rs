//! Scripts that have a block.json.

use serde_json::json;

use crate::support::build::repo;
use crate::support::sandbox::{Sandbox, arg, column, file_of, text};

const ECHO: &str = "(out / 'data.csv').write_text(' '.join(rest), encoding='utf-8')";

fn declare(sandbox: &Sandbox, block_file: &str) {
    sandbox.write("f/block.json", block_file);
    sandbox.write_python_block("f", ECHO);
}

#[test]
fn defaults_are_filled_in_as_they_were_typed_and_short_flags_stand_alone() {
    let sandbox = Sandbox::new();
    let block_file = r#"{"version": 1.10, "parameters": [
        {"name": "k", "type": "string"},
        {"name": "m", "type": "integer", "default": -3},
        {"name": "rate", "type": "number", "default": 0.50, "choices": [0.50, "1e3"]}]}"#;
    declare(
        &sandbox,
        &format!("\u{feff}{}", block_file.replace('\n', "\r\n")),
    );
    let y = &sandbox.json(&["run", "-f", "f", "-e", "y=f(k=abc)"])[0];
    assert_eq!(sandbox.cat("y"), "-k abc -m-3 --rate=0.50");
    assert_eq!(y["params"], json!({ "k": "abc" }));
    assert_eq!(y["function_version"], "1.10");
}

#[test]
fn mistakes_in_a_line_are_caught_before_any_runs() {
    let sandbox = Sandbox::new();
    let split = repo("docs/examples/split");
    sandbox.fgdb(&["add-block", "-f", arg(&split)]).ok();
    for (line, cause) in [
        ("y=split(x, fractoin=0.5)", "did you mean `fraction`?"),
        ("y=split(x, fraction=2)", "must be at most 1"),
        ("y=split(x, seed=one)", "whole number"),
        ("y=split(x, x)", "takes 1 input, not 2"),
    ] {
        sandbox
            .run(&format!("x=f0()\n{line}"))
            .fails("-e:2:")
            .says(cause);
    }
    assert_eq!(sandbox.names(), ["split"]);
}

#[test]
fn a_random_split_gets_a_seed_and_replays() {
    let sandbox = Sandbox::new();
    let split = repo("docs/examples/split");
    let runs = sandbox.json(&[
        "run",
        "-f",
        arg(&split),
        "-e",
        "x=f0(n=100)\na=split(x)\nb=split(x)",
    ]);
    assert_ne!(
        text(&runs[1]["params"], "seed"),
        text(&runs[2]["params"], "seed")
    );
    let test = std::fs::read_to_string(file_of(&runs[1], "test.csv")).unwrap();
    assert_eq!(test.lines().count(), 21);
    assert_eq!(
        column(&sandbox.json(&["replay", "a"]), "outcome"),
        ["identical"; 2]
    );
}

#[test]
fn a_block_file_that_is_mistyped_is_refused_with_its_cause() {
    let sandbox = Sandbox::new();
    let with = |parameter: &str| format!(r#"{{"parameters": [{parameter}]}}"#);
    for (block_file, cause) in [
        (r#"{"paramters": []}"#.into(), "unknown field `paramters`"),
        (r#"{"command": "sh run.sh"}"#.into(), "expected a sequence"),
        (r#"{"command": []}"#.into(), "its command is empty"),
        (r#"{"notation": "smooth"}"#.into(), "does not have the form"),
        (r#"{"version": "1",}"#.into(), "trailing comma at line 1"),
        (
            with(r#"{"name": "n", "type": "int"}"#),
            "expected one of `integer`",
        ),
        (
            with(r#"{"name": "n", "type": "integer", "defualt": 1}"#),
            "`defualt`",
        ),
        (
            with(r#"{"name": "n", "type": "integer", "default": 0, "min": 1}"#),
            "at least 1",
        ),
        (
            with(r#"{"name": "n", "type": "integer", "default": [1]}"#),
            "a string or a number",
        ),
        (
            with(r#"{"name": "o", "type": "string"}"#),
            "a flag that the host passes",
        ),
    ] {
        declare(&sandbox, &block_file);
        sandbox
            .fgdb(&["add-block", "-f", "f"])
            .fails("block.json is malformed")
            .says(cause);
    }
}

#[test]
fn a_block_file_in_shift_jis_is_refused() {
    let sandbox = Sandbox::new();
    declare(&sandbox, "{}");
    sandbox.write(
        "f/block.json",
        b"{\"command\": [\"echo\", \"\x93\xfa\x96\x7b\"]}",
    );
    sandbox
        .fgdb(&["add-block", "-f", "f"])
        .fails("its block.json is not UTF-8 text");
}

#[test]
fn a_command_that_names_python_has_its_environment_recorded_and_a_missing_program_is_named() {
    let sandbox = Sandbox::new();
    declare(
        &sandbox,
        r#"{"command": ["python3", "-O", "func.py", "--mode=fast"]}"#,
    );
    let y = &sandbox.json(&["run", "-f", "f", "-e", "y=f(k=1)"])[0];
    assert_eq!(sandbox.cat("y"), "--mode=fast -k 1");
    assert_eq!(y["environment"]["program"], "Python");

    declare(&sandbox, r#"{"command": ["no-such-program", "func.py"]}"#);
    sandbox
        .fgdb(&["run", "-f", "f", "-e", "y=f()"])
        .fails("cannot find the program `no-such-program`");
}

#[test]
fn more_than_a_command_line_holds_is_refused_in_the_plan() {
    let sandbox = Sandbox::new();
    sandbox.python_block("f", ECHO);
    for (arguments, cause) in [
        (vec!["x"; 100_000].join(","), "100000 inputs are too many"),
        (
            format!("text={}", "a".repeat(200_000)),
            "too long for a command line",
        ),
    ] {
        sandbox.write("operation.txt", format!("x=f0()\ny=f({arguments})"));
        let refused = sandbox.fgdb(&["run", "-i", "operation.txt"]).fails(cause);
        assert!(!refused.err.contains("FGDB_PYTHON"));
    }
    assert_eq!(sandbox.names(), ["f"]);
}

#[cfg(unix)]
#[test]
fn a_shell_script_runs_and_is_run_again_when_its_program_changes() {
    use crate::platform::unix::set_mode;
    use crate::support::sandbox::Finish;

    let sandbox = Sandbox::new();
    let script = r#"#!/bin/sh
        while getopts i:o:k: flag; do eval "$flag=\$OPTARG"; done
        echo "$k" > $o/data.csv"#;
    sandbox.write("f/run.sh", script);
    set_mode(&sandbox.path("f/run.sh"), 0o755);
    let run = |command: &str, shell: &str| {
        sandbox.write("f/block.json", format!(r#"{{"command": {command}}}"#));
        sandbox.write("bin/own-sh", format!("#!/bin/sh\nexec {shell} \"$@\""));
        set_mode(&sandbox.path("bin/own-sh"), 0o755);
        let args = [
            "--json",
            "run",
            "--reuse",
            "-f",
            "f",
            "-e",
            "y=f(k='a; $b')",
        ];
        let ran = sandbox
            .fgdb_command(&args)
            .env("PATH", "bin:/usr/bin:/bin")
            .finish();
        assert_eq!(sandbox.cat("y"), "a; $b\n");
        ran.ok().json().remove(0)
    };
    assert_eq!(
        run(r#"["./run.sh"]"#, "sh")["environment"]["program"],
        "./run.sh"
    );
    sandbox.fgdb(&["replay", "y"]).ok();
    let own = r#"["own-sh", "run.sh"]"#;
    assert_eq!(
        run(own, "sh")["environment"]["program"],
        arg(&sandbox.path("bin/own-sh"))
    );
    assert_eq!(run(own, "sh")["status"], "reused");
    assert!(text(&run(own, "sh -e"), "reason").ends_with("own-sh changed"));
}

#[test]
fn check_tries_a_script_with_the_rules_that_apply() {
    let sandbox = Sandbox::new();
    let with_status = |checks: &[serde_json::Value], status: &str| {
        let mut chosen = checks.to_vec();
        chosen.retain(|check| check["status"] == status);
        column(&chosen, "check").join(" ")
    };
    let checks = sandbox.json(&["check", arg(&repo("docs/examples/split"))]);
    let passed = "describe manifest run same-seed inputs-unchanged non-ascii-paths";
    assert_eq!(with_status(&checks, "pass"), passed);

    let body = "(inputs[0] / 'cache').touch()\n(out / 'a').write_bytes(os.urandom(16))";
    sandbox.write_python_block("careless", body);
    let checks = sandbox
        .fgdb(&["--json", "check", "careless/func.py"])
        .fails("")
        .json();
    assert_eq!(with_status(&checks, "fail"), "same-seed inputs-unchanged");
}

#[test]
fn a_drawn_seed_fits_r_and_numpy() {
    let sandbox = Sandbox::new();
    let block_file = r#"{"parameters": [{"name": "seed", "type": "integer"}]}"#;
    sandbox.write("f/block.json", block_file);
    sandbox.python_block("f", "(out / 'a').touch()");
    for run in sandbox.runs(&"y=f()\n".repeat(3)) {
        let seed: u64 = run["params"]["seed"].as_str().unwrap().parse().unwrap();
        assert!(seed < 1 << 31);
    }
}
