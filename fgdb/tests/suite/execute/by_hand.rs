//! Debugging a step: the command that repeats it, and what it printed.

use crate::support::sandbox::{Sandbox, listing};

#[cfg(unix)]
#[test]
fn the_end_of_the_error_repeats_the_step_also_under_a_debugger() {
    use crate::support::sandbox::{Finish, text};

    let sandbox = Sandbox::new();
    let body = "
        import csv, helper
        row = next(csv.DictReader(open(inputs[1] / 'index.csv')))
        print(rest, (inputs[0] / 'data.csv').read_text() == (inputs[1] / row['path'] / 'data.csv').read_text())
        (out / 'partial').touch()
        helper.fail()";
    sandbox.write_script("my src/f.py", body);
    sandbox.write("my src/helper.py", "def fail(): raise ValueError('no')");
    let lines = "function f = 'my src/f.py'\nx[seed]=f0(seed=[1, 2])\ny=f(x[1], x[*], tag=\"it's $HOME\", k=-1)";
    let failure = sandbox
        .fgdb(&["--json", "run", "-e", lines])
        .fails("ValueError")
        .failure();
    let command = text(&failure, "error").lines().last().unwrap().trim();
    let said = r#"['-k-1', "--tag=it's $HOME"] True"#;
    sandbox
        .command("sh", &["-c", command])
        .finish()
        .fails("ValueError: no")
        .prints(said);

    let debugged = format!("echo c | {}", command.replacen(' ', " -m pdb ", 1));
    sandbox
        .command("sh", &["-c", &debugged])
        .finish()
        .prints(said)
        .prints("post mortem");
    sandbox.assert_clean();
}

#[test]
fn its_scratch_output_goes_when_the_name_succeeds() {
    let sandbox = Sandbox::new();
    sandbox.python_block(
        "f",
        "print('fitting')\nassert not rest\n(out / 'a').touch()",
    );
    sandbox.run("y=f(k=1)").fails("this repeats `y` by hand");
    assert_eq!(listing(&sandbox.path("store/.fgdb-failed")).len(), 2);
    sandbox.run("y=f()").ok();
    assert_eq!(listing(&sandbox.path("store/.fgdb-failed")), [""; 0]);
    sandbox
        .fgdb(&["show", "y"])
        .ok()
        .prints("\nprinted      fitting");
}
