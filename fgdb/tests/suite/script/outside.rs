//! The files, programs and variables that a step uses from outside its blocks.

use std::process::Command;

use serde_json::Value;

use crate::support::sandbox::{Finish, Sandbox, arg, snapshot, text};

const THREADS: [&str; 4] = [
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
];

/// Prints the files of y.zip that have its argument.
const SEARCH_ARCHIVE: &str = "import sys, zipfile
archive = zipfile.ZipFile('y.zip')
print([name for name in archive.namelist() if sys.argv[1].encode() in archive.read(name)])";

/// A store whose block `f` has that body, and then writes `K`.
fn with_body(body: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.python_block(
        "f",
        &format!("{body}\n(out / 'data.csv').write_text(str(K))"),
    );
    sandbox
}

/// The sandbox is the user's home too, so the key of the variables is its own.
fn fgdb(sandbox: &Sandbox, args: &[&str]) -> Command {
    let mut command = sandbox.fgdb_command(&["--json"]);
    command
        .args(args)
        .env("HOME", sandbox.path(""))
        .env("USERPROFILE", sandbox.path(""));
    for name in THREADS {
        command.env_remove(name);
    }
    command
}

fn rerun(sandbox: &Sandbox, variables: &[(&str, &str)]) -> Value {
    let mut command = fgdb(sandbox, &["run", "--reuse", "-e", "y=f()"]);
    command
        .envs(variables.iter().copied())
        .finish()
        .ok()
        .json()
        .remove(0)
}

/// `reused`, or why the step ran.
fn why(sandbox: &Sandbox, variables: &[(&str, &str)]) -> String {
    let run = rerun(sandbox, variables);
    run["reason"]
        .as_str()
        .unwrap_or(text(&run, "status"))
        .into()
}

#[test]
fn a_change_to_a_file_that_was_read_reruns_the_step_however_it_was_read() {
    for body in [
        "K = (home / 'lab/gain.txt').read_text()",
        "K = open('../../../lab/gain.txt').read()",
        "K = os.read(os.open(home / 'lab/gain.txt', os.O_RDONLY), 9).decode()",
        "shutil.copyfile(home / 'lab/gain.txt', out / 'copy')\nK = (out / 'copy').read_text()",
        "code = 'import sys; sys.stdout.write(open(sys.argv[1]).read())'\n\
         K = subprocess.check_output([sys.executable, '-I', '-c', code, home / 'lab/gain.txt'], text=True)",
    ] {
        let sandbox = with_body(body);
        sandbox.write("lab/gain.txt", "1");
        rerun(&sandbox, &[]);
        assert_eq!(why(&sandbox, &[]), "reused", "{body}");
        sandbox.write("lab/gain.txt", "2");
        sandbox.fgdb(&["status"]).prints("gain.txt has changed");
        assert!(why(&sandbox, &[]).ends_with("gain.txt changed"), "{body}");
        assert_eq!(sandbox.cat("y"), "2");
    }
}

#[test]
fn so_does_a_file_that_appears_where_the_step_had_looked() {
    for body in [
        "K = len(list((home / 'lab').glob('*.txt')))",
        "try:\n    K = open(home / 'lab/new.txt').read()\nexcept FileNotFoundError:\n    K = 0",
    ] {
        let sandbox = with_body(body);
        sandbox.write("lab/other.csv", "");
        rerun(&sandbox, &[]);
        sandbox.write("lab/.DS_Store", "");
        assert_eq!(why(&sandbox, &[]), "reused");
        sandbox.write("lab/new.txt", "1");
        rerun(&sandbox, &[]);
        assert_eq!(sandbox.cat("y"), "1");
    }
}

#[test]
fn so_does_a_new_folder_an_edited_cache_and_a_database() {
    let make_database =
        "import sqlite3; sqlite3.connect('lab/a.db').execute('PRAGMA user_version = 5')";
    for (body, edit) in [
        (
            "import glob\nK = len(glob.glob(str(home / 'lab/more/*')))",
            "import os; os.makedirs('lab/more/a')",
        ),
        (
            "cache = home / 'lab/cache'\nif not cache.exists(): cache.write_text('0')\nK = cache.read_text()",
            "open('lab/cache', 'w').write('1')",
        ),
        (
            "import sqlite3\nuri = (home / 'lab/a.db').as_uri() + '?mode=ro'\n\
             K = sqlite3.connect(uri, uri=True).execute('PRAGMA user_version').fetchone()[0] // 5",
            make_database,
        ),
    ] {
        let sandbox = with_body(body);
        sandbox.write("lab/a.db", "");
        rerun(&sandbox, &[]);
        assert_eq!(
            [why(&sandbox, &[]), sandbox.cat("y")],
            ["reused", "0"],
            "{body}"
        );
        sandbox.python(edit, &[]).ok();
        rerun(&sandbox, &[]);
        assert_eq!(sandbox.cat("y"), "1", "{body}");
    }
}

