//! Each step has an empty current folder, and what it leaves there joins its result.

use crate::support::sandbox::{Finish, Sandbox, column, ended, list, listing, wait_until};
use crate::worker::launcher::launcher;

fn files_of(sandbox: &Sandbox, name: &str) -> Vec<String> {
    column(list(&sandbox.json(&["show", name])[0], "files"), "file")
}

#[test]
fn what_is_left_there_is_in_the_result_however_the_step_is_run() {
    let sandbox = Sandbox::new();
    let body = "
        assert os.listdir() == []
        Path('plot.svg').write_text('<svg/>')
        os.mkdir('tables')
        Path('tables/a.csv').write_text('1')
        Path('.DS_Store').touch()";
    sandbox.python_block("plots", body);
    let prefix = launcher(&sandbox, "");
    for flags in [&[][..], &["-j", "2"], &["--launcher", &prefix]] {
        let args = [&["run", "-e", "y[k]=plots(k=[1, 2])"], flags].concat();
        assert_eq!(
            sandbox
                .fgdb(&args)
                .ok()
                .err
                .matches("now in its result: plot.svg, tables\n")
                .count(),
            1
        );
        assert_eq!(files_of(&sandbox, "y[2]"), ["plot.svg", "tables/a.csv"]);
        sandbox.fgdb(&["replay", "y[2]"]).ok();
        sandbox.assert_clean();
    }
}

#[test]
fn a_file_that_the_output_has_too_is_kept_apart_unless_it_is_a_copy() {
    let sandbox = Sandbox::new();
    let body = "
        for name, in_output in [('copied', 'left'), ('other', 'output')]:
            Path(name).write_text('left')
            (out / name).write_text(in_output)
        Path('system.json').write_text('left')
        if os.name == 'posix':
            os.symlink(home, 'link')";
    sandbox.python_block("both", body);
    sandbox.run("y=both()").ok();
    assert_eq!(
        files_of(&sandbox, "y"),
        [
            "copied",
            "current-folder/other",
            "current-folder/system.json",
            "other"
        ]
    );
    assert_eq!(sandbox.cat("y/other"), "output");
    assert_eq!(sandbox.cat("y/current-folder/other"), "left");
    sandbox.fgdb(&["replay", "y"]).ok();
}

#[cfg(unix)]
#[test]
fn a_link_in_the_output_may_lead_to_a_file_that_was_left() {
    let sandbox = Sandbox::new();
    let body = "
        Path('epoch-9').write_text('9')
        (out / 'best').symlink_to(Path('epoch-9').absolute())";
    sandbox.python_block("trains", body);
    sandbox.run("y=trains()").ok();
    assert_eq!([sandbox.cat("y/best"), sandbox.cat("y/epoch-9")], ["9"; 2]);
    sandbox.fgdb(&["replay", "y"]).ok();
}

#[test]
fn it_is_kept_if_the_step_fails_or_its_host_is_killed() {
    let sandbox = Sandbox::new();
    let body = "
        Path('checkpoint').write_text('99')
        assert rest, 'as asked'
        (home / 'started').touch()
        time.sleep(600)";
    sandbox.python_block("trains", body);
    let kept = |file: &str| {
        let name = &listing(&sandbox.path("store/.fgdb-failed"))[0];
        sandbox.read(&format!("store/.fgdb-failed/{name}/{file}"))
    };
    sandbox.run("y=trains()").fails("its files are kept");
    assert_eq!(kept("checkpoint"), "99");

    let mut child = sandbox
        .fgdb_command(&["run", "-e", "y=trains(k=1)"])
        .start();
    wait_until("it runs", || sandbox.path("started").exists());
    child.kill().unwrap();
    ended(child);
    sandbox.clean_up();
    assert_eq!(kept("current-folder/checkpoint"), "99");
}

#[test]
fn a_path_that_is_relative_to_the_users_folder_gets_a_hint() {
    let sandbox = Sandbox::new();
    sandbox.python_block("reads", "shutil.copyfile(rest[0][7:], out / 'data.csv')");
    sandbox.write("my settings/a.txt", "1");
    sandbox.write("store/b.txt", "1");
    // Both are named in every traceback, and are no cause.
    sandbox.write("func.py", "");
    sandbox.write("file", "");
    for path in ["my settings/a.txt", "b.txt"] {
        sandbox
            .run(&format!("y=reads(file='{path}')"))
            .fails(&format!("hint: `{path}` is relative to "))
            .says("make that file an input, or put it in the block");
    }
    let missing = sandbox
        .run("y=reads(file=c.txt)")
        .fails("FileNotFoundError");
    assert!(!missing.err.contains("hint"), "{}", missing.err);
}

#[test]
fn a_word_that_is_also_a_folders_name_gets_no_hint_about_paths() {
    let sandbox = Sandbox::new();
    sandbox.write("x/data.csv", "");
    sandbox.python_block("f", "raise ValueError(\"must have 'x' column\")");
    let ended = sandbox.run("y=f()").fails("must have 'x' column");
    assert!(!ended.err.contains("relative"), "{}", ended.err);
}
