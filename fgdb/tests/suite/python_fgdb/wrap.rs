//! Native blocks as folders for the Python FGDB.

use std::fs;
use std::path::Path;

use fgdb_host::{NativeBlock, Params};

use crate::support::build::{self, faulty, library_file, product};
use crate::support::sandbox::{Ended, Finish, SEED_42, Sandbox, arg, copy_tree, listing, python};

pub(crate) fn wrapped() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .fgdb(&["wrap", arg(product("f0_plugin")), "-o", "f0"])
        .ok();
    sandbox
}

pub(crate) fn run_python(sandbox: &Sandbox, args: &str) -> Ended {
    sandbox
        .command(python(), &[])
        .args(args.split_whitespace())
        .finish()
}

#[test]
fn func_py_behaves_as_the_specification_says() {
    let sandbox = wrapped();
    let mut files = listing(&sandbox.path("f0"));
    assert!(files.contains(&library_file("f0_plugin")));
    files.retain(|file| !file.contains("f0_plugin"));
    assert_eq!(
        files,
        [
            "README.md",
            "block.json",
            "func.py",
            "func.txt",
            "lib.py",
            "main.py",
            "requirements.txt"
        ]
    );
    for flag in ["-n", "--number"] {
        run_python(&sandbox, &format!("f0/func.py -o a/out {flag} 10"))
            .ok()
            .prints("n=10, seed=");
        assert_eq!(sandbox.read("a/out/data.csv").lines().count(), 11);
        assert_eq!(sandbox.read("a/out/func.txt"), "y=f0()\n");
    }
    run_python(
        &sandbox,
        "f0/func.py --output 出力 -n 1 --min -1e3 --max -1000",
    )
    .ok();
    assert_eq!(sandbox.read("出力/data.csv"), "data\n-1000\n");
    for (args, cause) in [
        ("", "--output"),
        ("-o out -n 0", "`n` must be at least 1"),
        ("-o out --what 1", "--what"),
        ("-o out --min 1000", "above `max`"),
        ("-o out --column --seed 1", "expected one argument"),
    ] {
        run_python(&sandbox, &format!("f0/func.py {args}"))
            .fails(cause)
            .says("usage:");
    }
    assert!(!sandbox.path("out").exists());
}

#[test]
fn func_py_prints_the_header_and_the_first_values() {
    let sandbox = wrapped();
    let printed = |args: &str| {
        let ended = run_python(&sandbox, &format!("f0/func.py -o out --seed 42 {args}")).ok();
        let lines = ended.out.lines().skip(1);
        lines.map(|line| format!("{line}\n")).collect::<String>()
    };
    assert_eq!(printed(""), SEED_42);
    let twenty = printed("-n 20");
    assert_eq!(twenty, sandbox.read("out/data.csv"));
    assert!(printed("-n 21").starts_with(&format!("{twenty}... (the rest is in out")));
}

#[test]
fn a_python_value_means_what_it_says_and_any_other_object_is_a_type_error() {
    let sandbox = wrapped();
    let script = r#"
        import enum, pathlib
        from f0 import func
        Name = enum.Enum("Name", {"first": "a"}, type=str)
        Count = enum.IntEnum("Count", {"two": 2})
        for params in [
            {"columns": ["x", "y"], "replace": False, "n": 1e1},
            {"columns": (Name.first, pathlib.Path("b")), "n": Count.two},
            {"columns": ["x,y"]},
            {"columns": {"x"}},
            {"columns": [["x"]]},
            {"column": b"x"},
        ]:
            try:
                print(*func.run("out", seed=1, **params).values())
            except (TypeError, func.BlockError) as error:
                print(type(error).__name__, str(error).partition(";")[0])"#;
    let expected = "1 x,y false 10\n\
                    1 a,b 2\n\
                    Error parameter `columns` cannot have a name with a comma\n\
                    TypeError parameter `columns` cannot be a set\n\
                    TypeError parameter `columns` cannot be a list\n\
                    TypeError parameter `column` cannot be a bytes\n";
    assert_eq!(sandbox.python(script, &[]).ok().out, expected);
}

#[test]
fn an_empty_output_is_not_the_current_folder() {
    let sandbox = wrapped();
    let mut command = sandbox.command(python(), &["f0/func.py", "-o", ""]);
    command.finish().fails("is empty");
    let script = "from f0 import func; func.run('')";
    sandbox.python(script, &[]).fails("is empty");
    assert_eq!(listing(&sandbox.path("")), ["f0"]);
}

#[cfg(unix)]
#[test]
fn func_py_needs_neither_stdout_nor_stderr() {
    let sandbox = wrapped();
    for (output, streams) in [("a", ">&-"), ("b", ">&- 2>&-"), ("c", "1</dev/null")] {
        let line = format!("\"$0\" f0/func.py -i f0 -o {output} --seed 42 {streams}");
        sandbox
            .command("sh", &["-c", &line, python()])
            .finish()
            .ok();
        assert_eq!(sandbox.read(&format!("{output}/data.csv")), SEED_42);
    }
}

