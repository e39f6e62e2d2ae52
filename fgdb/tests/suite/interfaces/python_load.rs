//! `fgdb.load`, from the package's sources.

use fgdb_block::host::Seeds;
use fgdb_block::{Manifest, Parameter};
use serde_json::json;

use crate::support::build::{self, c_library, faulty, library_file, product, repo};
use crate::support::sandbox::{Ended, Finish, SEED_42, Sandbox, arg, dedent, listing, python};

const START: &str = "
    import _thread, os, signal, sys, time, fgdb
    f0, *others = [fgdb.load(path) for path in sys.argv[1:]]

    def raised(call, expected=fgdb.Error):
        try:
            raise SystemExit(f'it returned {call()}')
        except expected as error:
            return error";

/// Runs a script in which `f0` and `others` are loaded.
pub(crate) fn with_blocks(sandbox: &Sandbox, others: &[&str], script: &str) -> Ended {
    let script = [START, script].map(dedent).concat();
    let mut command = sandbox.command(python(), &["-B", "-c", &script]);
    command.env("PYTHONPATH", repo("fgdb/python"));
    command.arg(product("f0_plugin")).args(others).finish().ok()
}

#[test]
fn a_block_runs_with_inputs_parameters_and_progress() {
    let sandbox = Sandbox::new();
    let script = "
        (f1,) = others
        assert f1.notation == 'y=f1(x)'
        assert [(one['name'], one['default']) for one in f1.parameters] == [('a', '1'), ('b', '0')]
        assert f0.run('a/x', seed=42, n=5.0) == {'seed': '42', 'n': '5'}
        reports = []
        given = f1.run('y', inputs=['a/x'], progress=lambda *report: reports.append(report), a=2)
        assert given == {'a': '2'} and reports[-1] == (25, 25), reports
        drawn = f0.run('drawn', replace=False)
        assert drawn['replace'] == 'false'
        f0.run('again', **drawn)";
    with_blocks(&sandbox, &[arg(build::f1())], script);
    assert_eq!(sandbox.read("a/x/data.csv"), SEED_42);
    assert_eq!(
        sandbox.read("y/data.csv"),
        "data\n270\n816\n904\n1640\n1170\n"
    );
    assert_eq!(
        sandbox.read("drawn/data.csv"),
        sandbox.read("again/data.csv")
    );
}

#[test]
fn a_failure_is_an_exception_and_leaves_no_folder() {
    let sandbox = Sandbox::new();
    let blocks = Sandbox::new();
    let [silent, lax] =
        ["silent_failure", "accepts_anything"].map(|fault| faulty(&blocks.path(""), fault));
    let script = "
        silent, lax = others
        for call, kind, cause in [
            (lambda: f0.run('out', n=0), 'usage', 'at least 1'),
            (lambda: f0.run('out', n=2.5), 'usage', 'whole number'),
            (lambda: f0.run('out', seed=1e19), 'usage', 'whole number'),
            (lambda: f0.run('out', ['.']), 'usage', 'takes 0 input(s)'),
            (lambda: lax.run('out', sead=1), 'usage', '`sead` is unknown'),
            (lambda: f0.run(os.__file__), 'other', 'cannot create the folder'),
            (lambda: silent.run('out'), 'other', 'status 7'),
            (lambda: fgdb.load('none.so'), 'not_found', 'none.so'),
            (lambda: fgdb.load(os.__file__), 'other', 'cannot load'),
            (lambda: fgdb.load('.'), 'other', 'no block.json'),
        ]:
            error = raised(call)
            assert error.kind == kind and cause in error.message, (error.kind, error)";
    with_blocks(&sandbox, &[&silent, &lax], script);
    assert_eq!(listing(&sandbox.path("")), [""; 0]);
}

#[test]
fn ctrl_c_or_an_exception_in_progress_cancels_the_run() {
    let sandbox = Sandbox::new();
    let script = "
        signal.signal(signal.SIGINT, signal.default_int_handler)
        for stop, expected in [(_thread.interrupt_main, KeyboardInterrupt), (lambda: 1 / 0, ZeroDivisionError)]:
            raised(lambda: f0.run('out', n=10**10, progress=lambda *_: stop()), expected)
            assert not os.listdir()
        (ramp,) = others
        f0.run('out', seed=42)
        raised(lambda: ramp.run('out', n=10**9, progress=lambda *_: 1 / 0), ZeroDivisionError)";
    let blocks = Sandbox::new();
    let ramp = c_library(
        &repo("docs/examples/ramp.c"),
        blocks.path(&library_file("ramp")),
        &[],
    );
    with_blocks(&sandbox, &[arg(&ramp)], script);
    assert_eq!(listing(&sandbox.path("out")), ["data.csv", "func.txt"]);
    assert_eq!(sandbox.read("out/data.csv"), SEED_42);
}

// Windows lets nobody replace a library that is loaded.
#[cfg(unix)]
#[test]
fn a_library_that_was_built_again_is_not_taken_for_its_old_code() {
    let sandbox = Sandbox::new();
    std::fs::copy(build::f1(), sandbox.path("new.so")).unwrap();
    let library = faulty(&sandbox.path(""), "none");
    let script = "
        assert fgdb.load(sys.argv[2]).notation == 'y=faulty()'
        os.replace('new.so', sys.argv[2])
        assert 'restart Python' in raised(lambda: fgdb.load(sys.argv[2])).hint";
    with_blocks(&sandbox, &[&library], script);
}

#[test]
fn seeds_are_drawn_from_the_range_that_the_command_uses() {
    let large = (1_i128 << 60) + 1;
    let seed = || Parameter::integer("seed", "");
    let mut cases = Vec::new();
    for seed in [
        seed(),
        seed().min(0).max(u64::MAX),
        seed().min(-9).max(6),
        seed().max(-5),
        seed().min(large),
        seed().min(large).max(large + 2),
        Parameter::number("seed", "").min("0.5").max("1e3"),
    ] {
        let manifest = Manifest::new("", "", [seed.clone()]);
        let Some(Seeds::Between { low, high }) = Seeds::of(&manifest) else {
            panic!("{seed:?} has a range");
        };
        cases.push(json!([seed, low.to_string(), high.to_string()]));
    }
    let script = "
        import json
        from fgdb import _native
        for declared, low, high in json.load(open('cases.json')):
            _native.secrets.randbelow = lambda count: 0
            assert _native._draw_seed(declared) == low, declared
            _native.secrets.randbelow = lambda count: count - 1
            assert _native._draw_seed(declared) == high, declared";
    let sandbox = Sandbox::new();
    sandbox.write("cases.json", json!(cases).to_string());
    with_blocks(&sandbox, &[], script);
}
