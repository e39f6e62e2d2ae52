//! Python blocks in `fgdb`.

use std::fs;

use crate::support::sandbox::{Finish, Sandbox, file_of, snapshot, text};

#[test]
fn a_block_gets_its_inputs_and_parameters_as_plain_arguments() {
    let sandbox = Sandbox::new();
    let body = r"
        assert (out / 'system.json').is_file()
        assert os.listdir() == []
        seen = [str('-i' in sys.argv), *args.i, *rest]
        (out / 'data.csv').write_bytes('\n'.join(seen).encode())";
    sandbox.python_block("echo", body);
    let runs =
        sandbox.runs("a=echo()\nb=f0()\nc=echo(b, a, b, k=-1, mode=\"$(touch hit); ａ 'b' \\n\")");
    let [a, b] = [0, 1].map(|index| text(&runs[index], "code"));
    assert_eq!(sandbox.cat("a"), "False");
    assert_eq!(
        sandbox.cat("c"),
        format!("True\n../../{b}\n../../{a}\n../../{b}\n-k-1\n--mode=$(touch hit); ａ 'b' \\n")
    );
    sandbox.assert_clean();
}

#[test]
fn a_block_may_import_its_own_modules_and_write_many_files() {
    let sandbox = Sandbox::new();
    sandbox.write("many/lib.py", "TEXT = 'from lib'");
    let body = "
        import lib
        (out / 'sub/deep').mkdir(parents=True)
        (out / 'sub/deep/a.txt').write_text(lib.TEXT)
        (out / 'sub/system.json').write_text('mine')
        (out / 'system.json').write_text('spoiled')";
    let block = sandbox.python_block("many", body);
    let before = snapshot(&file_of(&block, ""));
    let run = &sandbox.runs("y=many()")[0];
    let read = |file| fs::read_to_string(file_of(run, file)).unwrap();
    assert_eq!(
        [read("sub/deep/a.txt"), read("sub/system.json")],
        ["from lib", "mine"]
    );
    assert!(read("system.json").contains(text(run, "code")));
    assert_eq!(snapshot(&file_of(&block, "")), before);
    sandbox
        .fgdb(&["cat", "y"])
        .fails("has no CSV or TSV file")
        .says("sub/deep/a.txt");
}

#[test]
fn a_traceback_reaches_the_user_and_no_folder_is_left() {
    let sandbox = Sandbox::new();
    sandbox.python_block("bad", "(out / 'data.csv').write_text('half')\n1 / 0");
    sandbox.python_block("idle", "");
    sandbox
        .run("y=bad()")
        .fails("Traceback")
        .says("`y=bad()` failed: func.py exited with status 1: ZeroDivisionError");
    sandbox.run("y=idle()").fails("wrote no file");
    assert_eq!(sandbox.names(), ["bad", "idle"]);
    sandbox.assert_clean();
}

#[test]
fn a_missing_interpreter_or_module_points_to_fgdb_python() {
    let sandbox = Sandbox::with_double();
    sandbox.python_block("needy", "import no_such_module");
    sandbox
        .run("y=needy()")
        .fails("No module named 'no_such_module'")
        .says("set FGDB_PYTHON");
    sandbox
        .fgdb_command(&["run", "-e", "x=f0()\ny=double(x)"])
        .env("FGDB_PYTHON", "no-such-python")
        .finish()
        .fails("cannot start the Python interpreter `no-such-python`")
        .says("set FGDB_PYTHON");
}

#[test]
fn func_txt_binds_only_where_it_is_a_notation_that_the_python_fgdb_could_not_have_broken() {
    let sandbox = Sandbox::new();
    sandbox.run("x=f0()").ok();
    for (notation, call) in [
        ("Adds things up.", "x, x, x"),
        ("y=f(x, ...)", "x, x"),
        ("y=f(a, x)", "x"),
        ("\u{feff}y=f(a,b)\rmore", "x, x"),
    ] {
        sandbox.write("f/func.txt", notation);
        sandbox.python_block("f", "(out / 'data.csv').write_text(str(len(inputs)))");
        sandbox.run(&format!("y=f({call})")).ok();
        assert_eq!(sandbox.cat("y"), call.split(',').count().to_string());
    }
    sandbox
        .run("y=f(x, x, x)")
        .fails("`f` takes 2 inputs, not 3");
}

#[test]
fn f0_can_name_its_column_for_blocks_that_read_only_x() {
    let sandbox = Sandbox::new();
    let body = "
        import csv
        rows = csv.DictReader(open(inputs[0] / 'data.csv'))
        (out / 'sum').write_text(str(sum(int(row['x']) for row in rows)))";
    sandbox.python_block("sum", body);
    sandbox.run("x=f0(column=\"x\", seed=42)\ny=sum(x)").ok();
    assert_eq!(sandbox.cat("y"), "2400");
}

#[test]
fn a_step_prints_utf_8_and_its_children_keep_the_users_encoding() {
    let sandbox = Sandbox::new();
    let body = "
        code = 'import os; print(os.environ.get(\"PYTHONIOENCODING\"), end=\"\")'
        (out / 'data.csv').write_bytes(subprocess.check_output([sys.executable, '-c', code]))
        print('測定')";
    sandbox.python_block("f", body);
    for (users, childs) in [("", "None"), ("cp932", "cp932")] {
        let mut fgdb = sandbox.fgdb_command(&["run", "-e", "y=f()"]);
        fgdb.env("PYTHONIOENCODING", users)
            .finish()
            .ok()
            .says("測定");
        assert_eq!(sandbox.cat("y"), childs);
    }
}
