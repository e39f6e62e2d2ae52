//! Dropping blocks, and restoring them.

use std::fs;

use serde_json::Value;

use crate::execute::parallel::meeting;
use crate::support::answers::INDEX;
use crate::support::build::fixture;
use crate::support::sandbox::{
    Finish, SEED_42, Sandbox, column, copy_tree, ended, file_of, kept_in, list, listing, snapshot,
    tamper, text, wait_until,
};

const SECRET: &str = "a very private remark";

/// `people` is added, `copied` has and prints its bytes, and `count` has neither.
pub(crate) fn with_personal_data() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("people.csv", format!("remark\n{SECRET}\n"));
    sandbox.fgdb(&["add-block", "-d", "people.csv"]).ok();
    let body = "
        text = (inputs[0] / 'data.csv').read_text()
        print(text * 200)
        assert not rest, text.strip()
        (out / 'sub').mkdir()
        (out / 'empty').mkdir()
        (out / 'sub' / 'data.csv').write_text(text)";
    sandbox.python_block("copy", body);
    sandbox.python_block("count", "(out / 'data.csv').write_text(str(len(inputs)))");
    sandbox.run("copied=copy(people)\ntotal=count(copied)").ok();
    sandbox.run("failed=copy(people, fail=1)").fails(SECRET);
    sandbox
}

pub(crate) fn holds_secret(sandbox: &Sandbox) -> bool {
    let files = snapshot(&sandbox.path("store")).into_values();
    files
        .map(|file| file.bytes)
        .any(|bytes| String::from_utf8_lossy(&bytes).contains(SECRET))
}

fn dropped_names(sandbox: &Sandbox) -> Vec<String> {
    let mut blocks = sandbox.json(&["list"]);
    blocks.retain(|block| block["dropped"] == true);
    column(&blocks, "name")
}

