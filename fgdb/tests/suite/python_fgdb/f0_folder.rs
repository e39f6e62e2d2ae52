//! What only f0's wrapped folder has: lib.py and main.py.

use std::fs;

use crate::python_fgdb::wrap::{run_python, wrapped};
use crate::support::build::f0;
use crate::support::build::repo;
use crate::support::sandbox::{SEED_42, listing, snapshot};

#[test]
fn main_py_runs_the_four_unit_tests() {
    let ended = run_python(&wrapped(), "f0/main.py")
        .ok()
        .says("Ran 4 tests");
    for id in ["UT-001", "UT-002", "UT-003", "UT-004"] {
        assert!(ended.err.contains(id), "{}", ended.err);
    }
}

#[test]
fn lib_py_has_the_five_functions() {
    let sandbox = wrapped();
    let script = "
        from f0 import lib
        values = lib.generate_random_numbers(count=20000)
        assert len(values) == 20000 and set(values) <= set(range(1000)) and len(set(values)) > 900
        assert values != lib.generate_random_numbers(20000)
        lib.save_data_to_csv(data=[135, 408, 452, 820, 585], filepath='新/data.csv')
        lib.write_function_notation(filepath='新/func.txt')
        for call, expected in [
            (lambda: lib.save_data_to_csv([1, 2.5], '新/data.csv'), TypeError),
            (lambda: lib.load_data_from_csv('none.csv'), FileNotFoundError),
            (lambda: lib.generate_random_numbers(0), lib.func.BlockError),
        ]:
            try:
                raise SystemExit(f'it returned {call()}')
            except expected:
                pass
        lib.display_data(data=lib.load_data_from_csv(filepath='新/data.csv'))";
    let printed = sandbox.python(script, &[]).ok().out;
    assert_eq!(printed.replace("\r\n", "\n"), SEED_42);
    assert_eq!(sandbox.read("新/data.csv"), SEED_42);
    assert_eq!(sandbox.read("新/func.txt"), "y=f0()\n");
    assert_eq!(listing(&sandbox.path("新")), ["data.csv", "func.txt"]);
}

#[test]
fn lib_py_takes_and_refuses_what_show_does() {
    let sandbox = wrapped();
    let script = "
        import sys
        from f0 import lib
        try:
            print(*lib.load_data_from_csv('in.csv'))
        except lib.func.BlockError as error:
            sys.exit(f'error: {error}')";
    for (text, is_taken) in [
        ("\u{feff}A title\r\nx\r\n\"1\"\r\n2.0\r\n３\r\n", true),
        ("-9223372036854775808\n5", true),
        ("data\n", true),
        ("data\n1\n\"\"\n", false),
        ("data\n1\nNA\n", false),
        ("data\n1\n1_000\n", false),
    ] {
        sandbox.write("in.csv", text);
        let (shown, loaded) = (f0(&sandbox, "--show in.csv"), sandbox.python(script, &[]));
        assert_eq!(loaded.code == Some(0), is_taken, "{}", loaded.err);
        assert_eq!(loaded.err.trim(), shown.err.trim());
        if is_taken {
            assert!(loaded.out.split_whitespace().eq(shown.out.lines().skip(1)));
        }
    }
}

#[test]
fn the_manual_names_a_test_that_exists_for_each_requirement() {
    let manual = fs::read_to_string(repo("docs/f0-specification.md")).unwrap();
    let mut tests = fs::read_to_string(repo("tests/interop/test_f0_speed.py")).unwrap();
    tests += &fs::read_to_string(repo("tests/plugin.rs")).unwrap();
    for folder in ["tests/suite", "fgdb/tests/suite"] {
        for (_, file) in snapshot(&repo(folder)) {
            tests += &String::from_utf8_lossy(&file.bytes);
        }
    }
    for (kind, count) in [("FR", 5), ("NR", 3), ("UT", 4), ("IT", 3)] {
        for number in 1..=count {
            let start = format!("| {kind}-00{number} ");
            let row = manual.lines().find(|row| row.starts_with(&start));
            let test = row.expect(&start).rsplit('`').nth(1).unwrap();
            assert!(tests.contains(&format!(" {test}(")), "{test}");
        }
    }
}
