//! Blocks and stores that go from one system to another.

use std::fs;

use crate::support::build::faulty;
use crate::support::sandbox::{Finish, SEED_42, Sandbox, column, file_of, tamper, text};

const COMPOSED: &str = "データ.csv";
const DECOMPOSED: &str = "テ\u{3099}ータ.csv";

#[test]
fn the_builtin_f0_can_take_its_name_back_or_have_another() {
    let sandbox = Sandbox::new();
    let other = faulty(&sandbox.path(""), "none");
    sandbox
        .fgdb(&["add-block", "-f", &other, "--name", "f0"])
        .ok();
    sandbox
        .fgdb(&["add-block", "-f", "builtin:f0", "--name", "g"])
        .ok();
    sandbox.run("x=g(seed=42)\ny=f0(seed=2)").ok();
    assert_eq!([sandbox.cat("x"), sandbox.cat("y")], [SEED_42, "data\n2\n"]);

    sandbox
        .fgdb(&["run", "-f", "builtin:f0", "-e", "y=f0(seed=42)"])
        .ok();
    assert_eq!(sandbox.cat("y"), SEED_42);
    let unknown = sandbox.fgdb(&["add-block", "-f", "builtin:f9"]);
    unknown.fails("no built-in block `f9`");
}

#[test]
fn a_file_whose_name_was_decomposed_is_still_found_and_checked() {
    let sandbox = Sandbox::new();
    sandbox.python_block("named", &format!("(out / '{COMPOSED}').write_text('1')"));
    let y = &sandbox.runs("y=named()")[0];
    fs::rename(file_of(y, COMPOSED), file_of(y, DECOMPOSED)).unwrap();
    sandbox.assert_clean();
    assert_eq!(sandbox.cat("y"), "1");
    sandbox.fgdb(&["replay", "y"]).ok();

    tamper(&file_of(y, DECOMPOSED), "2");
    let found = sandbox.fgdb(&["--json", "verify"]).fails("damaged").json();
    assert_eq!(found.len(), 2);
    assert_eq!(found[0]["problem"], "changed");
}

#[test]
fn replay_says_when_only_line_ends_differ() {
    let sandbox = Sandbox::new();
    let body = "
        for name in 'ab':
            (out / name).write_bytes(Path(os.environ['SOURCE'], name).read_bytes())";
    sandbox.python_block("copy", body);
    let with_files = |a: &str, b: &str, args: &[&str]| {
        sandbox.write("a", a);
        sandbox.write("b", b);
        let mut fgdb = sandbox.fgdb_command(&["--json"]);
        fgdb.args(args).env("SOURCE", sandbox.path("")).finish()
    };
    let y = with_files("1\n2\n", "3\n", &["run", "-e", "y=copy()"]).ok();
    let detail = |a, b| {
        let steps = with_files(a, b, &["replay", "y"]).fails("differs").json();
        assert_eq!(column(&steps, "outcome"), ["different"]);
        let detail = text(&steps[0], "detail");
        let (of_files, _) = detail.split_once("; the environment differs").unwrap();
        of_files.to_owned()
    };
    for a in ["1\r\n2\r\n", "1\n2\r\r\n"] {
        assert!(detail(a, "3\r\n").starts_with("a differs only in its line ends"));
    }
    for a in ["1\r\n9\r\n", "1\r\n2", "1\r2\r", "\r1\n2\n"] {
        assert_eq!(detail(a, "3\n"), "a differs");
    }
    assert_eq!(detail("1\r\n2\r\n", "9\n"), "b differs");

    tamper(&file_of(&y.json()[0], "a"), "9\n");
    assert_eq!(detail("9\r\n", "3\n"), "a differs");
}

#[test]
fn an_encoding_error_in_a_python_block_has_a_hint() {
    let sandbox = Sandbox::new();
    sandbox.python_block("writes", "(out / 'a').write_text('é', encoding='cp932')");
    sandbox.python_block("reads", r"b'\x81'.decode('cp932')");
    for line in ["y=writes()", "y=reads()"] {
        sandbox
            .run(line)
            .fails("codeError")
            .says(r#"encoding="utf-8""#);
    }
}
