//! A single script with a declaration beside it. tests/interop/ has one in R.

use std::fs;

use crate::support::sandbox::Sandbox;

const STUDY: &str = "function sim = \"src/sim.py\"\nseed 1\ny = sim()";

fn declaration(size: u32) -> String {
    let size = format!(r#"{{"name": "size", "type": "integer", "default": {size}}}"#);
    let seed = r#"{"name": "seed", "type": "integer"}"#;
    format!(r#"{{"preload": ["helper"], "parameters": [{seed}, {size}]}}"#)
}

fn with_script() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("study.txt", STUDY);
    sandbox.write("src/helper.py", "K = 'k'");
    sandbox.write_script(
        "src/sim.py",
        "import helper\n(out / 'data.csv').write_text(helper.K + ' '.join(rest[1:]))",
    );
    sandbox
}

#[test]
fn it_gets_a_seed_its_defaults_and_its_helper_and_each_edit_counts() {
    let sandbox = with_script();
    let value = || {
        let run = sandbox.fgdb(&["run", "-i", "study.txt", "--reuse"]).ok();
        assert!(!run.err.contains("warning"), "{}", run.err);
        sandbox.cat("y")
    };
    assert_eq!(value(), "k");
    for size in [3, 4] {
        sandbox.write("src/sim.block.json", declaration(size));
        sandbox
            .fgdb(&["status"])
            .prints("the source of its function `sim` has changed");
        assert_eq!(value(), format!("k--size={size}"));
        assert_eq!(sandbox.computed(&["-i", "study.txt"]), [""; 0]);
    }
    sandbox.write("src/helper.py", "K = 'm'");
    assert_eq!(value(), "m--size=4");
    sandbox.fgdb(&["replay", "y"]).ok();
    fs::remove_file(sandbox.path("src/sim.block.json")).unwrap();
    assert_eq!(value(), "m");
}

#[test]
fn a_declaration_that_would_not_apply_is_named() {
    let sandbox = with_script();
    let add = || sandbox.fgdb(&["add-block", "-f", "src/sim.py"]);
    sandbox.write("src/block.json", declaration(3));
    add().ok().says("sim.block.json");
    sandbox.write("src/sim.block.json", r#"{"command": ["python", "sim.py"]}"#);
    add()
        .fails("does not run the script")
        .says("is called func.py");
    sandbox.write("src/sim.block.json", "{");
    add().fails("sim.block.json: its block.json is malformed");
}
