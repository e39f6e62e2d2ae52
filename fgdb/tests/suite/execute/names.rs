//! A step that reads a system.json finds the name that a fresh run would have put there.

use crate::support::sandbox::Sandbox;

fn with_label(folder: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let body = format!(
        "import json\n(out / 'data.csv').write_text(json.loads(({folder} / 'system.json').read_text())['name'])"
    );
    sandbox.python_block("label", &body);
    sandbox
}

#[test]
fn an_input_has_the_name_of_its_line_though_it_was_reused_under_another() {
    let sandbox = with_label("inputs[0]");
    let run =
        |name: &str| sandbox.computed(&["-e", &format!("{name}=f0(seed=1)\ny=label({name})")]);
    assert_eq!(run("control"), ["control", "y"]);
    assert_eq!(run("control"), [""; 0]);
    assert_eq!(run("treated"), ["y"]);
    assert_eq!(sandbox.cat("y"), "treated");
    assert_eq!(run("treated"), [""; 0]);
    sandbox.fgdb(&["replay", "y"]).ok();
    sandbox.assert_clean();
}

#[test]
fn so_has_a_member_and_the_steps_own_result() {
    let sandbox = with_label("inputs[0]");
    for family in ["a", "b"] {
        let lines = format!("{family}[seed]=f0(seed=[7])\ny[seed]=label({family}[seed])");
        sandbox.computed(&["-e", &lines]);
        assert_eq!(sandbox.cat("y[7]"), format!("{family}[7]"));
    }
    let sandbox = with_label("out");
    for name in ["a", "b"] {
        sandbox.computed(&["-e", &format!("{name}=label()")]);
        assert_eq!(sandbox.cat(name), name);
    }
}
