//! Study files: `function`, `data` and `seed` lines.

use std::fs;

use serde_json::json;

use crate::support::build::repo;
use crate::support::sandbox::{Ended, Finish, Sandbox, arg, column, listing, snapshot, text};

const STUDY: &str = r#"# The whole study.
function total = "src/total.py"
data measured = "data/measured.csv"
data raw[day] = "raw\{day}.csv"
seed 42

x[n, rep=1..2] = f0(n=[1e1, 2e1])
s[n, rep] = total(x[n, rep])
d[day] = total(raw[day])
m = total(measured)  # in mm
"#;
const TOTAL: &str = r"
    values = (inputs[0] / 'data.csv').read_text().split()[1:]
    (out / 'data.csv').write_bytes(b'sum\n%d\n' % sum(map(int, values)))";
const RUN: [&str; 2] = ["-i", "lab/study.txt"];

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("lab/study.txt", STUDY);
    sandbox.write_script("lab/src/total.py", TOTAL);
    sandbox.write("lab/data/measured.csv", "mm\n1\n2\n");
    sandbox.write("lab/raw/10.csv", "v\n10\n");
    sandbox.write("lab/raw/2.csv", "v\n2\n");
    sandbox
}

fn with_no_store_named(sandbox: &Sandbox, folder: &str, args: &[&str]) -> Ended {
    let mut fgdb = sandbox.fgdb_command(args);
    fgdb.env_remove("FGDB_STORE")
        .current_dir(sandbox.path(folder))
        .finish()
}

fn seeds(sandbox: &Sandbox, lines: &str) -> Vec<String> {
    let steps = sandbox.json(&["run", "--dry-run", "-e", lines]);
    steps
        .iter()
        .map(|step| text(&step["params"], "seed").into())
        .collect()
}

#[test]
fn after_each_edit_the_same_command_computes_just_what_has_changed() {
    let sandbox = project();
    assert_eq!(sandbox.computed(&RUN).len(), 11);
    assert_eq!(sandbox.cat("d[*]"), "day,sum\n2,2\n10,10\n");
    let before = snapshot(&sandbox.path("store/fgdb.journal"));
    sandbox.write("lab/study.txt", format!("{STUDY}# a remark"));
    assert_eq!(sandbox.computed(&RUN), [""; 0]);
    assert!(snapshot(&sandbox.path("store/fgdb.journal")) == before);

    sandbox.write("lab/data/measured.csv", "mm\n1\n3\n");
    sandbox.write("lab/raw/3.csv", "v\n3\n");
    fs::remove_file(sandbox.path("lab/raw/10.csv")).unwrap();
    assert_eq!(sandbox.computed(&RUN), ["d[3]", "m"]);
    assert_eq!(sandbox.cat("m"), "sum\n4\n");
    assert_eq!(sandbox.cat("raw[*]"), "day,v\n2,2\n3,3\n");

    sandbox.write("lab/study.txt", STUDY.replace("[1e1, 2e1]", "[20, 5, 10]"));
    assert_eq!(
        sandbox.computed(&RUN),
        ["x[5,1]", "x[5,2]", "s[5,1]", "s[5,2]"]
    );
    sandbox.write_script("lab/src/total.py", &TOTAL.replace("sum(", "max("));
    assert_eq!(sandbox.computed(&RUN).len(), 9);
    sandbox.fgdb(&["status"]).prints("up to date");
    sandbox.assert_clean();

    let fresh = project();
    fresh.write_script("lab/src/total.py", &TOTAL.replace("sum(", "max("));
    fresh.computed(&RUN);
    assert_eq!(fresh.cat("s[2e1,*]"), sandbox.cat("s[20,*]"));
    assert_eq!(fresh.cat("s[1e1,2]"), sandbox.cat("s[10,2]"));
}

#[test]
fn a_study_makes_its_store_beside_itself_and_finds_it_again() {
    let sandbox = project();
    let run = ["run", "--reuse", "-i", "lab/study.txt"];
    with_no_store_named(&sandbox, "", &[&run[..], &["--dry-run"]].concat()).ok();
    assert!(!sandbox.path("lab/.fgdb").exists());
    with_no_store_named(&sandbox, "", &run).ok();
    assert_eq!(listing(&sandbox.path("")), ["lab"]);
    with_no_store_named(&sandbox, "", &run)
        .ok()
        .prints("11 steps");
    with_no_store_named(&sandbox, "lab/src", &["cat", "m"])
        .ok()
        .prints("sum\n3\n");
    with_no_store_named(&sandbox, "", &["run", "-e", "y=f0()"]).fails("fgdb init");
}

#[test]
fn with_e_a_path_starts_from_the_current_folder() {
    let sandbox = project();
    sandbox
        .run("data m = 'lab/data/measured.csv'\nfunction g = 'builtin:f0'\ny=g()")
        .ok();
    assert_eq!(sandbox.cat("m"), "mm\n1\n2\n");
    sandbox
        .run("data = f0()\nseed[n] = f0(n=[1])\nfunction=f0()")
        .ok();
}

