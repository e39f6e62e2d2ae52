//! `log`, `replay`, `verify` and `run --reuse`.

use std::fs;

use serde_json::{Value, json};

use crate::support::build::{faulty, fixture, product};
use crate::support::sandbox::{Sandbox, column, copy_tree, file_of, snapshot, tamper, text};

const ADD: &str = r"
    columns = [map(int, (i / 'data.csv').read_text().split()[1:]) for i in inputs]
    sums = ''.join(f'{sum(row)}\n' for row in zip(*columns))
    (out / 'data.csv').write_bytes(f'data\n{sums}'.encode())";

#[test]
fn the_log_has_every_run_newest_first_with_a_failures_error_and_output() {
    let sandbox = Sandbox::new();
    sandbox.python_block("bad", "print('x' * 100000)\nsys.exit('last words')");
    sandbox
        .run(&format!("{}b=bad()", "a=f0()\n".repeat(120)))
        .fails("last words");
    let log = sandbox.json(&["log"]);
    assert_eq!(log.len(), 121);
    assert_eq!(column(&log, "status")[..2], ["failed", "ok"]);
    assert!(text(&log[0], "error").contains("exited with status 1"));
    let output = text(&log[0], "output");
    assert_eq!(output.len(), 64 << 10);
    assert!(output.ends_with("x\nlast words\n"));
    sandbox.fgdb(&["log"]).ok().prints("    | last words");
}

#[test]
fn a_lineage_shows_each_ancestor_once_with_version_parameters_and_seed() {
    let sandbox = Sandbox::with_double();
    sandbox.python_block("add", ADD);
    sandbox.write("m.csv", "data\n1\n");
    sandbox.fgdb(&["add-block", "-d", "m.csv"]).ok();
    sandbox
        .run("x=f0(n=1, seed=42)\nother=f0()\na=double(x)\nb=add(x, m)\ny=add(a, b)")
        .ok();
    assert_eq!(
        column(&sandbox.json(&["log", "y"]), "name"),
        ["y", "b", "a", "x", "m"]
    );
    let mut settings = insta::Settings::clone_current();
    settings.add_filter(r"\d{4}-\d\d-\d\dT[\d:]+Z", "TIME");
    settings.add_filter(r"\b[0-9a-f]{8}\b", "--head--");
    settings.add_filter(r"Python \S+ on .*", "Python VERSION on PLATFORM");
    settings.add_filter(r", on .*", ", on MACHINE");
    let _in_force = settings.bind_to_scope();
    insta::assert_snapshot!(sandbox.fgdb(&["log", "y"]).ok().out);
}

#[test]
fn an_unseeded_run_replays_after_the_store_moved_and_its_library_was_replaced() {
    let sandbox = Sandbox::with_double();
    fs::copy(product("f0_plugin"), sandbox.path("lib.so")).unwrap();
    sandbox
        .fgdb(&["run", "-f", "lib.so", "-e", "x=f0(n=1000)\ny=double(x)"])
        .ok();
    fs::remove_file(sandbox.path("lib.so")).unwrap();
    fs::remove_dir_all(sandbox.path("double")).unwrap();
    sandbox
        .fgdb(&[
            "add-block",
            "-f",
            &faulty(&sandbox.path(""), "none"),
            "--name",
            "f0",
        ])
        .ok();

    let moved = Sandbox::new();
    fs::rename(sandbox.path("store"), moved.path("store")).unwrap();
    let before = snapshot(&moved.path("store"));
    assert_eq!(
        column(&moved.json(&["replay", "y"]), "outcome"),
        ["identical"; 2]
    );
    assert!(snapshot(&moved.path("store")) == before);
    moved.assert_clean();
}

#[test]
fn replay_names_the_first_step_that_differs_or_fails() {
    let sandbox = Sandbox::with_double();
    sandbox.python_block(
        "noisy",
        "(out / 'data.csv').write_text(f'data\\n{time.time_ns()}\\n')",
    );
    let runs = sandbox.runs("x=f0()\ny=noisy(x)\nz=double(y)\nw=double(x)");
    let ended = sandbox
        .fgdb(&["--json", "replay", "z"])
        .fails("the first step that differs is `y=noisy(x)`")
        .says("data.csv differs");
    assert_eq!(
        column(&ended.json(), "outcome"),
        ["identical", "different", "different"]
    );

    tamper(&file_of(&runs[3], "data.csv"), "data\n0\n");
    sandbox
        .fgdb(&["replay", "w"])
        .fails("it gives the recorded bytes, but in the store data.csv is changed");
    let functions = sandbox.json(&["list"]);
    tamper(&file_of(&functions[1], "func.py"), "");
    let ended = sandbox
        .fgdb(&["--json", "replay", "z"])
        .fails("damage in `noisy`");
    assert_eq!(
        column(&ended.json(), "outcome"),
        ["identical", "failed", "skipped"]
    );
}