#[cfg(unix)]
#[test]
fn a_link_that_leads_elsewhere_and_a_program_in_another_folder_are_noticed() {
    for body in [
        "K = open(home / 'lab (1)/../lab (1)/latest').read()[-1]",
        "K = subprocess.check_output(['./latest'], cwd=home / 'lab (1)', text=True)[0]",
        "K = os.popen(f'cd \"{home}/lab (1)\" && ./latest').read()[0]",
        "K = os.popen(f'cat < \"{home}/lab (1)/latest\"').read()[-1]",
    ] {
        let sandbox = with_body(body);
        for value in ["1", "2"] {
            let (file, link) = (format!("lab (1)/{value}"), sandbox.path("lab (1)/latest"));
            sandbox.write(&file, format!("#!/bin/sh\necho {value}"));
            crate::platform::unix::set_mode(&sandbox.path(&file), 0o755);
            let _ = std::fs::remove_file(&link);
            std::os::unix::fs::symlink(value, link).unwrap();
            rerun(&sandbox, &[]);
            assert_eq!(
                [why(&sandbox, &[]), sandbox.cat("y")],
                ["reused", value],
                "{body}"
            );
        }
    }
}

#[test]
fn a_path_that_was_made_from_a_variable_stays_out_of_an_archive() {
    let sandbox = with_body("K = open(os.path.join(os.environ['LAB'], 'k')).read()");
    sandbox.write("hunter2/k", "1");
    rerun(&sandbox, &[("LAB", arg(&sandbox.path("hunter2")))]);
    sandbox.fgdb(&["export", "y", "-o", "y.zip"]).ok();
    sandbox
        .python(SEARCH_ARCHIVE, &["hunter2"])
        .ok()
        .prints("[]");
}

#[test]
fn a_steps_own_files_and_the_installation_are_not_recorded() {
    let sandbox = with_body(
        "import csv, json, tempfile, linecache
index = list(csv.DictReader(open(inputs[0] / 'index.csv')))
K = (inputs[0] / index[0]['path'] / 'data.csv').read_text() + open(__file__).read() + open(json.__file__).read()
for path in [Path('here'), out / 'there']:
    path.write_text('1')
    K += path.read_text()
with tempfile.TemporaryDirectory() as folder:
    os.listdir(folder)
os.listdir(), os.listdir(inputs[0]), dict(os.environ), os.environ.copy(), {**os.environ}
os.environ['SOURCE_DATE_EPOCH'], subprocess.run([sys.executable, '-c', ''], check=True)",
    );
    let y = sandbox.runs("x[rep=1..2]=f0()\ny=f(x[*])").remove(2);
    let environment = &y["environment"];
    for key in ["reads", "programs", "variables"] {
        assert_eq!(environment[key], Value::Null, "{environment}");
    }
    assert_eq!(environment["complete"], true);
}

#[test]
fn a_file_whose_path_is_a_parameter_counts_even_if_no_read_is_seen() {
    let sandbox = with_body("K = 1");
    for name in ["k", "table"] {
        sandbox.write("gain.txt", "1");
        let line = format!("y=f({name}='{}')", arg(&sandbox.path("gain.txt")));
        for (content, computed) in [("1", 1), ("1", 0), ("2", 1)] {
            sandbox.write("gain.txt", content);
            assert_eq!(sandbox.computed(&["-e", &line]).len(), computed);
        }
    }
}

#[test]
fn a_variable_reruns_the_step_and_its_value_is_nowhere() {
    for read in [
        "os.environ['LAB']",
        "os.getenv('LAB')",
        "os.path.expandvars('$LAB')",
    ] {
        let sandbox = with_body(&format!("K = len({read}) + ('OTHER' in os.environ)"));
        let y = rerun(&sandbox, &[("LAB", "hunter2")]);
        assert_eq!(
            why(&sandbox, &[("LAB", "hunter2"), ("UNREAD", "1")]),
            "reused"
        );
        assert_eq!(
            why(&sandbox, &[("LAB", "hunter3")]),
            "the variable LAB changed"
        );
        assert_eq!(
            why(&sandbox, &[("LAB", "hunter3"), ("OTHER", "")]),
            "the variable OTHER is there now"
        );

        let key = sandbox.read(".fgdb-key");
        for (path, file) in snapshot(&sandbox.path("store")) {
            let stored = String::from_utf8_lossy(&file.bytes);
            assert!(
                !stored.contains("hunter") && !stored.contains(&key),
                "{path:?}"
            );
        }
        sandbox
            .fgdb(&["export", text(&y, "code"), "-o", "y.zip"])
            .ok();
        let hash = text(&y["environment"]["variables"], "LAB");
        sandbox.python(SEARCH_ARCHIVE, &[hash]).ok().prints("[]");
    }
}

