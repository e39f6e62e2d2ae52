//! The files that blocks were added from: nothing old is used in silence.

use std::fs;

use crate::support::sandbox::{Finish, Sandbox, text};

/// `double` and the data `d` are added, and `y` is made from them.
fn measured() -> Sandbox {
    let sandbox = Sandbox::with_double();
    sandbox.write("d.csv", "data\n1\n");
    sandbox.fgdb(&["add-block", "-d", "d.csv"]).ok();
    sandbox.run("y=double(d)").ok();
    sandbox
}

fn code_of(sandbox: &Sandbox, name: &str) -> String {
    text(&sandbox.json(&["show", name])[0], "code")[..8].into()
}

#[test]
fn a_run_stops_at_an_edited_source_and_each_way_on_works() {
    for way in 0..3 {
        let sandbox = measured();
        let code = code_of(&sandbox, "d");
        sandbox.write("d.csv", "data\n4\n");
        sandbox
            .run("first=f0()\ny=double(d)")
            .fails("-e:2:10: ")
            .says("d.csv has changed since it was added as the data `d`")
            .says(&format!("or write `{code}`"));
        assert_eq!(sandbox.names(), ["double", "d", "y"]);
        let (lines, value) = match way {
            0 => {
                sandbox.fgdb(&["add-block", "-d", "d.csv"]).ok();
                ("y=double(d)".into(), "8")
            }
            1 => ("data d = 'd.csv'\ny=double(d)".into(), "8"),
            _ => (format!("y=double({code})"), "2"),
        };
        assert_eq!(sandbox.run(&lines).ok().err, "");
        assert_eq!(sandbox.cat("y"), format!("data\n{value}\n"));
    }
}

#[test]
fn so_does_an_edited_function_or_member_also_after_the_project_has_moved() {
    let sandbox = Sandbox::new();
    sandbox.write_script("old/f.py", "(out / 'a').touch()");
    sandbox.write("old/raw/1.csv", "1");
    let in_folder = |folder, lines| {
        let mut fgdb = sandbox.fgdb_command(&["run", "-e", lines]);
        fgdb.current_dir(sandbox.path(folder)).finish()
    };
    in_folder("old", "function f = 'f.py'\ndata raw[i] = 'raw/{i}.csv'").ok();
    fs::rename(sandbox.path("old"), sandbox.path("new")).unwrap();
    in_folder("new", "y=f(raw[*])").ok();
    sandbox.write("new/raw/1.csv", "2");
    in_folder("new", "y=f(raw[*])")
        .fails("1.csv has changed")
        .says("the `data` line of `raw`");
    sandbox.write("new/f.py", "");
    in_folder("new", "y=f()").fails("f.py has changed since it was added as the function `f`");
}

#[test]
fn a_source_that_is_gone_or_was_added_under_another_name_stops_nothing() {
    let sandbox = measured();
    sandbox.write("d.csv", "data\n4\n");
    sandbox
        .fgdb(&["add-block", "-d", "d.csv", "--name", "later"])
        .ok();
    assert_eq!(sandbox.run("y=double(d)\nz=double(later)").ok().err, "");
    sandbox.write("d.csv", "data\n5\n");
    sandbox.run("z=double(later)").fails("has changed");
    fs::remove_file(sandbox.path("d.csv")).unwrap();
    assert_eq!(sandbox.run("z=double(later)").ok().err, "");
}

#[test]
fn two_names_of_one_file_are_both_watched_and_a_renamed_line_is_noticed() {
    let sandbox = measured();
    sandbox.run("data d = 'd.csv'\ndata twin = 'd.csv'").ok();
    sandbox.write("d.csv", "data\n4\n");
    sandbox.run("y=double(d)").fails("has changed");
    sandbox.run("data renamed = 'd.csv'").ok();
    sandbox
        .run("data renamed = 'd.csv'\ny=double(d)")
        .ok()
        .says("no earlier line makes `d`, so it is an earlier copy of a file that now has another name");
    sandbox
        .run("function twice = 'double'\ny=double(renamed)")
        .ok()
        .says("no earlier line makes `double`");
}

