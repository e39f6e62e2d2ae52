//! A drop takes no result that has another name, be that known here or given in another copy.

use std::fs;

use crate::support::answers::{
    answers, assert_same_with_index, constant, copy_of, copy_over, value_of,
};
use crate::support::sandbox::{Sandbox, column, file_of, list, text};

#[test]
fn a_name_that_is_not_the_last_goes_alone() {
    let sandbox = Sandbox::with_double();
    sandbox.computed(&["-e", &format!("{}\ny=double(old)", constant("old", 7))]);
    sandbox.computed(&["-e", &constant("new", 7)]);
    let head = text(&sandbox.json(&["show", "new"])[0], "code")[..8].to_owned();
    sandbox
        .fgdb(&["drop", "old", "--dry-run"])
        .prints("would drop only the name `old`");
    assert_eq!(value_of(&sandbox, "old"), 7);

    let advice = format!("is still `new`, and `fgdb drop {head}` erases its files");
    sandbox.fgdb(&["drop", "old"]).ok().prints(&advice);
    sandbox
        .fgdb(&["cat", "old"])
        .fails("no block is named `old`");
    assert_eq!(value_of(&sandbox, "new"), 7);
    sandbox
        .fgdb(&["status"])
        .prints("every named result is up to date");
    assert_same_with_index(&sandbox, None, &answers(&sandbox));

    assert_eq!(sandbox.computed(&["-e", &constant("old", 7)]), [""; 0]);
    sandbox.run(&constant("old", 8)).ok();
    sandbox.fgdb(&["drop", "old~1"]).ok().prints(&advice);
    assert_eq!(value_of(&sandbox, "new"), 7);
}

#[test]
fn its_code_or_all_its_names_erase_a_block() {
    for by_code in [true, false] {
        let sandbox = Sandbox::new();
        sandbox.computed(&["-e", &constant("old", 7)]);
        sandbox.computed(&["-e", &constant("new", 7)]);
        let block = sandbox.json(&["show", "new"]).remove(0);
        if by_code {
            sandbox.fgdb(&["drop", text(&block, "code")]).ok();
        } else {
            sandbox.fgdb(&["drop", "old", "new"]).ok();
        }
        assert!(!file_of(&block, "data.csv").exists());
    }
}

#[test]
fn a_family_that_was_renamed_loses_only_its_old_names() {
    let sandbox = Sandbox::new();
    sandbox.computed(&["-e", "old[n]=f0(n=[1, 2], seed=1)"]);
    sandbox.computed(&["-e", "new[n]=f0(n=[1, 2], seed=1)"]);
    let table = sandbox.cat("new[*]");
    sandbox.fgdb(&["drop", "old[1]"]).ok();
    sandbox.fgdb(&["cat", "old[*]"]).fails("old[1]");
    let dropped = sandbox.json(&["drop", "old[*]"]).remove(0);
    assert_eq!(list(&dropped, "blocks"), [""; 0]);
    assert_eq!(
        list(&list(&dropped, "spared")[0], "removed_names"),
        ["old[2]"]
    );
    sandbox
        .fgdb(&["cat", "old[*]"])
        .fails("no family is named `old`");
    sandbox
        .fgdb(&["status"])
        .prints("every named result is up to date");
    sandbox.fgdb(&["list"]).ok();
    assert_eq!(sandbox.cat("new[*]"), table);
}

/// One copy tidies away the first `x` and `y`, while the other names that `y`. Returns them in that
/// order.
fn tidied_and_named(tidies_first: bool) -> (Sandbox, Sandbox) {
    let tidier = Sandbox::with_double();
    let study = |value| format!("{}\ny=double(x)", constant("x", value));
    tidier.run(&study(1)).ok();
    tidier.run(&study(2)).ok();
    let namer = copy_of(&tidier);
    let tidy = || tidier.fgdb(&["drop", "--superseded"]).prints("in 2 blocks");
    if tidies_first {
        tidy();
    }
    let head = text(&namer.json(&["show", "x~1"])[0], "code").to_owned();
    assert_eq!(
        namer.computed(&["-e", &format!("final=double({head})")]),
        [""; 0]
    );
    if !tidies_first {
        tidy();
    }
    (tidier, namer)
}

#[test]
fn tidying_never_wins_over_a_name_that_it_did_not_know_of() {
    for tidies_first in [true, false] {
        let (tidier, namer) = tidied_and_named(tidies_first);
        copy_over(&tidier, &namer);
        assert_eq!(["final", "x~1"].map(|name| value_of(&namer, name)), [2, 1]);
        namer.fgdb(&["verify"]).ok();
        assert_same_with_index(&namer, None, &answers(&namer));
        namer.fgdb(&["drop", "--superseded"]).prints("in 0 blocks");

        namer.run(&constant("final", 3)).ok();
        namer.fgdb(&["drop", "--superseded"]).prints("in 2 blocks");
        namer.fgdb(&["verify"]).ok();
    }
}

#[test]
fn files_that_the_tidying_has_removed_are_reported_with_where_they_may_be_had() {
    let (tidier, namer) = tidied_and_named(true);
    copy_over(&tidier, &namer);
    let result = namer.json(&["show", "final"]).remove(0);
    fs::remove_file(file_of(&result, "data.csv")).unwrap();
    let advice = "git's history or the sync client's bin";
    namer
        .fgdb(&["status"])
        .prints("final: `drop --superseded` in another copy")
        .prints(advice);
    namer.fgdb(&["verify"]).fails(advice);
    namer.fgdb(&["cat", "final/data.csv"]).fails(advice);
    namer.fgdb(&["replay", "final", "--restore"]).ok();
    assert_eq!(column(&namer.json(&["status"]), "name"), [""; 0]);
    namer.fgdb(&["verify"]).ok();
}