#[test]
fn a_failed_run_prints_no_usage_and_leaves_no_empty_folder() {
    let sandbox = Sandbox::new();
    sandbox.fgdb(&["wrap", arg(build::f1()), "-o", "f1"]).ok();
    assert_eq!(listing(&sandbox.path("f1")).len(), 4);
    sandbox.write("x/data.csv", "x\n1\nNA\n");
    fs::create_dir(sandbox.path("there")).unwrap();
    for (args, cause) in [
        ("-i x -o a/b", "x's data.csv, line 3: `NA`"),
        ("-i x -o there", "line 3"),
        ("-i none -o a/b", "the input none is not a folder"),
        ("-i x -o f1/func.txt/below", "func.txt"),
    ] {
        let ended = run_python(&sandbox, &format!("f1/func.py {args}")).fails(cause);
        assert!(ended.err.starts_with("error: "), "{}", ended.err);
    }
    assert_eq!(listing(&sandbox.path("")), ["f1", "there", "x"]);
}

#[test]
fn fixed_parameters_hold_in_both_hosts_unless_a_call_gives_others() {
    let sandbox = Sandbox::new();
    let wrap = |sets: &[&str]| {
        let mut fgdb = sandbox.fgdb_command(&["wrap", arg(product("f0_plugin")), "-o", "f0"]);
        fgdb.args(sets.iter().map(|set| format!("--set={set}")))
            .finish()
    };
    wrap(&["colum=x"]).fails("`colum` is unknown");
    wrap(&["n=0"]).fails("`n` must be at least 1");
    wrap(&["min=1000"]).fails("above `max`");
    wrap(&["n=1", "n=2"]).fails("given twice");
    assert_eq!(listing(&sandbox.path("")), [""; 0]);

    wrap(&["column=x", "seed=42", "n=2e0"]).ok();
    run_python(&sandbox, "f0/func.py -o a").ok();
    run_python(&sandbox, "f0/func.py -o b -n 1").ok();
    let lines = "seed 1\na=f0()\nb=f0(n=1)";
    sandbox.fgdb(&["run", "-f", "f0", "-e", lines]).ok();
    for (name, text) in [("a", "x\n135\n408\n"), ("b", "x\n135\n")] {
        assert_eq!(sandbox.read(&format!("{name}/data.csv")), text);
        assert_eq!(sandbox.cat(name), text);
    }
    sandbox
        .fgdb(&["log", "a"])
        .ok()
        .prints("a=f0(column=x, n=2, seed=42)");
    sandbox
        .run("c[rep=1..2]=f0()")
        .ok()
        .says("gets the same seed");
    sandbox.fgdb(&["check", "f0"]).ok();
    run_python(&sandbox, "f0/main.py").ok();
}

#[test]
fn it_runs_as_the_python_fgdb_calls_it() {
    let sandbox = wrapped();
    let [code, input, output] = ["a", "b", "c"].map(|digit| digit.repeat(64));
    copy_tree(&sandbox.path("f0"), &sandbox.path(&code));
    fs::remove_dir_all(sandbox.path("f0")).unwrap();
    sandbox.write(&format!("{input}/data.csv"), "x\n1\n");
    sandbox.write(&format!("{output}/system.json"), "{\"theirs\": 1}");
    run_python(
        &sandbox,
        &format!("./{code}/func.py -i {input} -o {output}"),
    )
    .ok()
    .says("takes no input, so -i is ignored");
    assert_eq!(
        listing(&sandbox.path(&output)),
        [
            "data.csv",
            "fgdb-parameters.json",
            "func.txt",
            "system.json"
        ]
    );
    assert_eq!(
        sandbox.read(&format!("{output}/system.json")),
        "{\"theirs\": 1}"
    );
    assert_eq!(
        sandbox.read(&format!("{output}/data.csv")).lines().count(),
        6
    );
}