#[test]
fn another_file_takes_a_name_only_if_that_is_given() {
    let sandbox = measured();
    for (file, meaning) in [
        ("day2/d.csv", "a copy of"),
        ("y.csv", "the result of `y=double(d)`"),
    ] {
        sandbox.write(file, "data\n9\n");
        sandbox
            .fgdb(&["add-block", "-d", file])
            .fails(meaning)
            .says("--name");
    }
    sandbox.write_script("double.py", "pass");
    sandbox
        .fgdb(&["run", "-f", "double.py", "-e", "y=double(d)"])
        .fails("the name `double` means");
    assert_eq!(sandbox.names(), ["double", "d", "y"]);
    sandbox
        .fgdb(&["add-block", "-d", "day2/d.csv", "--name", "d"])
        .ok();
    sandbox.write("day2/d.csv", "data\n10\n");
    sandbox
        .fgdb(&["add-block", "-d", "day2/../day2/d.csv"])
        .ok();
    assert_eq!(sandbox.cat("d"), "data\n10\n");
    sandbox.assert_clean();
}

#[test]
fn each_command_that_hands_out_a_result_says_if_it_is_out_of_date() {
    let sandbox = measured();
    sandbox.run("z[k=1..2]=double(y)").ok();
    assert_eq!(sandbox.fgdb(&["cat", "z[*]"]).ok().err, "");
    sandbox.write("d.csv", "data\n4\n");
    let commands: [&[&str]; 4] = [
        &["cat", "z[1]"],
        &["cat", "z[*]/data.csv"],
        &["get", "z[1]/data.csv", "-o", "z.csv"],
        &["export", "z[*]", "-o", "z.zip"],
    ];
    for args in commands {
        sandbox
            .fgdb(args)
            .ok()
            .says("warning: `z[1]` is out of date: its input `y` is out of date");
    }
    sandbox.run("data d = 'd.csv'\ny=double(d)").ok();
    sandbox
        .fgdb(&["cat", "z[2]"])
        .ok()
        .says("its input `y` has a newer version");
    assert!(
        !sandbox
            .fgdb(&["cat", "y~1"])
            .ok()
            .err
            .contains("out of date")
    );
}

#[test]
fn get_replaces_only_a_copy_that_the_store_still_has() {
    let sandbox = measured();
    let get = || sandbox.fgdb(&["get", "y/data.csv", "-o", "paper.csv"]);
    let remake = |value: u32| {
        sandbox.write("d.csv", format!("data\n{value}\n"));
        sandbox.run("data d = 'd.csv'\ny=double(d)").ok();
    };
    get().ok();
    remake(20);
    get().ok();
    assert_eq!(sandbox.read("paper.csv"), "data\n40\n");
    remake(300);
    sandbox.fgdb(&["drop", "y~1"]).ok();
    get().fails("exists already");
    for mine in ["data\n2\n# edited\n", "data\n1\n"] {
        sandbox.write("paper.csv", mine);
        get().fails("exists already");
        assert_eq!(sandbox.read("paper.csv"), mine);
    }
}

#[test]
fn a_run_says_if_a_stored_input_is_out_of_date_or_a_study_has_lost_its_line() {
    let sandbox = measured();
    sandbox.run("z[k=1..2]=double(y)").ok();
    for input in ["y", "z[1]", "z[k]"] {
        let line = format!("w[k=1]=double({input})");
        assert_eq!(sandbox.run(&line).ok().err, "");
        sandbox
            .run(&format!("data d = 'd.csv'\n{line}"))
            .ok()
            .says("-e:2:15: no earlier line makes");
    }
    sandbox.write("d.csv", "data\n4\n");
    sandbox
        .run("w=double(z[2])")
        .ok()
        .says("the input `z[2]` is out of date: its input `y` is");
}

#[test]
fn a_result_is_out_of_date_while_the_latest_run_of_its_name_has_failed() {
    let sandbox = measured();
    sandbox.run("y=double(d, k=1)").fails("unrecognized");
    sandbox
        .fgdb(&["cat", "y"])
        .ok()
        .says("its latest run, `y=double(d, k=1)`, failed");
    assert_eq!(sandbox.computed(&["-e", "y=double(d)"]), [""; 0]);
    assert_eq!(sandbox.fgdb(&["cat", "y"]).ok().err, "");
}

#[test]
fn a_data_line_sees_an_empty_folder_come_and_go() {
    let sandbox = Sandbox::new();
    let body = "(out / 'data.csv').write_text(str(len(list(inputs[0].glob('s?')))))";
    sandbox.python_block("count", body);
    sandbox.write("subjects/s1/a.txt", "1");
    let study = "data subjects = \"subjects\"\ny = count(subjects)";
    let count = || {
        sandbox.computed(&["-e", study]);
        sandbox.cat("y")
    };
    assert_eq!(count(), "1");
    std::fs::create_dir(sandbox.path("subjects/s2")).unwrap();
    sandbox.fgdb(&["status"]).prints("its source has changed");
    assert_eq!(count(), "2");
    std::fs::remove_dir(sandbox.path("subjects/s2")).unwrap();
    assert_eq!(count(), "1");
}
