//! Lines with indices, and the families that they make.

use std::fs;

use serde_json::json;

use crate::support::sandbox::{Finish, Sandbox, column, list, text};

pub(crate) const STUDY: &str = "\
x[n,seed] = f0(n=[2, 3], seed=[41..43])
s[n,seed] = total(x[n,seed])
m[n] = merge(s[n,*])
all = merge(m[*])
one = total(x[3,42])";

/// `total` adds up its input, and fails if the variable REFUSE has that sum. `merge` lists the
/// labels and the last line of each member.
pub(crate) fn study() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.python_block(
        "total",
        r"
        total = sum(map(int, (inputs[0] / 'data.csv').read_text().split()[1:]))
        assert os.environ.get('REFUSE') != str(total), 'refused'
        (out / 'data.csv').write_bytes(b'sum\n%d\n' % total)",
    );
    sandbox.python_block(
        "merge",
        r"
        import csv
        assert len(inputs) == 1 and os.listdir(inputs[0]) == ['index.csv']
        with open(inputs[0] / 'index.csv', encoding='utf-8', newline='') as index:
            header, *rows = csv.reader(index)
        lines = ['|'.join(header)]
        for *labels, path in rows:
            last = (inputs[0] / path / 'data.csv').read_text('utf-8').splitlines()[-1]
            lines.append('|'.join([*labels, last]))
        (out / 'data.csv').write_bytes('\n'.join(lines).encode() + b'\n')",
    );
    sandbox
}

/// f0 starts with 135, 408 and 452 for this seed.
pub(crate) const SUM_OF_3_42: &str = "995";

fn ran(sandbox: &Sandbox, operations: &str) -> Vec<String> {
    let mut runs = sandbox.json(&["run", "--reuse", "-e", operations]);
    runs.retain(|run| run["status"] == "ok");
    column(&runs, "name")
}

#[test]
fn a_study_makes_every_combination_and_a_merge_gets_its_labels() {
    let sandbox = study();
    let runs = sandbox.runs(STUDY);
    let names = column(&runs, "name");
    assert_eq!(
        names[..6],
        [
            "x[2,41]", "x[2,42]", "x[2,43]", "x[3,41]", "x[3,42]", "x[3,43]"
        ]
    );
    assert_eq!(names[11..], ["s[3,43]", "m[2]", "m[3]", "all", "one"]);
    assert_eq!(runs[4]["params"], json!({"n": "3", "seed": "42"}));
    assert_eq!(runs[10]["labels"], json!({"n": "3", "seed": "42"}));
    assert_eq!(runs[10]["family"], "s");
    assert_eq!(runs[14].get("family"), None);

    assert_eq!(sandbox.cat("x[3,42]"), "data\n135\n408\n452\n");
    assert_eq!(sandbox.cat("ｘ［３， '42'］"), sandbox.cat("x[3,42]"));
    assert_eq!(sandbox.cat("one"), format!("sum\n{SUM_OF_3_42}\n"));
    let merged = sandbox.cat("m[3]");
    let rows: Vec<_> = merged.lines().collect();
    assert_eq!(rows.len(), 4);
    assert_eq!(rows[0], "n|seed|path");
    assert_eq!(rows[2], format!("3|42|{SUM_OF_3_42}"));

    assert_eq!(list(&runs[13], "inputs"), &column(&runs[9..12], "code")[..]);
    assert_eq!(sandbox.json(&["log", "all"]).len(), 15);
    assert_eq!(
        column(&sandbox.json(&["replay", "all"]), "outcome"),
        ["identical"; 15]
    );
    sandbox.assert_clean();
}

