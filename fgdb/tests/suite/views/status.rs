//! Results that are out of date, and sources that have changed.

use std::fs;

use crate::plan::sweeps::{STUDY, study};
use crate::support::sandbox::{Sandbox, snapshot, text};

fn status(sandbox: &Sandbox) -> Vec<String> {
    let outdated = sandbox.json(&["status"]);
    let line = |one| format!("{}: {}", text(one, "name"), text(one, "reason"));
    outdated.iter().map(line).collect()
}

fn edit(sandbox: &Sandbox, file: &str) {
    sandbox.write(file, sandbox.read(file) + "\n");
}

#[test]
fn a_newer_input_or_function_outdates_all_that_is_made_from_it() {
    let sandbox = Sandbox::with_double();
    let file = "y=double(x)\nz=double(y)";
    let runs = sandbox.runs(&format!("x=f0(seed=1)\n{file}"));
    sandbox
        .run(&format!("pinned=double({})", text(&runs[0], "code")))
        .ok();
    sandbox.run("x=f0(seed=1)").ok();
    assert_eq!(status(&sandbox), [""; 0]);
    sandbox.fgdb(&["status"]).ok().prints("up to date");

    sandbox.run("x=f0(seed=2)").ok();
    assert_eq!(
        status(&sandbox),
        [
            "y: its input `x` has a newer version",
            "z: its input `y` is out of date"
        ]
    );
    sandbox.run(file).ok();
    edit(&sandbox, "double/func.py");
    sandbox.fgdb(&["add-block", "-f", "double"]).ok();
    let reason = "its function `double` has a newer version";
    assert_eq!(
        status(&sandbox),
        ["pinned", "y", "z"].map(|name| format!("{name}: {reason}"))
    );
}

#[test]
fn a_name_that_is_made_from_itself_or_was_reused_is_judged_by_its_own_line() {
    let sandbox = Sandbox::with_double();
    sandbox
        .run("x=f0(seed=1)\ny=double(x)\nz=double(y)\ny=double(z)\ny=double(y)")
        .ok();
    sandbox
        .fgdb(&["run", "--reuse", "-e", "a=f0(seed=1)\nb=double(a)"])
        .ok();
    assert_eq!(status(&sandbox), [""; 0]);
    sandbox.run("x=f0(seed=2)").ok();
    assert_eq!(
        status(&sandbox),
        [
            "z: its input `y` is out of date",
            "y: its input `y` is out of date"
        ]
    );
}

#[test]
fn a_family_that_is_defined_anew_outdates_what_merges_it() {
    let sandbox = study();
    sandbox.run(STUDY).ok();
    assert_eq!(status(&sandbox), [""; 0]);
    sandbox.run("s[n,seed]=f0(n=[2, 3], seed=[1])").ok();
    assert_eq!(
        status(&sandbox)[0],
        "m[2]: its input `s[2,*]` has other members now"
    );
    let printed = sandbox
        .fgdb(&["status"])
        .prints("2 times its input `s[...]` has other members");
    assert_eq!(printed.out.lines().count(), 2);
}

#[test]
fn a_changed_source_is_named_with_the_results_that_were_made_from_it() {
    let sandbox = Sandbox::with_double();
    sandbox.write("secret place/m.csv", "data\n1\n");
    sandbox
        .fgdb(&["add-block", "-d", "secret place/m.csv"])
        .ok();
    sandbox.write("double/.DS_Store", "litter");
    sandbox.write("double/func.py", sandbox.read("double/func.py"));
    assert_eq!(sandbox.run("y=double(m)").ok().err, "");
    assert_eq!(status(&sandbox), [""; 0]);

    sandbox.write("secret place/m.csv", "data\n2\n");
    sandbox.write("double/helper.py", "");
    let reason = "its source has changed since it was added";
    assert_eq!(
        status(&sandbox),
        [
            format!("double: {reason}"),
            format!("m: {reason}"),
            "y: the source of its function `double` has changed".into()
        ]
    );
    sandbox.fgdb(&["status"]).prints("m.csv)\n");

    sandbox.fgdb(&["graph", "-o", "store/page.html"]).ok();
    for (path, file) in snapshot(&sandbox.path("store")) {
        let has_path = String::from_utf8_lossy(&file.bytes).contains("secret place");
        assert!(!has_path || path.ends_with("fgdb.sqlite") || path.starts_with("fgdb.journal"));
    }
    fs::remove_dir_all(sandbox.path("secret place")).unwrap();
    assert!(!status(&sandbox).iter().any(|line| line.starts_with("m:")));
}