#[test]
fn verify_names_each_changed_missing_and_extra_file() {
    let sandbox = Sandbox::new();
    let runs = sandbox.runs("a=f0(seed=42)\nb=f0()\nc=f0()\nd=f0()");
    assert_eq!(
        sandbox.json(&["verify"]),
        [json!({"ok": true, "blocks": 5, "problems": 0})]
    );
    tamper(
        &file_of(&runs[0], "data.csv"),
        "data\n135\n408\n452\n820\n586\n",
    );
    fs::remove_file(file_of(&runs[1], "func.txt")).unwrap();
    fs::write(file_of(&runs[2], "notes.txt"), "").unwrap();
    fs::remove_dir_all(file_of(&runs[3], "")).unwrap();
    let mut lines = sandbox.fgdb(&["--json", "verify"]).fails("damaged").json();
    assert_eq!(lines.pop().unwrap()["problems"], 6);
    let found: Vec<_> = lines
        .iter()
        .map(|line| {
            ["name", "file", "problem"]
                .map(|key| text(line, key))
                .join(" ")
        })
        .collect();
    assert_eq!(
        found,
        [
            "a data.csv changed",
            "b func.txt missing",
            "c notes.txt extra",
            "d data.csv missing",
            "d func.txt missing",
            "d system.json missing"
        ]
    );
}

struct Reused {
    /// For each line, `reused` or why it ran.
    why: Vec<String>,
    runs: Vec<Value>,
}

fn reuse(sandbox: &Sandbox, operations: &str) -> Reused {
    let runs = sandbox.json(&["run", "--reuse", "-e", operations]);
    let why = |run: &Value| run["reason"].as_str().unwrap_or(text(run, "status")).into();
    Reused {
        why: runs.iter().map(why).collect(),
        runs,
    }
}

#[test]
fn reuse_skips_equal_steps_and_says_why_the_others_ran() {
    let sandbox = Sandbox::with_double();
    let [first, second] = [42, 43].map(|seed| format!("x=f0(n=1, seed={seed})\ny=double(x)"));
    let original = reuse(&sandbox, &first);
    assert_eq!(original.why, ["it has no earlier successful run"; 2]);
    assert_eq!(
        reuse(&sandbox, &second).why,
        ["the parameter `seed` changed", "the input `x` changed"]
    );

    let graphs = sandbox.graphs();
    sandbox
        .fgdb(&["run", "--reuse", "--dry-run", "-e", &first])
        .ok()
        .prints("y=double(x)  (would reuse");
    let again = reuse(&sandbox, &first);
    assert_eq!(again.why, ["reused"; 2]);
    assert_eq!(reuse(&sandbox, "alias=double(x)").why, ["reused"]);
    let original_codes = column(&original.runs, "code");
    assert_eq!(column(&again.runs, "code")[..2], original_codes);
    assert_eq!(sandbox.cat("y"), "data\n270\n");
    assert_eq!(sandbox.cat("alias"), "data\n270\n");
    assert_eq!(sandbox.graphs(), graphs);

    sandbox.write("double/notes.txt", "any file of the function counts");
    sandbox.fgdb(&["add-block", "-f", "double"]).ok();
    assert_eq!(
        reuse(&sandbox, &first).why,
        ["reused", "the function `double` changed"]
    );
}

#[test]
fn reuse_goes_by_content_and_never_takes_a_drawn_failed_or_damaged_result() {
    let sandbox = Sandbox::with_double();
    let constant = "x=f0(min=7, max=7)\ny=double(x)";
    let runs = reuse(&sandbox, constant).runs;
    assert_eq!(reuse(&sandbox, constant).why, ["it draws a seed", "reused"]);

    tamper(&file_of(&runs[1], "data.csv"), "data\n0\n");
    assert!(reuse(&sandbox, constant).why[1].ends_with("is damaged, or has not all arrived"));
    assert_eq!(sandbox.cat("y"), format!("data\n{}", "14\n".repeat(5)));

    sandbox.python_block(
        "flaky",
        "(out / 'data.csv').write_text('1')\nos.stat(home / 'ready')",
    );
    sandbox
        .fgdb(&["run", "--reuse", "-e", "z=flaky()"])
        .fails("FileNotFoundError");
    sandbox.write("ready", "");
    assert_eq!(
        reuse(&sandbox, "z=flaky()").why,
        ["it has no earlier successful run"]
    );
}