#[test]
fn a_label_stays_text_in_a_name_and_in_the_index() {
    let sandbox = study();
    sandbox.python_block("echo", "(out / 'data.csv').write_bytes(rest[0].encode())");
    let labels = r#"'a,b', 'say "hi"', 日本語, "*", "=1+1", "x]", 10³, "1..2", """#;
    sandbox
        .run(&format!("e[text]=echo(text=[{labels}])\nm=merge(e[*])"))
        .ok();
    let mut expected = "text|path\n".to_owned();
    for label in [
        "a,b",
        "say \"hi\"",
        "日本語",
        "*",
        "=1+1",
        "x]",
        "10³",
        "1..2",
        "",
    ] {
        expected += &format!("{label}|--text={label}\n");
    }
    assert_eq!(sandbox.cat("m"), expected);
    for block in &sandbox.json(&["list"])[3..] {
        assert_eq!(
            sandbox.cat(text(block, "name")),
            sandbox.cat(text(block, "code"))
        );
    }
    sandbox.run("again=merge(e[*])").ok();
    assert_eq!(sandbox.cat("again"), expected);
}

#[test]
fn a_native_block_refuses_one_member_of_a_sweep_before_anything_runs() {
    let sandbox = study();
    let before = sandbox.names();
    sandbox
        .run("x=f0()\ny[min]=f0(min=[1, 2000], max=5)")
        .fails("error: -e:2:8: `y[2000]`: parameter `min` is 2000, which is above `max`, 5\n");
    assert_eq!(sandbox.names(), before);
}

#[test]
fn widening_a_list_runs_only_the_new_members_and_what_merges_them() {
    let sandbox = study();
    sandbox.run(STUDY).ok();
    assert_eq!(ran(&sandbox, STUDY), [""; 0]);
    let wider = STUDY.replace("n=[2, 3]", "n=[1, 2, 3]");
    assert_eq!(
        ran(&sandbox, &wider),
        [
            "x[1,41]", "x[1,42]", "x[1,43]", "s[1,41]", "s[1,42]", "s[1,43]", "m[1]", "all"
        ]
    );
    assert_eq!(sandbox.cat("all").lines().count(), 4);
}

#[test]
fn labels_count_for_reuse_and_a_reused_member_has_its_own() {
    let sandbox = study();
    let constant = |seeds: &str| {
        format!(
            "x[seed]=f0(n=1, min=7, max=7, seed={seeds})\ns[seed]=total(x[seed])\nm=merge(s[*])"
        )
    };
    assert_eq!(
        ran(&sandbox, &constant("[1, 2]")),
        ["x[1]", "x[2]", "s[1]", "s[2]", "m"]
    );
    assert_eq!(sandbox.cat("m"), "seed|path\n1|7\n2|7\n");
    assert_eq!(ran(&sandbox, &constant("[2, 1]")), ["m"]);
    assert_eq!(sandbox.cat("m"), "seed|path\n2|7\n1|7\n");
    sandbox
        .fgdb(&["run", "--reuse", "-e", &constant("[3, 1]")])
        .prints("m=merge(s[*])  (ran: the input `s[*]` changed)");
}

#[test]
fn a_family_is_its_latest_definition_also_in_a_later_command() {
    let sandbox = study();
    sandbox.run("x[n]=f0(n=[1..4], seed=42)").ok();
    assert_eq!(ran(&sandbox, "x[n]=f0(n=[2, 1], seed=42)"), [""; 0]);
    sandbox.run("m=merge(x[*])").ok();
    assert_eq!(sandbox.cat("m"), "n|path\n2|408\n1|135\n");

    sandbox
        .run("y=total(x[4])")
        .fails("`4` is no index of the result, and no value of `n`");
    sandbox
        .fgdb(&["cat", "x[4]"])
        .fails("the latest run of `x[n]` made no member `x[4]`");
    sandbox
        .fgdb(&["cat", "x"])
        .fails("`x[n]` is a family")
        .says("such as `x[2]`");
    let blocks = sandbox.json(&["list"]);
    let fourth = blocks.iter().find(|block| block["name"] == "x[4]").unwrap();
    assert_eq!(fourth["names"], json!([]));

    sandbox.run("x=f0()").ok();
    sandbox
        .run("y=total(x)")
        .ok()
        .says("is the stored block of that name, and not the family");
}

