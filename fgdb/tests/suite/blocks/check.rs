//! `fgdb check`.

use crate::support::build::{
    self, c_library, faulty, library_file, product, repo, rust_block_with_changed_field,
};
use crate::support::sandbox::{Sandbox, arg, column};

/// The names of the checks that gave `status`.
fn with_status(sandbox: &Sandbox, args: &[&str], status: &str) -> Vec<String> {
    let ended = sandbox.fgdb(&[&["--json", "check"], args].concat());
    let mut checks = ended.json();
    assert_eq!(checks.len(), 16, "{}", ended.err);
    let has_failure = checks.iter().any(|check| check["status"] == "fail");
    assert_eq!(ended.code, Some(has_failure.into()));
    checks.retain(|check| check["status"] == status);
    column(&checks, "check")
}

#[test]
fn f0_and_both_examples_pass() {
    let sandbox = Sandbox::new();
    sandbox.write("sample/data.csv", "x\n0.5\n");
    let ramp = c_library(
        &repo("docs/examples/ramp.c"),
        sandbox.path(&library_file("ramp")),
        &[],
    );
    let f1 = build::f1();
    let [f0, ramp, f1] = [product("f0_plugin"), &ramp, f1].map(|path| path.to_str().unwrap());
    for (args, passes) in [
        (&[f0][..], 15),
        (&[ramp], 14),
        (&[f1], 15),
        (&[f1, "-d", "sample"], 15),
    ] {
        assert_eq!(
            with_status(&sandbox, args, "pass").len(),
            passes,
            "{args:?}"
        );
    }
    sandbox
        .fgdb(&["check", f0])
        .ok()
        .prints("not applicable  inputs-unchanged  it takes no input");
    sandbox
        .fgdb(&["check", f0, "-d", "sample"])
        .fails("takes 0 input(s), and -d gives 1");
    assert!(!sandbox.path("store").exists());
}

#[test]
fn every_check_has_a_block_that_fails_it_alone() {
    let sandbox = Sandbox::new();
    for (fault, check) in [
        ("no_entry", "entry-symbol"),
        ("abi_2", "version"),
        ("short_table", "layout"),
        ("short_validate", "layout"),
        ("bad_describe", "describe"),
        ("bad_manifest", "manifest"),
        ("misspelt_key", "manifest"),
        ("no_file", "run"),
        ("needs_host", "no-callbacks"),
        ("needs_set_error", "no-callbacks"),
        ("needs_set_error_to_write", "no-callbacks"),
        ("needs_set_error_to_cancel", "no-callbacks"),
        ("crashes_on_bad_parameter", "bad-parameter"),
        ("accepts_anything", "bad-parameter"),
        ("ignores_seed", "same-seed"),
        ("changes_input", "inputs-unchanged"),
        ("ascii_only", "non-ascii-paths"),
        ("not_thread_safe", "concurrent-calls"),
        ("static_parameter", "concurrent-calls"),
        ("static_input", "concurrent-calls"),
        ("ignores_cancel", "cancellation"),
    ] {
        assert_eq!(
            with_status(&sandbox, &[&faulty(&sandbox.path(""), fault)], "fail"),
            [check],
            "{fault}"
        );
    }
    assert_eq!(
        with_status(&sandbox, &[arg(rust_block_with_changed_field())], "fail"),
        ["layout"]
    );
}

#[test]
fn a_block_that_depends_on_its_hosts_state_or_changes_it_gets_a_warning() {
    let sandbox = Sandbox::new();
    for (fault, warning) in [
        (
            "divides",
            "rounding-mode     with rounding up, data.csv differs",
        ),
        (
            "sets_rounding",
            "rounding-mode     it changes its host's floating-point state",
        ),
        (
            "sets_locale",
            "locale            it changes its host's locale",
        ),
    ] {
        let library = faulty(&sandbox.path(""), fault);
        let ended = sandbox.fgdb(&["check", &library]).ok();
        assert_eq!(ended.out.matches("warning").count(), 1, "{}", ended.out);
        ended.prints(&format!("warning         {warning}"));
    }
}

#[test]
fn every_command_has_help_with_an_example() {
    let sandbox = Sandbox::new();
    let top = sandbox.fgdb(&["--help"]).ok().out;
    let first_lines: Vec<_> = top.lines().take(5).collect();
    assert!(first_lines.concat().contains("fgdb run -e"), "{top}");
    let commands = "init add-block run list show cat get log status graph export import drop \
                    replay verify repair wrap check mcp";
    for command in commands.split(' ') {
        assert!(top.contains(&format!("\n  {command} ")), "{top}");
        let help = sandbox.fgdb(&[command, "--help"]).ok().out;
        let (_, example) = help.split_once("Example").unwrap();
        assert!(example.contains(&format!(" {command}")), "{help}");
    }
    sandbox.fgdb(&["--version"]).ok().prints("fgdb 1.");
}
