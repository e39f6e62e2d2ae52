//! The header, and f0 loaded through it from other languages.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use fgdb_loader::{CallObserver, NativeBlock, Params};
use fgdb_tests::build::{self, CC, CXX, compiler, faulty, product, repo};
use fgdb_tests::sandbox::{Finish, SEED_42, Sandbox, arg, listing, python};

#[test]
fn the_header_is_what_the_rust_table_generates() {
    let config = cbindgen::Config::from_file(repo("include/cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new()
        .with_config(config)
        .with_src(repo("include/fgdb-block/src/abi.rs"));
    let mut generated = Vec::new();
    builder.generate().unwrap().write(&mut generated);
    let header = repo("include/fgdb_block.h");
    if std::env::var_os("FGDB_WRITE_HEADER").is_some() {
        fs::write(&header, &generated).unwrap();
    }
    assert!(
        fs::read(header).unwrap() == generated,
        "run `FGDB_WRITE_HEADER=1 cargo test the_header_is`"
    );
}

#[test]
fn the_header_compiles_under_each_standard_and_refuses_packing() {
    let compile = |name, language, flag: &str| {
        compiler(name)
            .args(["-pedantic", "-fsyntax-only", flag, "-x", language])
            .arg(repo("include/fgdb_block.h"))
            .finish()
    };
    for standard in ["c89", "c99", "c11", "c17"] {
        compile(CC, "c", &format!("-std={standard}")).ok();
    }
    for standard in ["c++98", "c++11", "c++17", "c++20"] {
        compile(CXX, "c++", &format!("-std={standard}")).ok();
    }
    compile(CC, "c", "-fpack-struct").fails("fgdb_layout_of_host");
}

#[test]
fn f0_exports_abi_stables_loader_symbol() {
    let name = abi_stable::library::ROOT_MODULE_LOADER_NAME;
    let script = "import ctypes, sys; ctypes.CDLL(sys.argv[1])[sys.argv[2]]";
    let library = arg(product("f0_plugin"));
    Sandbox::new().python(script, &[library, name]).ok();
}

/// Runs `host LIBRARY out`, which must leave seed 42's values and nothing else.
fn assert_runs_f0(sandbox: &Sandbox, host: impl AsRef<Path>, before: &[&str], after: &[&str]) {
    let ended = sandbox
        .command(host, before)
        .arg(product("f0_plugin"))
        .arg("out")
        .args(after)
        .finish()
        .ok();
    assert_eq!(ended.out.trim_end(), "y=f0()");
    assert_eq!(sandbox.read("out/data.csv"), SEED_42);
    assert_eq!(listing(&sandbox.path("out")), ["data.csv", "func.txt"]);
}

/// Runs f1 on f0's result in `out`. Neither runs with another number of inputs.
fn assert_runs_f1(sandbox: &Sandbox, host: impl AsRef<Path>, before: &[&str]) {
    let call = |library: &Path, words: &str| {
        let mut command = sandbox.command(&host, before);
        command.arg(library).args(words.split(' ')).finish()
    };
    call(build::f1(), "y -i out").ok();
    assert_eq!(sandbox.read("y/data.csv"), SEED_42);
    call(build::f1(), "y -i out -i out").fails("takes 1 input(s), not 2");
    call(product("f0_plugin"), "y -i out").fails("takes 0 input(s), not 1");
    // This block reads its input without a look at the count.
    let trusting = faulty(&sandbox.path(""), "static_input");
    call(Path::new(&trusting), "y").fails("takes 1 input(s), not 0");
}

/// Unlike f0, this block does not create its output folder.
fn assert_creates_the_output(sandbox: &Sandbox, host: impl AsRef<Path>, before: &[&str]) {
    let library = faulty(&sandbox.path(""), "accepts_anything");
    let mut command = sandbox.command(host, before);
    command.args([&library, "new"]).finish().ok();
    assert_eq!(listing(&sandbox.path("new")), ["data.csv"]);
}

// These three programs use `dlopen`.
#[cfg(unix)]
#[test]
fn a_c_program_gets_f0s_values_in_memory() {
    let sandbox = Sandbox::new();
    let program = sandbox.path("values");
    let mut cc = compiler(CC);
    cc.arg(repo("docs/examples/values.c"))
        .arg("-o")
        .arg(&program)
        .arg("-ldl");
    cc.finish().ok();
    let call = |library: &Path, params: &[&str]| {
        sandbox
            .command(&program, &[])
            .arg(library)
            .args(params)
            .finish()
    };
    let variables = "k=integer(), x=normal(decimals=3), arm=choice(values=[a, b], weights=[0, 1])";
    let printed = call(
        product("f0_plugin"),
        &["seed", "42", "n", "2", "variables", variables],
    );
    assert_eq!(printed.ok().out, "k: 135 408\nx: 0.083 -1.193\narm: b b\n");
    call(product("f0_plugin"), &["n", "0"]).fails("`n` must be at least 1");
    call(build::f1(), &[]).fails("gives no values in memory");
    assert_eq!(listing(&sandbox.path("")), ["values"]);
}

#[cfg(unix)]
#[test]
fn a_c_program_runs_f0_and_f1() {
    let sandbox = Sandbox::new();
    let host = sandbox.path("host");
    compiler(CC)
        .arg(repo("docs/examples/host.c"))
        .arg("-o")
        .arg(&host)
        .arg("-ldl")
        .finish()
        .ok();
    assert_runs_f0(&sandbox, &host, &[], &["seed", "42"]);
    assert_runs_f1(&sandbox, &host, &[]);
    assert_creates_the_output(&sandbox, &host, &[]);
    sandbox
        .command(host, &[])
        .arg(product("f0_plugin"))
        .args(["out", "m", "1"])
        .finish()
        .fails("`m` is unknown");
}

#[cfg(unix)]
#[test]
fn a_cpp_program_runs_and_cancels_f0() {
    let sandbox = Sandbox::new();
    let host = sandbox.path("host");
    compiler(CXX)
        .arg(build::fixture("native/host.cpp"))
        .arg("-o")
        .arg(&host)
        .arg("-ldl")
        .finish()
        .ok();
    assert_runs_f0(&sandbox, host, &[], &[]);
}

#[cfg(all(unix, target_arch = "x86_64"))]
#[test]
fn a_host_may_have_any_floating_point_state_and_may_unload_the_library() {
    let sandbox = Sandbox::new();
    let host = sandbox.path("host");
    let mut cc = compiler(CC);
    cc.arg(build::fixture("native/odd_host.c"))
        .arg("-o")
        .arg(&host);
    cc.args(["-ldl", "-lm", "-pthread"]).finish().ok();
    let data_in = |state: &str, params: &str| {
        let mut command = sandbox.command(&host, &[state, arg(product("f0_plugin")), state]);
        let params = format!("seed 1 distribution normal {params}");
        command.args(params.split(' ')).finish().ok();
        sandbox.read(&format!("{state}/data.csv"))
    };
    // The last has enough values for several threads.
    for params in ["n 100 sd 0.1", "n 100 sd 1e-310", "n 330000 decimals 15"] {
        let usual = data_in("usual", params);
        for state in ["upward", "flush", "trap", "changed-in-callback"] {
            assert!(data_in(state, params) == usual, "{state}, {params}");
        }
    }
}

#[test]
fn python_ctypes_runs_f0_and_f1() {
    let (sandbox, host) = (Sandbox::new(), repo("docs/examples/host.py"));
    assert_runs_f0(&sandbox, python(), &[arg(&host)], &[]);
    assert_runs_f1(&sandbox, python(), &[arg(&host)]);
    assert_creates_the_output(&sandbox, python(), &[arg(&host)]);
}

#[test]
fn the_test_of_the_f1_example_passes() {
    let sandbox = Sandbox::new();
    let mut tests = sandbox.command(build::f1_as("test"), &[]);
    tests.finish().ok().prints("1 passed");
}

#[test]
fn a_rust_program_runs_f0_and_f1() {
    let (sandbox, host) = (Sandbox::new(), build::rust_host());
    assert_runs_f0(&sandbox, &host, &[], &[]);
    assert_runs_f1(&sandbox, &host, &[]);
    assert_creates_the_output(&sandbox, &host, &[]);
}

#[test]
#[allow(unsafe_code)]
fn different_libraries_work_side_by_side_in_one_process() {
    let sandbox = Sandbox::new();
    let paths = [
        product("f0_plugin").into(),
        build::f1().to_owned(),
        faulty(&sandbox.path(""), "none").into(),
    ];
    // SAFETY: These are the project's own blocks.
    let [f0, f1, c] = paths.map(|path| unsafe { NativeBlock::load(&path) }.unwrap());
    assert_eq!(
        [f0.notation(), f1.notation(), c.notation()],
        ["y=f0()", "y=f1(x)", "y=faulty()"]
    );

    let params = |name: &str, value: &str| Params::from([(name.into(), value.into())]);
    let x = sandbox.path("x");
    let y = sandbox.path("y");
    fs::create_dir(&y).unwrap();
    f0.run(&x, &[], &params("seed", "42"), &()).unwrap();
    f1.run(&y, &[&x], &params("b", "0.5"), &()).unwrap();
    assert_eq!(
        sandbox.read("y/data.csv"),
        "data\n135.5\n408.5\n452.5\n820.5\n585.5\n"
    );
    assert_eq!(
        f1.run(&y, &[], &Params::new(), &())
            .unwrap_err()
            .to_string(),
        "`y=f1(x)` takes 1 input(s), not 0"
    );
}

#[test]
#[allow(unsafe_code)]
fn a_panic_of_the_observer_stops_the_block_and_reaches_the_caller() {
    struct Panics;
    impl CallObserver for Panics {
        fn progress(&self, _done: u64, _total: u64) {
            panic!("from the observer");
        }
    }
    let sandbox = Sandbox::new();
    // SAFETY: This is the project's own block.
    let f0 = unsafe { NativeBlock::load(product("f0_plugin")) }.unwrap();
    let params = Params::from([("n".into(), "1000000".into())]);
    let run = || f0.run(&sandbox.path(""), &[], &params, &Panics);
    let panic = catch_unwind(AssertUnwindSafe(run)).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&"from the observer"));
    assert_eq!(listing(&sandbox.path("")), [""; 0]);
}