#[cfg(unix)]
#[test]
fn another_program_of_the_same_name_reruns_the_step() {
    for call in [
        "subprocess.check_output(['labtool'], text=True)",
        "os.popen('A=1 labtool | cat').read()",
        "os.system('true && labtool > said') or open('said').read()",
    ] {
        let sandbox = with_body(&format!("K = {call}"));
        let path = |folder: &str| format!("{}:/usr/bin:/bin", arg(&sandbox.path(folder)));
        for (folder, said) in [("first", "1"), ("same", "1"), ("other", "2")] {
            sandbox.write(
                &format!("{folder}/labtool"),
                format!("#!/bin/sh\necho {said}"),
            );
            crate::platform::unix::set_mode(&sandbox.path(folder).join("labtool"), 0o755);
        }
        rerun(&sandbox, &[("PATH", &path("first"))]);
        assert_eq!(
            why(&sandbox, &[("PATH", &path("same"))]),
            "reused",
            "{call}"
        );
        assert_eq!(
            why(&sandbox, &[("PATH", &path("other"))]),
            "the program labtool changed"
        );
    }
}

#[test]
fn steps_side_by_side_share_the_cores_and_a_replay_has_the_same_threads() {
    let sandbox =
        with_body("K = [os.getenv(name + '_NUM_THREADS') for name in ('OMP', 'OPENBLAS', 'MKL')]");
    let many = ["run", "-j", "1024", "-e", "y=f()"];
    for (args, users, seen) in [
        (&many[..], "", "['1', '1', '1']"),
        (&many[..], "3", "['3', None, None]"),
        (&["run", "-e", "y=f()"][..], "", "[None, None, None]"),
    ] {
        let y = fgdb(&sandbox, args)
            .env(THREADS[0], users)
            .finish()
            .ok()
            .json()
            .remove(0);
        assert_eq!(sandbox.cat("y"), seen);
        assert_eq!(y["environment"]["variables"]["MKL_NUM_THREADS"], "absent");
        fgdb(&sandbox, &["replay", "y", "-j", "2"])
            .env(THREADS[1], "7")
            .finish()
            .ok();
    }
}

#[test]
fn the_time_zone_and_the_locale_count_for_every_script_and_are_no_secrets() {
    let sandbox = with_body("K = 1");
    let y = rerun(&sandbox, &[("TZ", "UTC0"), ("LC_COLLATE", "C")]);
    assert_eq!(y["environment"]["locale"]["TZ"], "UTC0");
    let in_japan = [("TZ", "JST-9"), ("LC_COLLATE", "C")];
    assert_eq!(why(&sandbox, &in_japan), "TZ was UTC0 and is now JST-9");
    assert_eq!(why(&sandbox, &in_japan), "reused");
    assert_eq!(
        why(&sandbox, &in_japan[..1]),
        "LC_COLLATE was C and is now unset"
    );
}

#[test]
fn a_module_that_was_missing_or_hides_a_standard_one_reruns_the_step_and_no_other_does() {
    for module in ["local_settings", "colorsys"] {
        let sandbox = Sandbox::new();
        let body = format!(
            "try:\n    import {module} as found\nexcept ImportError:\n    found = None\n\
             (out / 'data.csv').write_text(str(getattr(found, 'K', 0)))"
        );
        sandbox.write_script("src/f.py", &body);
        sandbox.fgdb(&["add-block", "-f", "src/f.py"]).ok();
        rerun(&sandbox, &[]);
        sandbox.write("src/other.py", "K = 2");
        assert_eq!(why(&sandbox, &[]), "reused");
        sandbox.write(&format!("src/{module}.py"), "K = 1");
        assert_eq!(
            why(&sandbox, &[]),
            format!("a new module {module} would be imported")
        );
        assert_eq!(sandbox.cat("y"), "1");
    }
}

#[test]
fn export_names_an_outside_file_and_a_replay_that_lacks_it_says_so() {
    let sandbox = with_body("K = open(os.path.realpath(rest[0][7:]) + '.txt').read()");
    sandbox.write("lab/gain.txt", "1");
    sandbox.runs(&format!("y=f(stem='{}')", arg(&sandbox.path("lab/gain"))));
    let exported = sandbox.fgdb(&["export", "y", "-o", "y.zip"]).ok();
    exported
        .says("the archive lacks ")
        .says("gain.txt, which `y` read");
    std::fs::remove_file(sandbox.path("lab/gain.txt")).unwrap();
    let replayed = sandbox.fgdb(&["replay", "y"]);
    replayed.fails("gain.txt from outside the store, which this machine lacks");
}