#[test]
fn a_star_over_a_missing_member_does_not_run_and_takes_no_older_version() {
    let sandbox = study();
    sandbox.run(STUDY).ok();
    let mut command = sandbox.fgdb_command(&["run", "-e", STUDY]);
    command
        .env("REFUSE", SUM_OF_3_42)
        .finish()
        .fails("`s[3,42]=total(x[3,42])` failed");

    sandbox
        .run("m[n]=merge(s[n,*])")
        .fails("-e:1:12: the latest run of `s[n,seed]` did not make s[3,42], s[3,43]");
    sandbox
        .run("y=total(s[3,42])")
        .fails("did not make s[3,42]");
    sandbox.run("whole=merge(s[2,*])\ny=total(s[3,41])").ok();

    // Here the last value was never reached, so the index has not heard of it.
    let mut command = sandbox.fgdb_command(&["run", "-e", "t[seed]=total(x[3,seed])"]);
    command.env("REFUSE", SUM_OF_3_42).finish().fails("refused");
    sandbox
        .run("u[seed]=total(t[seed])")
        .fails("did not make t[42], and 1 more");
    sandbox.run("y=total(t[41])").ok();
}

#[test]
fn a_family_is_one_line_unless_more_is_asked_for() {
    let sandbox = study();
    let lines = |args: &[&str]| sandbox.fgdb(args).ok().out.lines().count();
    assert_eq!(
        sandbox.fgdb(&["run", "--dry-run", "-e", STUDY]).ok().out,
        "line 1: x[n,seed]=f0(n=[2, 3], seed=[41..43])  (6 steps)\n\
         line 2: s[n,seed]=total(x[n,seed])  (6 steps)\n\
         line 3: m[n]=merge(s[n,*])  (2 steps)\n\
         line 4: all=merge(m[*])\n\
         line 5: one=total(x[3,42])\n"
    );
    assert_eq!(lines(&["--json", "run", "--dry-run", "-e", STUDY]), 16);
    sandbox.run(STUDY).ok();
    for (command, folded, whole) in [("list", 8, 19), ("log", 5, 16)] {
        assert_eq!(lines(&[command]), folded);
        assert_eq!(lines(&[command, "--members"]), whole);
        assert_eq!(lines(&[command, "--json"]), whole);
    }
    sandbox.fgdb(&["list"]).prints("x[n,seed]  (6 members)\n");
    sandbox
        .fgdb(&["log"])
        .prints("s[n,seed]=total(x[n,seed])  (6 steps: 6 ok)\n");
    sandbox
        .fgdb(&["log", "m[2]"])
        .prints("m[2]=merge(s[2,*])\n")
        .prints("(3 of 6 steps)\n");
}

#[test]
fn the_folders_give_the_families_again() {
    let sandbox = study();
    sandbox.run(&STUDY.replace("41..43", "40..44")).ok();
    sandbox.run(STUDY).ok();
    let state = || (sandbox.json(&["list"]), sandbox.json(&["log", "all"]));
    let before = state();
    fs::remove_file(sandbox.path("store/fgdb.sqlite")).unwrap();
    assert_eq!(state(), before);
    sandbox.fgdb(&["replay", "all"]).ok();
    assert_eq!(ran(&sandbox, "again=merge(s[3,*])"), [""; 0]);
}

#[test]
fn show_gives_members_in_sweep_order_under_their_own_names() {
    let sandbox = Sandbox::new();
    sandbox.run("old=f0(n=2, seed=7)").ok();
    let line = "x[n,seed]=f0(n=[10, 2], seed=[9, 7])";
    sandbox.fgdb(&["run", "--reuse", "-e", line]).ok();
    let all = sandbox.json(&["show", "x[*]"]);
    assert_eq!(
        column(&all, "name"),
        ["x[10,9]", "x[10,7]", "x[2,9]", "x[2,7]"]
    );
    assert_eq!(
        all[3]["labels"],
        serde_json::json!({ "n": "2", "seed": "7" })
    );
    assert_eq!(all[3]["run"]["name"], "old");
    assert_eq!(
        column(&sandbox.json(&["show", "x[*,9]"]), "name"),
        ["x[10,9]", "x[2,9]"]
    );
}
