//! The study file governs its results, also before it is run again.

use std::fs;

use crate::support::sandbox::{Sandbox, copy_tree, snapshot, text};

const STUDY: &str = r#"function copy = "copy.py"
data one = "one.csv"
data raw[day] = "raw/{day}.csv"
seed 1
x[n] = f0(n=[2, 3])
a = copy(one)
b = copy(a)
d[day] = copy(raw[day])
all = copy(d[*])
y = f0(n=2)
y = copy(y)
"#;

fn study() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_script("copy.py", "(out / 'data.csv').write_text('data\\n1\\n')");
    for file in ["one.csv", "two.csv", "raw/1.csv", "raw/2.csv"] {
        sandbox.write(file, format!("data\n{file}\n"));
    }
    sandbox.write("study.txt", STUDY);
    sandbox.computed(&["-i", "study.txt"]);
    sandbox
}

/// The names that `status` lists, sorted.
fn listed(sandbox: &Sandbox) -> String {
    let lines = sandbox.json(&["status"]);
    let mut names: Vec<_> = lines.iter().map(|line| text(line, "name")).collect();
    names.sort();
    names.join(" ")
}

#[test]
fn status_names_just_what_an_edit_changes_and_writes_nothing() {
    let sandbox = study();
    sandbox.write_script("other.py", "(out / 'data.csv').write_text('2')");
    let before = snapshot(&sandbox.path("store"));
    for (old, new, expected) in [
        ("a = copy(one)", "a=copy( one )  # the same", ""),
        (
            "seed 1",
            "seed 1\nfunction new = \"other.py\"\nz = new(one)",
            "",
        ),
        ("a = copy(one)", "a = copy(one, k=1)", "a b"),
        ("b = copy(a)", "b = copy(one)", "b"),
        ("b = copy(a)", "", "b"),
        ("\"one.csv\"", "\"two.csv\"", "a b one"),
        ("data one = \"one.csv\"", "", "a b one"),
        (
            "function copy = \"copy.py\"",
            "",
            "a all b copy d[1] d[2] y",
        ),
        ("copy.py", "other.py", "a all b copy d[1] d[2] y"),
        ("seed 1", "seed 2", "x[2] x[3] y"),
        ("y = f0(n=2)", "y = f0(n=3)", "y"),
        ("[2, 3]", "[2]", "x[3]"),
        ("[2, 3]", "[2, 3, 4]", "x[*]"),
    ] {
        sandbox.write("study.txt", STUDY.replace(old, new));
        assert_eq!(listed(&sandbox), expected, "{old} -> {new}");
    }
    assert!(snapshot(&sandbox.path("store")) == before);
}

#[test]
fn a_line_that_reads_a_name_before_it_is_used_again_follows_the_earlier_line() {
    let sandbox = study();
    let lines = STUDY.replace("y = copy(y)", "z = copy(y)\ny = copy(y)");
    sandbox.write("study.txt", &lines);
    sandbox.computed(&["-i", "study.txt"]);
    assert_eq!(listed(&sandbox), "");
    sandbox.write("study.txt", lines.replace("f0(n=2)", "f0(n=3)"));
    assert_eq!(listed(&sandbox), "y z");
}

#[test]
fn each_command_that_gives_a_result_out_warns_until_the_study_is_run() {
    let sandbox = study();
    sandbox.write("study.txt", STUDY.replace("copy(one)", "copy(one, k=1)"));
    for args in [
        &["cat", "b"][..],
        &["get", "b", "-o", "b"],
        &["export", "b", "-o", "b.zip"],
    ] {
        sandbox.fgdb(args).ok().says("`b` is out of date");
    }
    sandbox.write("raw/3.csv", "data\n3\n");
    assert_eq!(listed(&sandbox), "a all b d[*] raw[*]");
    sandbox
        .fgdb(&["cat", "d[*]"])
        .says("study.txt now has d[3] too");
    assert_eq!(sandbox.fgdb(&["cat", "d[1]"]).err, "");
    sandbox.computed(&["-i", "study.txt"]);
    assert_eq!(listed(&sandbox), "");
}

#[test]
fn a_removed_line_is_named_until_its_block_is_added_or_made_without_the_file() {
    let sandbox = study();
    let kept = STUDY
        .lines()
        .filter(|line| !line.contains("copy.py") && !line.contains("one.csv"));
    sandbox.write(
        "study.txt",
        Vec::from_iter(kept).join("\n").replace("b = copy(a)", ""),
    );
    let run = sandbox.fgdb(&["run", "-i", "study.txt", "--reuse"]).ok();
    let run = run.says("`copy`, so it is the stored block of a line that was removed");
    run.says("`one`, so it is the stored block of a line that was removed");
    sandbox.fgdb(&["add-block", "-f", "copy.py"]).ok();
    sandbox.fgdb(&["add-block", "-d", "one.csv"]).ok();
    assert_eq!(listed(&sandbox), "b");
    sandbox.computed(&["-e", "b = copy(a)"]);
    assert_eq!(listed(&sandbox), "");
}

#[test]
fn a_file_with_a_mistake_vouches_for_nothing_and_one_that_is_gone_says_nothing() {
    let sandbox = study();
    sandbox.write("study.txt", format!("{STUDY}z = copy("));
    sandbox
        .fgdb(&["cat", "a"])
        .ok()
        .says("its study file cannot be run");
    fs::remove_file(sandbox.path("study.txt")).unwrap();
    assert_eq!(listed(&sandbox), "");
}

#[test]
fn a_copy_of_the_project_follows_its_own_file() {
    let (first, copy) = (study(), Sandbox::new());
    copy_tree(&first.path(""), &copy.path(""));
    first.write("study.txt", STUDY.replace("b = copy(a)", ""));
    assert_eq!([listed(&first), listed(&copy)], ["b", ""]);
}

#[test]
fn plain_lines_govern_only_if_they_are_run_with_reuse() {
    for (flags, expected) in [(&[][..], ""), (&["--reuse"], "x")] {
        let sandbox = Sandbox::new();
        for line in ["x=f0(seed=1)", "z=f0(seed=2)"] {
            sandbox.write("operation.txt", line);
            sandbox
                .fgdb(&[&["run", "-i", "operation.txt"], flags].concat())
                .ok();
        }
        assert_eq!(listed(&sandbox), expected);
    }
}