#[test]
fn a_store_of_format_1_opens_whole() {
    let sandbox = Sandbox::new();
    copy_tree(&fixture("store-format-1"), &sandbox.path("store"));
    assert_eq!(sandbox.names(), ["double", "測定", "f0", "x", "y", "z"]);
    assert_eq!(
        column(&sandbox.json(&["log"]), "status"),
        ["failed", "reused", "ok", "ok", "ok"]
    );
    assert_eq!(
        [sandbox.cat("y"), sandbox.cat("same"), sandbox.cat("z")],
        [
            "data\n270\n816\n904\n",
            "data\n270\n816\n904\n",
            "data\n2\n4\n"
        ]
    );
    assert_eq!(sandbox.graphs()["og"]["edges"].as_array().unwrap().len(), 4);
    assert_eq!(
        column(&sandbox.json(&["replay", "y"]), "outcome"),
        ["identical"; 2]
    );
    assert_eq!(
        reuse(&sandbox, "x=f0(n=3, seed=42)\ny=double(x)\nw=double(y)").why[..2],
        ["reused"; 2]
    );
    sandbox.assert_clean();
}

#[test]
fn a_lineage_30_000_deep_overflows_no_stack() {
    let sandbox = Sandbox::new();
    sandbox.fgdb(&["init"]).ok();
    let index = rusqlite::Connection::open(sandbox.path("store/fgdb.sqlite")).unwrap();
    index
        .execute_batch(&fs::read_to_string(fixture("chain.sql")).unwrap())
        .unwrap();
    let log = sandbox.fgdb(&["--json", "log", "y"]).ok();
    assert_eq!(log.out.lines().count(), 30_000);
    let replay = sandbox.fgdb(&["--json", "replay", "y"]);
    assert_eq!(replay.fails("it is imported").out.lines().count(), 30_000);
    let dot = sandbox.fgdb(&["graph", "y", "--format", "dot"]).ok();
    assert_eq!(dot.out.matches("->").count(), 60_000);
}

#[test]
fn a_block_that_saves_a_set_of_its_arguments_replays_identically() {
    let sandbox = Sandbox::new();
    sandbox.python_block("note", "(out / 'args.txt').write_text(str(set(sys.argv)))");
    sandbox.run("x=f0()\ny=note(x, k=1)\nz=note(y)").ok();
    assert_eq!(
        column(&sandbox.json(&["replay", "z"]), "outcome"),
        ["identical"; 3]
    );
}

#[test]
fn the_log_shows_an_input_by_the_name_that_the_line_used() {
    let sandbox = Sandbox::with_double();
    reuse(
        &sandbox,
        "x=f0(seed=1)\nb=f0(seed=1)\nx=f0(seed=2)\nc=double(b)",
    );
    sandbox.fgdb(&["log"]).ok().prints("c=double(b)");
    sandbox.fgdb(&["log", "b"]).ok().says("`b` reused `x`");
    assert_eq!(sandbox.fgdb(&["log", "ｃ"]).ok().err, "");
}

#[test]
fn a_short_name_that_starts_the_reused_code_is_still_a_name() {
    let sandbox = Sandbox::new();
    let runs = reuse(&sandbox, "x=f0(seed=1)").runs;
    let code = text(&runs[0], "code");
    reuse(&sandbox, &format!("{}=f0(seed=1)", &code[..1]));
    sandbox.fgdb(&["log", &code[..1]]).ok().says("reused `x`");
    assert_eq!(sandbox.fgdb(&["log", &code[..8]]).ok().err, "");
}

#[test]
fn replay_names_embedded_times_as_the_usual_cause_for_an_archive() {
    let sandbox = Sandbox::new();
    let body = "
        import gzip
        (out / 'a.csv.gz').write_bytes(gzip.compress(b'1', mtime=time.time_ns() % 2**31))";
    sandbox.python_block("packs", body);
    sandbox.run("y=packs()").ok();
    sandbox
        .fgdb(&["replay", "y"])
        .fails("a.csv.gz differs (the usual cause is a time");
}