#[test]
fn no_byte_of_a_dropped_block_is_left_and_its_record_is() {
    let sandbox = with_personal_data();
    fs::copy(
        sandbox.path(INDEX),
        sandbox.path("store/fgdb.sqlite.before-repair-1"),
    )
    .unwrap();
    sandbox
        .fgdb(&["graph", "-o", "store/fgdb_visualization.html"])
        .ok();

    let before = snapshot(&sandbox.path("store"));
    sandbox
        .fgdb(&["drop", "people", "--dry-run"])
        .prints("would free 29 B in 1 block\n2 results could no longer be replayed: `copied` (");
    assert!(snapshot(&sandbox.path("store")) == before);

    let dropped = sandbox
        .fgdb(&["--json", "drop", "people", "copied"])
        .ok()
        .says("was removed");
    assert_eq!(
        column(list(&dropped.json()[0], "unreplayable"), "name"),
        ["copied", "total"]
    );
    assert!(!holds_secret(&sandbox));
    sandbox.fgdb(&["verify"]).ok();
    assert_eq!(dropped_names(&sandbox), ["people", "copied"]);
    sandbox.fgdb(&["list"]).prints("people  (dropped)\n");
    assert_eq!(
        column(&sandbox.json(&["log", "total"]), "name"),
        ["total", "copied", "people"]
    );
    sandbox.fgdb(&["graph", "-o", "store/new.html"]).ok();
    assert!(
        !holds_secret(&sandbox) && sandbox.read("store/new.html").contains(r#""dropped":true"#)
    );
    sandbox
        .fgdb(&["drop", "people"])
        .ok()
        .prints("freed 0 B in 0 blocks");
}

#[test]
fn using_a_dropped_block_gives_the_way_back_and_that_works() {
    let sandbox = with_personal_data();
    let codes = column(&sandbox.json(&["list"]), "code");
    sandbox.fgdb(&["drop", "people", "copied", "copy"]).ok();
    sandbox
        .run("x=f0()\ny=count(people)")
        .fails("-e:2:9: `people` (")
        .says("`fgdb add-block -d`");
    sandbox
        .run("y=copy(total)")
        .fails("was dropped")
        .says("`fgdb add-block -f`");
    for args in [&["cat", "copied"][..], &["get", "copied", "-o", "out"]] {
        sandbox
            .fgdb(args)
            .fails("was dropped")
            .says("--restore` computes it again");
    }
    sandbox
        .fgdb(&["replay", "total", "--restore"])
        .fails("was dropped");

    sandbox
        .fgdb(&["add-block", "-d", "people.csv"])
        .prints("restored the dropped data `people`");
    sandbox
        .fgdb(&["add-block", "-f", "copy"])
        .prints("restored");
    sandbox.fgdb(&["replay", "total"]).ok().prints("(dropped)");
    assert_eq!(dropped_names(&sandbox), ["copied"]);
    sandbox
        .fgdb(&["replay", "total", "--restore"])
        .ok()
        .prints("copied=copy(people)  (restored)");
    assert_eq!(column(&sandbox.json(&["list"]), "code"), codes);
    assert!(sandbox.cat("copied").contains(SECRET));
    sandbox.assert_clean();

    fs::remove_file(sandbox.path("store/fgdb.sqlite")).unwrap();
    assert_eq!(dropped_names(&sandbox), [""; 0]);
    sandbox.fgdb(&["replay", "total"]).ok();
}

#[test]
fn a_name_that_restores_another_block_gets_one_of_its_own() {
    let sandbox = Sandbox::new();
    sandbox.python_block(
        "copy",
        "shutil.copyfile(inputs[0] / 'data.csv', out / 'data.csv')",
    );
    let add = |content: &str| {
        sandbox.write("a.csv", content);
        sandbox.fgdb(&["add-block", "-d", "a.csv"]).ok()
    };
    add("1");
    sandbox.run("c=copy(a)").ok();
    add("2");
    sandbox.fgdb(&["drop", "a~1", "c"]).ok();
    add("1").says("the dropped block `a` (");
    assert_eq!(dropped_names(&sandbox), ["c"]);
    fs::remove_file(sandbox.path("store/fgdb.sqlite")).unwrap();
    assert_eq!(sandbox.cat("a"), "1");
}

#[test]
fn a_damaged_description_is_replaced_and_a_kept_folder_is_named() {
    let sandbox = with_personal_data();
    let file = file_of(&sandbox.json(&["show", "copied"])[0], "system.json");
    tamper(&file, &(fs::read_to_string(&file).unwrap() + "junk"));
    sandbox.write("store/kept-0123abcd/a", "");
    sandbox
        .fgdb(&["drop", "people", "copied"])
        .ok()
        .says("kept-0123abcd is yours to remove");
    assert!(!holds_secret(&sandbox));
}

#[test]
fn reuse_computes_a_dropped_result_again() {
    let sandbox = Sandbox::with_double();
    let file = "x=f0(seed=42)\ny=double(x)";
    sandbox.run(file).ok();
    sandbox.fgdb(&["drop", "x"]).ok();
    let runs = sandbox.json(&["run", "--reuse", "-e", file]);
    assert_eq!(column(&runs, "status"), ["ok", "reused"]);
    assert!(text(&runs[0], "reason").ends_with("was dropped"));
}

#[test]
fn superseded_takes_only_what_no_name_needs() {
    let sandbox = Sandbox::with_double();
    for content in ["data\n1\n", "data\n2\n"] {
        sandbox.write("m.csv", content);
        sandbox.fgdb(&["add-block", "-d", "m.csv"]).ok();
    }
    let file = "x=f0(seed=1)\nkept=double(x)\nx=f0(seed=2)\ny=double(x)\n\
                x=f0(seed=3)\ny=double(m)\n\
                r=f0(seed=4)\nr=f0()\nw[n]=f0(n=[1, 2])\nw[n]=f0(n=[1])";
    let runs = sandbox.runs(file);
    sandbox
        .fgdb(&["run", "--reuse", "-e", "alias=f0(seed=4)"])
        .ok();
    let dropped = sandbox.json(&["drop", "--superseded"]).remove(0);
    let expected = [2, 3, 8, 9].map(|place| text(&runs[place], "code"));
    assert_eq!(column(list(&dropped, "blocks"), "code"), expected);
    assert_eq!(list(&dropped, "unreplayable"), [""; 0]);
    sandbox.assert_clean();
}

#[test]
fn superseded_spares_the_members_that_a_stopped_sweep_has_not_reached() {
    let sandbox = meeting();
    sandbox.run("s[mark]=meet(mark=[a, b])").ok();
    sandbox
        .run("s[mark]=meet(mark=[a, b], fail=1)")
        .fails("as asked");
    sandbox
        .fgdb(&["drop", "--superseded"])
        .prints("in 0 blocks");
}

#[test]
fn a_block_with_the_same_content_is_named() {
    let sandbox = Sandbox::new();
    sandbox.run("x=f0(seed=1)\nx=f0(seed=1)").ok();
    sandbox
        .fgdb(&["drop", "x"])
        .prints("the same content is still in `x` (");
}

#[test]
fn files_that_a_backup_brings_back_are_reported_and_only_a_drop_erases_them() {
    let sandbox = with_personal_data();
    let people = sandbox.json(&["show", "people"]).remove(0);
    let backup = snapshot(&sandbox.path("store"));
    sandbox.fgdb(&["drop", "people", "copied"]).ok();
    for (path, file) in backup {
        let path = sandbox.path("store").join(path);
        let _ = fs::remove_file(&path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, file.bytes).unwrap();
    }
    let finish = "` finishes it";
    sandbox.fgdb(&["repair"]).ok().says(finish);
    sandbox.fgdb(&["status"]).ok().says(finish);
    sandbox.fgdb(&["verify"]).fails(finish);
    sandbox.run("other=f0()").ok();
    sandbox.fgdb(&["drop", "other"]).ok();
    assert!(file_of(&people, "data.csv").exists());

    sandbox.fgdb(&["drop", "people", "copied"]).ok();
    assert_eq!(dropped_names(&sandbox), ["people", "copied", "other"]);
    assert!(!holds_secret(&sandbox));
    sandbox.assert_clean();
}

#[test]
fn data_that_was_added_again_outlives_the_return_of_its_older_drop() {
    for index in ["older", "newer", "lost"] {
        let sandbox = Sandbox::new();
        sandbox.write("d.csv", "v\n7\n");
        let d = sandbox.json(&["add-block", "-d", "d.csv"]).remove(0);
        sandbox.fgdb(&["drop", "d"]).ok();
        let add = || sandbox.fgdb(&["add-block", "-d", "d.csv"]).ok();
        let older = fs::read(sandbox.path(INDEX)).unwrap();
        add().prints("restored");
        match index {
            "older" => sandbox.write(INDEX, older),
            "lost" => fs::remove_file(sandbox.path(INDEX)).unwrap(),
            _ => {}
        }
        let code = text(&d, "code");
        sandbox.write(&format!("store/.fgdb-dropped/{code}"), "");
        // An earlier release left three bytes in the lock file of a drop that was killed.
        let lock = format!("store/.fgdb-staging/{}.lock", "a".repeat(64));
        sandbox.write(&lock, [0; 3]);

        sandbox.fgdb(&["repair"]).ok().prints("nothing to repair");
        assert_eq!(sandbox.cat("d"), "v\n7\n");
        sandbox.assert_clean();
    }
}

#[test]
fn a_block_that_a_running_step_reads_is_not_dropped() {
    let sandbox = meeting();
    sandbox.run("x=f0()\nother=f0()").ok();
    let child = sandbox
        .fgdb_command(&["run", "-e", "y=meet(x, mark=a, after=go)"])
        .start();
    wait_until("it runs", || sandbox.path("a").exists());
    for used in ["x", "meet"] {
        sandbox
            .fgdb(&["drop", "other", used])
            .fails("a run that has not ended reads");
    }
    assert_eq!(dropped_names(&sandbox), [""; 0]);
    sandbox.fgdb(&["drop", "other"]).ok();
    sandbox.write("go", "");
    ended(child).ok();
    sandbox.fgdb(&["drop", "x"]).ok();
    sandbox.assert_clean();
}

#[test]
fn restore_mends_damage_and_keeps_what_it_replaces() {
    let sandbox = Sandbox::with_double();
    sandbox.python_block(
        "noise",
        "(out / 'data.csv').write_text(os.urandom(8).hex())",
    );
    let runs = sandbox.runs("x=f0(seed=42)\ny=double(x)\nz=noise(y)");
    tamper(&file_of(&runs[0], "data.csv"), "my edit");
    fs::write(file_of(&runs[0], "mine.txt"), "mine").unwrap();
    fs::remove_dir_all(text(&runs[1], "path")).unwrap();
    sandbox.fgdb(&["drop", "z"]).ok();

    let replayed = sandbox
        .fgdb(&["--json", "replay", "z", "--restore"])
        .fails("differs");
    let restored = |step: &Value| step["restored"] == true;
    assert_eq!(
        replayed.json().iter().map(restored).collect::<Vec<_>>(),
        [true, true, false]
    );
    let kept = kept_in(&replayed.err.replace(" are kept in ", " is kept in "));
    assert_eq!(listing(&kept), ["data.csv", "mine.txt"]);
    fs::remove_dir_all(kept).unwrap();
    assert_eq!(sandbox.cat("x"), SEED_42);
    assert_eq!(dropped_names(&sandbox), ["z"]);
    sandbox.assert_clean();

    fs::remove_file(sandbox.path("store/fgdb.sqlite")).unwrap();
    sandbox.fgdb(&["replay", "y"]).ok();
}

#[test]
fn blocks_of_format_1_and_of_the_python_fgdb_are_dropped_only_as_asked() {
    for (store, first) in [("store-format-1", "list"), ("python-fgdb-store", "import")] {
        let sandbox = Sandbox::new();
        copy_tree(&fixture(store), &sandbox.path("store"));
        sandbox.fgdb(&[first]).ok();
        let superseded = sandbox.json(&["drop", "--superseded"]).remove(0);
        assert!(first == "list" || list(&superseded, "blocks").is_empty());

        let blocks = sandbox.json(&["list"]);
        let block = blocks
            .iter()
            .rfind(|block| file_of(block, "data.csv").exists())
            .unwrap();
        let code = text(block, "code");
        sandbox.fgdb(&["get", code, "-o", "copy"]).ok();
        sandbox.fgdb(&["drop", code]).ok();
        assert_eq!(listing(text(block, "path").as_ref()), ["system.json"]);
        sandbox.fgdb(&["verify"]).ok();
        sandbox
            .fgdb(&["add-block", "-d", "copy"])
            .says("is restored");
        assert_eq!(sandbox.json(&["show", code])[0].get("dropped"), None);
        sandbox.fgdb(&["verify"]).ok();

        sandbox.fgdb(&["drop", code]).ok();
        fs::remove_file(sandbox.path("store/fgdb.sqlite")).unwrap();
        assert_eq!(sandbox.json(&["show", code])[0]["dropped"], true);
        if first == "list" {
            let add = ["add-block", "-d", "copy", "--name", "anew"];
            sandbox
                .fgdb(&add)
                .says(&format!("({}) had this content", &code[..8]));
        }
    }
}
