//! The host stub, with the built libraries.

use std::fs;
use std::path::Path;
use std::process::Command;

use fgdb_tests::build::{self, c_library, faulty, fixture, library_file, product};
use fgdb_tests::sandbox::{
    Ended, Finish, SEED_42, Sandbox, arg, copy_tree, listing, snapshot, text,
};
use serde_json::{Value, json};

const STORE: &str = "fgdb-blocks";

fn command(sandbox: &Sandbox, args: &[&str]) -> Command {
    sandbox.command(product("fgdb-host-stub"), args)
}

fn stub(sandbox: &Sandbox, args: &[&str]) -> Ended {
    command(sandbox, args).finish()
}

fn run(sandbox: &Sandbox, lines: &str) -> Ended {
    stub(sandbox, &["run", "-e", lines])
}

fn with_f0_and_f1() -> Sandbox {
    let sandbox = Sandbox::new();
    for library in [product("f0_plugin"), build::f1()] {
        stub(&sandbox, &["add-block", "-f", arg(library)]).ok();
    }
    sandbox
}

/// A file in the folder that a command has printed last.
fn last_file(ended: &Ended, file: &str) -> String {
    fs::read_to_string(Path::new(ended.out.lines().last().unwrap()).join(file)).unwrap()
}

fn last_block(ended: &Ended) -> Value {
    serde_json::from_str(&last_file(ended, "system.json")).unwrap()
}

/// The edges of one graph, each as `FROM>TO` in names, and with any label.
fn edges(sandbox: &Sandbox, graph: &str) -> Vec<String> {
    let dot = stub(sandbox, &["graph"]).ok().out;
    let name_of = |node: &str| match dot.split_once(&format!("    {node} [label=\"")) {
        Some((_, rest)) => rest.split('\\').next().unwrap().to_owned(),
        None => "ROOT".into(),
    };
    let mut edges = Vec::new();
    for line in dot
        .lines()
        .map(str::trim)
        .filter(|line| line.starts_with(graph))
    {
        if let [from, "->", to, ..] = Vec::from_iter(line.split([' ', ';']))[..] {
            let label = line.split('"').nth(1).unwrap_or_default();
            edges.push(
                format!("{}>{} {label}", name_of(from), name_of(to))
                    .trim()
                    .into(),
            );
        }
    }
    edges
}

#[test]
fn it_001_the_stub_registers_the_library_as_a_function_block() {
    let sandbox = Sandbox::new();
    let add = || stub(&sandbox, &["add-block", "-f", arg(product("f0_plugin"))]).ok();
    let added = add();
    assert_eq!(last_file(&added, "func.txt"), "y=f0()\n");
    let block = last_block(&added);
    let code = text(&block, "code");
    let expected = json!({
        "category": "function",
        "name": "f0",
        "id": block["id"],
        "shape": "rectangle",
        "code": code,
        "head": code[..8],
        "path": sandbox.path(STORE).join(code),
        "stub": {
            "format": 1,
            "order": block["stub"]["order"],
            "origin": "library",
            "file": library_file("f0_plugin"),
        },
    });
    assert_eq!(block, expected);
    let script = "import hashlib, sys; print(hashlib.sha256(sys.argv[1].encode()).hexdigest())";
    sandbox
        .python(script, &[text(&block, "id")])
        .ok()
        .prints(code);
    assert_eq!(add().out, added.out);
    assert_eq!(listing(&sandbox.path(STORE)), [code]);
}

#[test]
fn it_002_the_stub_runs_an_operation_file_and_records_its_results() {
    let sandbox = with_f0_and_f1();
    sandbox.write("operation.txt", "x=f0(seed=42)\ny=f1(x, a=2, b=1)\n");
    let ended = stub(&sandbox, &["run", "-i", "operation.txt"]).ok();
    let lines = Vec::from_iter(ended.out.lines());
    assert_eq!([lines[0], lines[2]], ["x=f0(seed=42)", "y=f1(x, a=2, b=1)"]);
    let x = Path::new(lines[1]);
    assert_eq!(fs::read_to_string(x.join("data.csv")).unwrap(), SEED_42);
    assert!(
        x.join("data.csv")
            .metadata()
            .unwrap()
            .permissions()
            .readonly()
    );
    assert_eq!(
        last_file(&ended, "data.csv"),
        "data\n271\n817\n905\n1641\n1171\n"
    );
    let run = &last_block(&ended)["stub"];
    assert_eq!(run["inputs"], json!([x.file_name().unwrap().to_str()]));
    assert_eq!(run["params"], json!({ "a": "2", "b": "1" }));
}

