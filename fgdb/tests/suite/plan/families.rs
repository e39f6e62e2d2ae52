//! A `*` means the same members in every command, and none that is missing goes unnoticed.

use serde_json::json;

use crate::plan::sweeps::{SUM_OF_3_42, study};
use crate::support::sandbox::{Finish, Sandbox, column, text};

const SUMS: &str = "\
x[n,seed] = f0(n=[2, 3, 4], seed=[41, 42])
s[n,seed] = total(x[n,seed])";

/// `s[3,42]` has failed, so the sweep of `s` never reached `n=4`.
fn with_stopped_sweep() -> Sandbox {
    let sandbox = study();
    let mut command = sandbox.fgdb_command(&["run", "-e", SUMS]);
    command.env("REFUSE", SUM_OF_3_42).finish().fails("refused");
    sandbox
}

#[test]
fn a_lone_star_means_all_members_everywhere() {
    let sandbox = study();
    sandbox.run("x[n,seed]=f0(n=[1, 2], seed=[42])").ok();
    let members = ["x[1,42]", "x[2,42]"];
    assert_eq!(column(&sandbox.json(&["show", "x[*]"]), "name"), members);

    let exported = sandbox.json(&["export", "x[*]", "-o", "x.zip"]);
    assert_eq!(column(&exported[1..3], "name"), members);

    let lines = "stored=merge(x[*])\nz[n,seed]=f0(n=[1, 2], seed=[42])\nplanned=merge(z[*])";
    sandbox.run(lines).ok();
    for merged in ["stored", "planned"] {
        assert_eq!(sandbox.cat(merged), "n|seed|path\n1|42|135\n2|42|408\n");
    }
    sandbox.fgdb(&["status"]).prints("up to date");
    sandbox.fgdb(&["drop", "x[*]"]).prints("in 2 blocks");

    for command in ["show", "drop"] {
        let ended = sandbox.fgdb(&[command, "x[*,*,*]"]);
        ended.fails("does not fit the indices of `x[n,seed]`");
    }
}

#[test]
fn no_part_of_an_incomplete_family_is_handed_out_as_the_whole() {
    let sandbox = with_stopped_sweep();
    for (reference, lacking) in [
        ("s[*]", "s[3,42], and 2 more"),
        ("s[*,41]", "1 of its 6 members"),
        ("s[4,*]", "s[4,41], s[4,42]"),
    ] {
        let cause = format!("the latest run of `s[n,seed]` did not make {lacking}\n");
        sandbox.run(&format!("m=merge({reference})")).fails(&cause);
        let exported = sandbox.fgdb(&["export", reference, "-o", "s.zip"]);
        exported.fails(&cause);
    }
    sandbox
        .run("m=merge(s[2,*])\nt[seed]=total(s[2,seed])")
        .ok();
    sandbox.fgdb(&["export", "s[2,*]", "-o", "s.zip"]).ok();
}

#[test]
fn show_and_status_say_what_is_missing_until_it_is_made() {
    let sandbox = with_stopped_sweep();
    let shown = sandbox.fgdb(&["show", "s[*]"]).ok().says("`--reuse`");
    shown.prints("missing      s[3,42]\n             and 2 more\n");
    let lines = sandbox.json(&["show", "s[*]"]);
    assert_eq!(
        column(&lines, "name"),
        ["s[2,41]", "s[2,42]", "s[3,41]", "s[*,*]"]
    );
    assert_eq!(lines[3]["missing"], json!(["s[3,42]"]));
    assert_eq!(lines[3]["missing_count"], 3);
    assert_eq!(sandbox.json(&["status"]), lines[3..]);
    let status = sandbox.fgdb(&["status"]).ok();
    assert_eq!(
        status.out,
        format!("family    s[*,*]: {}\n", text(&lines[3], "reason"))
    );

    sandbox.fgdb(&["run", "--reuse", "-e", SUMS]).ok();
    assert_eq!(sandbox.json(&["show", "s[*]"]).len(), 6);
    sandbox.fgdb(&["status"]).prints("up to date");
}

#[test]
fn a_drop_takes_what_there_is_and_status_then_leaves_the_family_alone() {
    let sandbox = with_stopped_sweep();
    sandbox.fgdb(&["drop", "s[*]"]).prints("in 3 blocks");
    sandbox.fgdb(&["status"]).prints("up to date");
}

#[test]
fn families_from_two_imports_of_one_archive_are_kept_apart() {
    let sandbox = study();
    sandbox.run("x[n]=f0(n=[1, 2], seed=42)").ok();
    sandbox.fgdb(&["export", "x[*]", "-o", "x.zip"]).ok();
    for prefix in ["a.", "b."] {
        sandbox.fgdb(&["import", "x.zip", "--prefix", prefix]).ok();
    }
    for family in ["x", "a.x", "b.x"] {
        let shown = sandbox.json(&["show", &format!("{family}[*]")]);
        let members = [1, 2].map(|n| format!("{family}[{n}]"));
        assert_eq!(column(&shown, "name"), members);
    }
}