#[test]
fn a_mistake_has_its_line_and_column_and_nothing_is_added() {
    let sandbox = project();
    sandbox.write("lab/empty/.DS_Store", "");
    for (line, error) in [
        (
            r#"data z[i] = "none/{i}.csv""#,
            "11:13: no file matches `none/{i}.csv`",
        ),
        (
            r#"data z[i] = "raw/2.csv""#,
            "11:13: the pattern has no `{i}`",
        ),
        (r#"data z = "none.csv""#, "11:10: cannot add"),
        (r#"data z = ".." "#, "11:10: cannot add"),
        (r#"function z = "data""#, "11:14: cannot add"),
        (
            r#"function z[i] = "f.py""#,
            "11:12: a function has no indices",
        ),
        (
            r#"data measured = "raw""#,
            "11:6: line 3 has the data `measured` already",
        ),
        (r#"data z "raw""#, "11:8: expected `=`"),
        (
            "measured = total(m)",
            "11:1: line 3 has the data `measured` already",
        ),
        (
            "z = total(w)\nw = f0()",
            "11:11: `w` is not made before line 12",
        ),
        (r#"data z = "empty""#, "11:10: cannot add"),
        ("seed 7", "11:6: line 5 has given the seed already"),
        ("seed -1", "11:6: `-1` is not an integer from 0"),
        (
            "z[n=1..3] = f0()",
            "11:3: `f0` would not see these values of `n`",
        ),
        ("z[n] = f0(n=[1e-1])", "11:14: "),
        ("z = total(raw)", "11:11: `raw[day]` is a family"),
        ("z = total(raw[5])", "11:15: `5` is no index of the result"),
    ] {
        sandbox.write("lab/study.txt", format!("{STUDY}{line}"));
        sandbox
            .fgdb(&["run", "-i", "lab/study.txt"])
            .fails(&format!("study.txt:{error}"));
        assert_eq!(sandbox.names(), [""; 0]);
    }
    sandbox.assert_clean();
}

#[test]
fn a_seed_is_the_one_that_the_manuals_formula_gives() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "small/block.json",
        r#"{"parameters": [{"name": "seed", "type": "integer", "min": 1, "max": 5000}]}"#,
    );
    sandbox.python_block("small", "pass");
    let manual = fs::read_to_string(repo("docs/fgdb/studies.md")).unwrap();
    let (_, rest) = manual.rsplit_once("```python").unwrap();
    let (formula, _) = rest.split_once("```").unwrap();
    let calls = "
print(seed_of(7, 'y', {}, 0, 2**53))
for k in ['0.5', 'a']:
    for rep in ['1', '2']:
        print(seed_of(7, 'z', {'k': k, 'rep': rep}, 1, 5000))";
    let expected = sandbox
        .python(&format!("{}{calls}", formula.trim()), &[])
        .ok()
        .out;
    let lines = "y=f0()\nz[k=[0.5, a], rep=1..2]=small()\nseed 7";
    assert_eq!(seeds(&sandbox, lines), Vec::from_iter(expected.lines()));
    assert_eq!(seeds(&sandbox, "seed 7\ny=f0(seed=3)"), ["3"]);
    sandbox
        .run("seed 7\nz[rep=1..5001]=small()")
        .fails("would get the same seed");
}

#[test]
fn replicates_are_no_parameter_and_ranges_are_decimal() {
    let sandbox = Sandbox::new();
    sandbox.python_block(
        "echo",
        r"(out / 'data.csv').write_bytes(f'got\n{rest[-1]}\n'.encode())",
    );
    let steps = sandbox.runs("y[k, rep=7]=echo(k=[0.1..0.35 by 0.1, 1e3])");
    assert_eq!(steps[0]["params"], json!({ "k": "0.1" }));
    assert_eq!(
        column(&steps, "name"),
        ["y[0.1,7]", "y[0.2,7]", "y[0.3,7]", "y[1e3,7]"]
    );
    sandbox
        .run("x[rep=1..2]=f0(seed=1)")
        .ok()
        .says("gets the same seed");
}

#[test]
fn show_prints_the_text_and_an_archive_has_only_the_lines_that_it_needs() {
    let (sandbox, theirs) = (project(), Sandbox::new());
    sandbox.computed(&RUN);
    fs::remove_file(sandbox.path("store/fgdb.sqlite")).unwrap();
    assert_eq!(sandbox.json(&["show", "m"])[0]["study"], STUDY);
    sandbox
        .fgdb(&["show", "m"])
        .prints("study        # The whole study.\n");

    let archive = theirs.path("sent.zip");
    sandbox.fgdb(&["export", "d[2]", "-o", arg(&archive)]).ok();
    theirs.fgdb(&["import", "sent.zip"]).ok();
    let kept: Vec<_> = [1, 3, 4, 8]
        .map(|line| STUDY.lines().nth(line).unwrap())
        .into();
    assert_eq!(
        theirs.json(&["show", "d[2]"])[0]["study"],
        kept.join("\n") + "\n"
    );
    let search = "import sys, zipfile
archive = zipfile.ZipFile(sys.argv[1])
print([name for name in archive.namelist() if b'measured' in archive.read(name)])";
    theirs.python(search, &["sent.zip"]).ok().prints("[]");
    theirs.fgdb(&["replay", "d[2]"]).ok();
}

#[test]
fn a_line_that_replaces_a_family_says_so_first_and_how_to_get_it_back() {
    let sandbox = Sandbox::new();
    let whole = "x[n,seed]=f0(n=[1, 2], seed=[1..3])";
    assert_eq!(sandbox.run(whole).ok().err, "");
    assert_eq!(sandbox.run(whole).ok().err, "");
    let point = "x[n,seed]=f0(n=[2], seed=[3])";
    sandbox
        .fgdb(&["run", "--dry-run", "-e", point])
        .ok()
        .says("replaces the family `x[n,seed]` of 6 members");
    sandbox
        .run(point)
        .ok()
        .says(&format!("`{whole}` with `--reuse` gives them back"));
    assert_eq!(sandbox.computed(&["-e", whole]), [""; 0]);
}