#[test]
fn it_003_the_stub_prints_mg_as_a_chain_and_og_as_what_came_from_what() {
    let sandbox = with_f0_and_f1();
    sandbox.write("測定/data.csv", "x\n1\n");
    stub(&sandbox, &["add-block", "-d", "測定/"]).ok();
    run(&sandbox, "x=f0(測定)\ny=f1(x)\nz=f1(測定)")
        .ok()
        .says("`f0` takes no input");
    let chain = ["ROOT>f0", "f0>f1", "f1>測定", "測定>x", "x>y", "y>z"];
    assert_eq!(edges(&sandbox, "MG"), chain);
    let origins = ["ROOT>測定", "ROOT>x f0", "x>y f1", "測定>z f1"];
    assert_eq!(edges(&sandbox, "OG"), origins);
}

#[test]
fn a_drawn_seed_is_printed_and_recorded_and_repeats_the_result() {
    let sandbox = with_f0_and_f1();
    let first = run(&sandbox, "y=f0(n=1e1)").ok();
    let seed = text(&last_block(&first)["stub"]["params"], "seed").to_owned();
    let line = format!("y=f0(n=10, seed={seed})");
    assert_eq!(first.out.lines().next(), Some(&*line));
    let again = run(&sandbox, &line).ok();
    assert_eq!(last_file(&again, "data.csv"), last_file(&first, "data.csv"));
}

#[test]
fn a_name_means_its_newest_block_and_a_code_an_older_one() {
    let sandbox = with_f0_and_f1();
    let old = last_block(&run(&sandbox, "x=f0(seed=42)").ok());
    let ended = run(
        &sandbox,
        "x=f0(n=1, min=7, max=7)\nx=f1(x, a=2)\nx=f1(x, a=2)",
    )
    .ok();
    assert_eq!(last_file(&ended, "data.csv"), "data\n28\n");
    let ended = run(&sandbox, &format!("y=f1({})", text(&old, "head"))).ok();
    assert_eq!(last_file(&ended, "data.csv"), SEED_42);
}

#[test]
fn a_mistake_on_any_line_has_its_number_and_stops_the_run_before_it_adds_a_block() {
    let sandbox = Sandbox::new();
    for (line, cause) in [
        ("y=f2(x)", "no function block is named `f2`"),
        ("y=f1(x1)", "no data block is named `x1`"),
        ("y=f1(y)", "no data block is named `y`"),
        ("y=f1()", "`y=f1(x)` takes 1 input(s), not 0"),
        ("y=f0(n=0)", "parameter `n` must be at least 1"),
        ("y=f0(min=1000)", "parameter `min`"),
        ("y=f0(m=1)", "parameter `m` is unknown"),
        ("y=f0(n=1", "expected `,` or `)`"),
        (
            "y[n]=f0(n=[1, 2])",
            "expected `=`; scripts, study files, sweeps",
        ),
        ("y=f0(values=[a,b])", "put a list in quotes"),
        ("seed 42", "expected `=`; scripts, study files, sweeps"),
    ] {
        let mut command = command(&sandbox, &["run", "-e", &format!("x=f0()\n\n{line}")]);
        command.args(["-f", arg(product("f0_plugin")), "-f", arg(build::f1())]);
        assert_eq!(command.finish().fails(&format!("-e:3: {cause}")).out, "");
    }
    sandbox.write("script.py", "");
    stub(&sandbox, &["add-block", "-f", "script.py"]).fails("need the full host");
    stub(&sandbox, &["run", "--reuse", "-e", "y=f0()"]).says("need the full host");
    assert_eq!(listing(&sandbox.path("")), ["script.py"]);
}

