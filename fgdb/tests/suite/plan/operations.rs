//! Operation files, from their bytes to their records.

use serde_json::json;

use crate::support::build::{plugin_fixture, repo};
use crate::support::sandbox::{Sandbox, arg, column, listing, text};

#[test]
fn every_sample_file_runs_or_is_refused_before_anything_runs() {
    let files = listing(&plugin_fixture("operations"));
    assert_eq!(files.len(), 9);
    for file in files {
        let sandbox = Sandbox::with_double();
        let ended = sandbox.fgdb(&["run", "-i", arg(&plugin_fixture("operations").join(&file))]);
        let cause = match file.as_str() {
            "refused-cp932.txt" => ":1:1: this is not UTF-8 text",
            "refused-trailing-text.txt" => ":2:13: unexpected text after the operation",
            "refused-unknown-input.txt" => ":2:10: no data block is named `x1`",
            _ => {
                ended.ok();
                assert_eq!(sandbox.cat("y"), "data\n270\n816\n904\n", "{file}");
                continue;
            }
        };
        ended.fails(&format!("{file}{cause}"));
        assert_eq!(sandbox.names(), ["double"]);
    }
}

#[test]
fn a_mistake_on_any_line_stops_the_run_before_line_1() {
    let sandbox = Sandbox::with_double();
    let lines = [
        "y=double(x1)",
        "y=duoble(x)",
        "y=x(x)",
        "y=double(x, x)",
        "y=double()",
        "y=f0(10)",
        "y=f0(n=0)",
        "y=f0(sede=1)",
        "y=f0(number=1)",
        "y=f0(min=5, max=1)",
        "y=f0(column=\"=cmd\")",
        "y=double(x, out=1)",
        "y=double(y)",
    ];
    let mut report = String::new();
    for line in lines {
        sandbox.write("operation.txt", format!("x=f0()\n{line}\n"));
        let ended = sandbox.fgdb(&["run", "-i", "operation.txt"]);
        let error = ended.fails("operation.txt:2:").err;
        report += &format!("{line}\n{error}\n");
    }
    insta::assert_snapshot!(report);
    assert_eq!(sandbox.names(), vec!["double"]);
    assert_eq!(sandbox.json(&["log"]).len(), 0);
    sandbox.assert_clean();
}

#[test]
fn a_dry_run_shows_the_plan_and_has_no_effect() {
    let sandbox = Sandbox::new();
    let double = repo("docs/examples/double");
    let args = [
        "run",
        "--dry-run",
        "-f",
        arg(&double),
        "-e",
        "x=f0(n=3)\n\ny=double(x)",
    ];
    let plan = "line 1: x=f0(n=3)  (would draw a seed)\nline 3: y=double(x)\n";
    assert_eq!(sandbox.fgdb(&args).ok().out, plan);
    assert_eq!(listing(&sandbox.path("")), [""; 0]);
    sandbox.fgdb(&["init"]).ok();
    assert_eq!(sandbox.json(&args)[1]["inputs"], json!(["x"]));
    assert_eq!(sandbox.names(), [""; 0]);
    sandbox.assert_clean();
}

#[test]
fn a_file_over_16_mib_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("big.txt", "y=f0()\n".repeat(2_400_000));
    sandbox
        .fgdb(&["run", "-i", "big.txt"])
        .fails("limit of 16 MiB");
}

#[test]
fn every_line_runs_and_a_name_means_its_newest_version() {
    let sandbox = Sandbox::with_double();
    let runs = sandbox.runs("y=f0(n=1, seed=42)\ny=double(y)\ny=double(y)");
    assert_eq!(sandbox.cat("y"), "data\n540\n");
    assert_eq!(runs[2]["inputs"], json!([runs[1]["code"]]));
}

#[test]
fn results_of_one_name_in_one_second_are_all_kept() {
    let sandbox = Sandbox::new();
    let lines: String = (0..20)
        .map(|value| format!("y=f0(n=1, min={value}, max={value})\n"))
        .collect();
    for (value, code) in column(&sandbox.runs(&lines), "code").iter().enumerate() {
        assert_eq!(sandbox.cat(code), format!("data\n{value}\n"));
    }
}

#[test]
fn an_input_given_by_code_is_recorded_as_that_block() {
    let sandbox = Sandbox::with_double();
    let versions =
        sandbox.runs("x=f0(n=1, min=1, max=1)\nx=f0(n=1, min=2, max=2)\nx=f0(n=1, min=3, max=3)");
    let code = text(&versions[1], "code");
    let double = sandbox.json(&["list"]).remove(0);
    for reference in [code, &code[..8], &code[..12].to_uppercase()] {
        let run = &sandbox.runs(&format!("y={}({reference})", &text(&double, "code")[..8]))[0];
        assert_eq!(run["inputs"], json!([code]));
        assert_eq!(text(run, "function"), "double");
        assert_eq!(sandbox.cat("y"), "data\n4\n");
    }
    sandbox
        .fgdb(&["cat", &code[..7]])
        .fails("no block is named");
}

#[test]
fn functions_and_data_have_separate_names() {
    let sandbox = Sandbox::with_double();
    sandbox
        .run("double=f0(n=1, seed=42)\ndouble=double(double)")
        .ok();
    assert_eq!(sandbox.cat("double"), "data\n270\n");
}

#[test]
fn an_input_to_f0_is_neither_used_nor_recorded() {
    let sandbox = Sandbox::new();
    let runs = sandbox
        .fgdb(&["--json", "run", "-e", "x=f0()\ny=f0(x)"])
        .ok()
        .says("warning: -e:2:3: `f0` takes no input")
        .json();
    assert_eq!(runs[1]["inputs"], json!([]));
}