#[test]
fn as_a_module_it_leaves_its_seed_in_a_result_of_the_python_fgdb_but_not_in_ours() {
    let sandbox = wrapped();
    sandbox.write("theirs/system.json", "{}");
    sandbox
        .python("from f0 import func; func.run('theirs', seed=7)", &[])
        .ok();
    assert!(
        sandbox
            .read("theirs/fgdb-parameters.json")
            .contains(r#""seed": "7""#)
    );

    sandbox.python_block(
        "calls",
        "sys.path.append(str(home)); from f0 import func; func.run(out, seed=7)",
    );
    sandbox.run("y=calls()").ok();
    sandbox
        .fgdb(&["cat", "y/fgdb-parameters.json"])
        .fails("fgdb-parameters.json");
}

#[test]
fn it_can_be_imported_and_passes_inputs_on() {
    let sandbox = wrapped();
    sandbox.fgdb(&["wrap", arg(build::f1()), "-o", "f1"]).ok();
    let script = "
        from f0 import func as f0
        from f1 import func as f1
        print(f0.run('x', seed=42))
        f1.run('y', ['x'], a=2)
        try:
            f1.run('z')
        except f1.BlockError as error:
            print(error)";
    let ended = sandbox.python(script, &[]).ok();
    assert_eq!(
        ended.out,
        "{'seed': '42'}\ny=f1(x) takes 1 input(s), not 0\n"
    );
    run_python(&sandbox, "f1/func.py -i y -o z -b 1").ok();
    assert_eq!(
        [sandbox.read("x/data.csv"), sandbox.read("z/data.csv")],
        [SEED_42, "data\n271\n817\n905\n1641\n1171\n"]
    );
}

#[test]
#[allow(unsafe_code)]
fn an_output_that_is_holds_or_lies_in_an_input_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.fgdb(&["wrap", arg(build::f1()), "-o", "f1"]).ok();
    sandbox.write("a/x/data.csv", SEED_42);
    let mut outputs = vec!["a/x", "a/x/", "a", ".", "a/x/new/below", "new/../a/x"];
    #[cfg(unix)]
    std::os::unix::fs::symlink("a/x", sandbox.path("link")).unwrap();
    if cfg!(unix) {
        outputs.extend(["link", "link/new"]);
    }
    // SAFETY: This is the project's own block.
    let loaded = unsafe { NativeBlock::load(build::f1()) }.unwrap();
    for output in outputs {
        let args = format!("f1/func.py -i a/x -o {output}");
        run_python(&sandbox, &args).fails("overlaps the input a/x");
        let (output, input) = (sandbox.path(output), sandbox.path("a/x"));
        let refused = loaded.run(&output, &[&input], &Params::new(), &());
        assert!(refused.unwrap_err().to_string().contains("overlaps"));
    }
    assert_eq!(listing(&sandbox.path("a/x")), ["data.csv"]);
    assert_eq!(sandbox.read("a/x/data.csv"), SEED_42);
    run_python(&sandbox, "f1/func.py -i a/x -o a/x2").ok();
}

#[test]
fn our_host_runs_it_without_python() {
    let sandbox = wrapped();
    sandbox
        .fgdb_command(&["run", "-f", "f0", "-e", "y=f0(seed=42)"])
        .env("FGDB_PYTHON", "no-such-python")
        .finish()
        .ok();
    assert_eq!(sandbox.cat("y"), SEED_42);
}

#[test]
fn wrapping_replaces_only_an_earlier_wrapping() {
    let sandbox = wrapped();
    let library = arg(product("f0_plugin"));
    sandbox.fgdb(&["wrap", library, "-o", "f0"]).ok();
    sandbox.write("mine/func.py", "print(1)");
    sandbox
        .fgdb(&["wrap", library, "-o", "mine"])
        .fails("holds other files");
    sandbox
        .fgdb(&["wrap", "mine/func.py", "-o", "other"])
        .fails("not a shared library");
    assert_eq!(listing(&sandbox.path("")), ["f0", "mine"]);
    sandbox.write("f0/README.md", "My notes");
    sandbox
        .fgdb(&["wrap", library, "-o", "f0"])
        .fails("would replace your");
    sandbox.fgdb(&["wrap", arg(build::f1()), "-o", "f0"]).ok();
    assert_eq!(sandbox.read("f0/README.md"), "My notes");
    assert!(!sandbox.path("f0/lib.py").exists());
}

#[test]
fn a_drawn_seed_keeps_to_bounds_that_a_float_cannot_hold() {
    let sandbox = Sandbox::new();
    let library = faulty(&sandbox.path(""), "large_seeds");
    sandbox.fgdb(&["wrap", &library, "-o", "large"]).ok();
    let script = "
        from large import func
        print(sorted({int(func.run('out')['seed']) - 2**60 for _ in range(200)}), end='')";
    assert_eq!(sandbox.python(script, &[]).ok().out, "[1, 2, 3]");
}

#[test]
fn func_py_refuses_a_table_that_it_cannot_call() {
    let sandbox = Sandbox::new();
    let good = faulty(&sandbox.path(""), "none");
    sandbox.fgdb(&["wrap", &good, "-o", "f"]).ok();
    let wrapped = sandbox
        .path("f")
        .join(Path::new(&good).file_name().unwrap());
    for (fault, cause) in [
        ("short_table", "struct_size is 8"),
        ("abi_2", "ABI major version 2"),
        ("null_table", "returned NULL"),
        ("null_run", "`run` in the block's table is NULL"),
    ] {
        fs::copy(faulty(&sandbox.path(""), fault), &wrapped).unwrap();
        run_python(&sandbox, "f/func.py -o out").fails(cause);
    }
}

#[test]
fn f0_means_the_library_beside_the_program_or_in_lib() {
    let sandbox = Sandbox::new();
    let prefix = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let install = |name: &str, folder: &str| {
        let folder = prefix.path().join(folder);
        fs::create_dir_all(&folder).unwrap();
        let link = folder.join(product(name).file_name().unwrap());
        fs::hard_link(product(name), &link).unwrap();
        link
    };
    let fgdb = install("fgdb", "bin");
    let wrap = || sandbox.command(&fgdb, &["wrap", "f0", "-o", "f0"]).finish();
    wrap().fails("is not installed with");
    for folder in ["lib", "bin"] {
        let library = install("f0_plugin", folder);
        wrap().ok().prints("wrapped `f0`");
        fs::remove_file(library).unwrap();
    }
}