#[test]
fn a_block_that_fails_or_crashes_adds_nothing_and_changes_nothing() {
    let sandbox = with_f0_and_f1();
    for fault in ["silent_failure", "no_file", "segfault", "abort"] {
        stub(
            &sandbox,
            &["add-block", "-f", &faulty(&sandbox.path(""), fault)],
        )
        .ok();
        let before = snapshot(&sandbox.path(STORE));
        let graphs = stub(&sandbox, &["graph"]).out;
        let ended = run(&sandbox, "y=faulty()\nz=f0()").prints("y=faulty(seed=");
        assert_ne!(ended.code, Some(0), "{fault}");
        assert_eq!(stub(&sandbox, &["graph"]).out, graphs);

        // The next block that is made clears what a crash has left.
        let next = last_block(&run(&sandbox, "z=f0()").ok());
        let mut after = snapshot(&sandbox.path(STORE));
        after.retain(|path, _| !path.starts_with(text(&next, "code")));
        assert!(after == before, "{fault}");
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_cancels_the_block_and_keeps_the_lines_before_it() {
    use fgdb_tests::sandbox::{ended, wait_until};

    let sandbox = with_f0_and_f1();
    let running = command(&sandbox, &["run", "-e", "x=f0()\ny=f0(n=1e11)\nz=f0()"]).start();
    // Two functions, x, and the draft of y.
    wait_until("y has started", || listing(&sandbox.path(STORE)).len() == 4);
    let id = running.id().to_string();
    sandbox.command("kill", &["-INT", &id]).finish().ok();
    ended(running)
        .fails("-e:2: `y=f0(n=100000000000, seed=")
        .says("cancelled");
    assert_eq!(listing(&sandbox.path(STORE)).len(), 3);
}

#[test]
fn another_hosts_store_is_refused_and_left_as_it_is() {
    let block = format!("{}/system.json", "a".repeat(64));
    for file in [
        "fgdb.pickle",
        "fgdb.journal/heads/1",
        "fgdb.sqlite",
        ".fgdb/a",
        &block,
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(&format!("{STORE}/{file}"), "{}");
        let before = snapshot(&sandbox.path(STORE));
        stub(&sandbox, &["add-block", "-f", arg(product("f0_plugin"))])
            .fails("another host's store");
        stub(&sandbox, &["graph"]).fails("another host's store");
        assert!(snapshot(&sandbox.path(STORE)) == before);
    }
}

#[test]
fn data_that_cannot_be_a_block_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("two words/a", "");
    sandbox.write("project/a", "");
    fs::create_dir(sandbox.path("empty")).unwrap();
    for (folder, cause) in [
        ("two words", "is not a name"),
        ("project/a", "not a folder"),
        ("empty", "no file to store"),
        ("project", "it contains the store"),
    ] {
        stub(
            &sandbox,
            &["--store", "project/s", "add-block", "-d", folder],
        )
        .fails(cause);
    }
    assert_eq!(listing(&sandbox.path("project/s")), [""; 0]);
}

#[test]
fn a_store_of_format_1_opens_whole() {
    let sandbox = Sandbox::new();
    copy_tree(&fixture("stub-format-1"), &sandbox.path(STORE));
    assert_eq!(edges(&sandbox, "MG"), ["ROOT>ramp", "ramp>m", "m>x", "x>x"]);
    assert_eq!(
        edges(&sandbox, "OG"),
        ["ROOT>m", "ROOT>x ramp", "ROOT>x ramp"]
    );
    let ended = stub(&sandbox, &["run", "-f", arg(build::f1()), "-e", "y=f1(x)"]).ok();
    assert_eq!(last_file(&ended, "data.csv"), "data\n1\n2\n3\n");
}

#[test]
fn the_frozen_blocks_of_the_first_release_still_run() {
    let sandbox = with_f0_and_f1();
    run(&sandbox, "x=f0(seed=42)").ok();
    let in_c = c_library(
        &fixture("abi-v1/block.c"),
        sandbox.path(&library_file("frozen")),
        &[],
    );
    for library in [in_c, build::rust_block_of_the_first_release()] {
        let ended = stub(
            &sandbox,
            &["run", "-f", arg(&library), "-e", "y=frozen(x, word=言葉)"],
        );
        let ended = ended.ok().says("warning: frozen ran");
        assert!(last_file(&ended, "data.csv").contains("言葉"));
    }
}
