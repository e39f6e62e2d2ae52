//! Values in memory from Python, with no NumPy, and `fgdb check` of a block that offers them.

use crate::interfaces::python_load::with_blocks;
use crate::support::build::{self, c_library, library_file, repo};
use crate::support::sandbox::{Sandbox, arg, listing};

#[test]
fn lists_have_the_values_of_the_file_and_the_seed_can_be_learnt() {
    let sandbox = Sandbox::new();
    let script = r#"
        import csv, tempfile
        assert f0.lists(seed=42) == {'data': [135, 408, 452, 820, 585]} and f0.last_seed == 42
        table = f0.lists(n=300, variables='k=poisson(mean=3), 群=choice(values=["a, b", 薬]), x=t(df=2, decimals=3)')
        seed = f0.last_seed
        assert f0.lists(values=['a, "b"', "'c", 'd)'], weights=[1, 0, 0], distribution='choice', n=1)['data'] == ['a, "b"']
        with tempfile.TemporaryDirectory() as folder:
            f0.run(folder, n=300, seed=seed, variables='k=poisson(mean=3), 群=choice(values=["a, b", 薬]), x=t(df=2, decimals=3)')
            with open(folder + '/data.csv', encoding='utf-8') as file:
                header, *rows = csv.reader(file)
        assert header == list(table)
        assert [(int(k), label, float(x)) for k, label, x in rows] == list(zip(*table.values()))

        for call, kind, cause in [
            (lambda: f0.lists(n=0), 'usage', 'at least 1'),
            (lambda: f0.array(columns='a,b'), 'usage', '2 columns'),
            (lambda: f0.lists(inputs='.'), 'usage', 'takes 0 input(s)'),
            (lambda: others[0].lists(inputs='.'), 'not_found', 'no values in memory'),
        ]:
            error = raised(call)
            assert error.kind == kind and cause in error.message, error
        raised(lambda: f0.lists(n=10**11, columns='a,b,c,d,e,f,g,h,i'), MemoryError)
        sys.modules['numpy'] = None
        assert 'need NumPy' in raised(f0.array).message"#;
    with_blocks(&sandbox, &[arg(build::f1())], script);
    assert_eq!(listing(&sandbox.path("")), [""; 0]);
}

#[test]
fn ctrl_c_stops_a_large_call_while_other_threads_run() {
    let script = "
        import threading
        from fgdb import _abi
        signal.signal(signal.SIGINT, signal.default_int_handler)
        ended, work = [], _abi.Call._work
        def noting_work(call, *arguments):
            if threading.current_thread() is not threading.main_thread():
                threading.Timer(0.01, _thread.interrupt_main).start()
            work(call, *arguments)
            ended.append(call.error)
        _abi.Call._work = noting_work
        slow = dict(distribution='beta', alpha=0.5, beta=0.5, algorithm='chacha20')
        raised(lambda: f0.lists(n=10**8, **slow), KeyboardInterrupt)
        assert ended[-1].startswith(b'cancelled'), ended";
    with_blocks(&Sandbox::new(), &[], script);
}

#[cfg(unix)]
#[test]
fn no_ctrl_c_is_lost_among_small_calls_and_a_fork_gets_the_same_values() {
    let script = "
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        def draw_until_interrupted():
            signal.setitimer(signal.ITIMER_REAL, 0.001)
            for _ in range(100_000):
                f0.lists(seed=1)
        for _ in range(300):
            raised(draw_until_interrupted, KeyboardInterrupt)

        draw = lambda: f0.lists(n=300_000, seed=1, distribution='poisson', mean=3)
        before, drawn = draw(), f0.lists(n=20)
        if os.fork() == 0:
            os._exit(0 if draw() == before and f0.lists(n=20) != drawn else 1)
        assert os.wait()[1] == 0";
    assert_eq!(with_blocks(&Sandbox::new(), &[], script).err, "");
}

#[test]
fn the_check_finds_each_fault_of_the_extension() {
    let sandbox = Sandbox::new();
    for (fault, line) in [
        ("none", "pass            values"),
        ("no_fill", "a function in its FgdbValues is NULL"),
        ("unknown_type", "cannot have type 9"),
        ("trusts_rows", "`fill` accepted a buffer that is too short"),
        ("trusts_type", "`fill` accepted a buffer of the wrong type"),
        (
            "other_name",
            "the name of a column is not as in its data.csv",
        ),
        ("other_value", "row 2 of `k` is not as in its data.csv"),
        ("no_such_label", "row 2 of `k` is not as in its data.csv"),
    ] {
        let library = sandbox.path(&library_file(fault));
        let library = c_library(
            &repo("tests/fixtures/native/values.c"),
            library,
            &[format!("-DFAULT=\"{fault}\"")],
        );
        sandbox.fgdb(&["check", arg(&library)]).prints(line);
    }
}
