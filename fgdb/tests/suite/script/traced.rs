//! What the tracer sees of a step on Linux, in any language.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::build::{c_library, fixture};
use crate::support::sandbox::{Finish, Sandbox, arg, text, wait_until};
use crate::worker::launcher::launcher;

/// Prints the file that `LAB_FILE` was defined as.
const READER: &str = r#"#include <stdio.h>
int main(void) { return putchar(fgetc(fopen(LAB_FILE, "r"))) == EOF; }"#;

/// A store whose block `f` is a shell script that prints its value. `$LAB` is a folder outside it.
fn with_shell(body: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let lab = sandbox.path("my lab");
    sandbox.write("my lab/gain", "1");
    sandbox.write("f/block.json", r#"{"command": ["sh", "f.sh"]}"#);
    let script = format!("LAB='{}'\n{{ {body}\n}} > data.csv", arg(&lab));
    sandbox.write("f/f.sh", script);
    sandbox.fgdb(&["add-block", "-f", "f"]).ok();
    sandbox
}

fn rerun(sandbox: &Sandbox, flags: &[&str]) -> Value {
    let args = [&["run", "--reuse", "-e", "y=f()"], flags].concat();
    sandbox.json(&args).remove(0)
}

/// The step gives `before`, is reused, and after the edit gives `after`.
#[track_caller]
fn assert_follows(sandbox: &Sandbox, flags: &[&str], before: &str, edit: impl Fn(), after: &str) {
    rerun(sandbox, flags);
    assert_eq!(sandbox.cat("y").trim(), before);
    let again = rerun(sandbox, flags);
    assert_eq!(again["status"], "reused", "{again}");
    sandbox.fgdb(&["status"]).prints("is up to date");
    edit();
    sandbox.fgdb(&["status"]).prints("has changed");
    rerun(sandbox, flags);
    assert_eq!(sandbox.cat("y").trim(), after);
}

fn compile(sandbox: &Sandbox, source: &str, output: &str, flags: &[&str]) {
    sandbox.write("source.c", source);
    let file = format!("-DLAB_FILE={:?}", arg(&sandbox.path("my lab/gain")));
    let mut cc = Command::new("cc");
    cc.current_dir(sandbox.path(""));
    cc.args(["source.c", &file, "-o", output]).args(flags);
    cc.finish().ok();
}

#[test]
fn a_file_counts_however_a_shell_or_its_children_read_it() {
    for body in [
        r#"read -r gain < "$LAB/gain"; echo $gain"#,
        r#"cd "$LAB" && cat g*"#,
        r#"env -i /bin/cat "$LAB/gain""#,
        r#"find "$LAB" -type f -exec cat {} +"#,
        r#"awk "BEGIN { system(\"cat '$LAB/gain'\") }""#,
        r#"ln -s "$LAB" here; cat here/gain; rm here"#,
        r#"t=$(mktemp -d); ln -s "$LAB" $t/l; cat $t/l/gain; rm -r $t"#,
        r#"tar -cf - -C "$LAB" . | tar -xOf -"#,
    ] {
        let sandbox = with_shell(body);
        assert_follows(
            &sandbox,
            &[],
            "1",
            || sandbox.write("my lab/gain", "2"),
            "2",
        );
    }
}

#[test]
fn so_does_a_path_that_was_only_looked_for_or_listed() {
    for body in [
        r#"test -e "$LAB/new" && echo 1 || echo 0"#,
        r#"ls "$LAB" | grep -c new || true"#,
        r#"set -- "$LAB"/*; echo $(($# - 1))"#,
    ] {
        let sandbox = with_shell(body);
        assert_follows(&sandbox, &[], "0", || sandbox.write("my lab/new", ""), "1");
    }
    let sandbox = with_shell(r#"test -f "$LAB/gain" && echo 1 || echo 0"#);
    let remove = || fs::remove_file(sandbox.path("my lab/gain")).unwrap();
    assert_follows(&sandbox, &[], "1", remove, "0");
    let sandbox = with_shell(r#"stat -c %s "$LAB/gain""#);
    assert_follows(
        &sandbox,
        &[],
        "1",
        || sandbox.write("my lab/gain", "22"),
        "2",
    );
}

#[test]
fn a_link_counts_as_it_was_followed_also_if_the_step_resolves_it_first() {
    for body in [
        r#"cat "$LAB/latest/gain""#,
        r#"cat "$(realpath "$LAB/latest/gain")""#,
        r#"cd "$LAB/latest/." && cat gain"#,
        r#"cat "$LAB/latest/in/../gain""#,
    ] {
        let sandbox = with_shell(body);
        sandbox.write("my lab/a/gain", "1");
        sandbox.write("my lab/b/gain", "2");
        sandbox.write("my lab/a/in/file", "");
        sandbox.write("my lab/b/in/file", "");
        let link = sandbox.path("my lab/latest");
        symlink("a", &link).unwrap();
        let relink = || {
            fs::remove_file(&link).unwrap();
            symlink("b", &link).unwrap();
        };
        assert_follows(&sandbox, &[], "1", relink, "2");
    }
}

#[test]
fn a_folder_counts_though_the_step_has_made_it_or_it_is_gone_with_its_parent() {
    for body in [
        r#"ls "$LAB/fixes" | wc -l"#,
        r#"test -e "$LAB/fixes/a" && echo 1 || echo 0"#,
    ] {
        let sandbox = with_shell(&format!(r#"mkdir -p "$LAB/fixes"; {body}"#));
        assert_follows(
            &sandbox,
            &[],
            "0",
            || sandbox.write("my lab/fixes/a", ""),
            "1",
        );
    }
    let sandbox = with_shell(r#"cat "$LAB/gain" || echo 0"#);
    let remove = || fs::remove_dir_all(sandbox.path("my lab")).unwrap();
    assert_follows(&sandbox, &[], "1", remove, "0");
}

#[test]
fn a_change_while_the_step_runs_leaves_its_record_incomplete() {
    // The tracer does not see a removal, so it is as if someone else had done it.
    for change in [
        r#"ls "$LAB"; rm "$LAB/gain""#,
        r#"cat "$LAB/gain"; rm "$LAB/gain""#,
    ] {
        let sandbox = with_shell(&format!("sleep 0.05; {change}"));
        assert_eq!(
            rerun(&sandbox, &[])["environment"]["complete"],
            false,
            "{change}"
        );
    }
}

#[test]
fn a_commit_that_is_only_in_the_log_of_a_database_counts() {
    let sandbox = Sandbox::new();
    let connect = "import os, sqlite3; db = sqlite3.connect('d.db', isolation_level=None)";
    let create = "db.executescript('PRAGMA journal_mode = WAL; CREATE TABLE t (k)'); db.close()";
    sandbox.python(&format!("{connect}; {create}"), &[]).ok();
    sandbox.python_block(
        "f",
        "import sqlite3
db = sqlite3.connect(home / 'd.db')
(out / 'data.csv').write_text(str(db.execute('SELECT count(*) FROM t').fetchone()[0]))
db.close()",
    );
    let insert = format!("{connect}; db.execute('INSERT INTO t VALUES (1)'); os._exit(0)");
    assert_follows(
        &sandbox,
        &[],
        "0",
        || drop(sandbox.python(&insert, &[]).ok()),
        "1",
    );
}

#[test]
fn a_library_that_the_worker_of_a_pool_loads_counts() {
    let sandbox = Sandbox::new();
    sandbox.python_block(
        "f",
        "import ctypes, multiprocessing
def gain():
    return ctypes.CDLL(str(home / 'gain.so')).gain()
with multiprocessing.get_context('fork').Pool(1) as pool:
    (out / 'data.csv').write_text(str(pool.apply(gain)))",
    );
    let library = |value: &str| {
        let source = format!("int gain(void) {{ return {value}; }}");
        compile(&sandbox, &source, "gain.so", &["-shared", "-fPIC"]);
    };
    library("1");
    assert_follows(&sandbox, &[], "1", || library("2"), "2");
}

#[test]
fn what_a_step_writes_outside_does_not_count() {
    let sandbox = with_shell(
        r#"echo run >> "$LAB/log"; echo 1 > "$LAB/scratch"; cat "$LAB/scratch"
           t=$(mktemp); echo 1 > $t; cat $t > /dev/null; rm $t; mkdir -p "$LAB/out""#,
    );
    rerun(&sandbox, &[]);
    sandbox.write("my lab/log", "other");
    sandbox.write("my lab/scratch", "other");
    assert_eq!(rerun(&sandbox, &[])["status"], "reused");
}

#[test]
fn a_shared_library_and_a_pattern_of_the_c_library_count() {
    let sandbox = with_shell(r#""$LAB/tool""#);
    let library = |value: &str| {
        let source = format!("int gain(void) {{ return {value}; }}");
        compile(
            &sandbox,
            &source,
            "my lab/libgain.so",
            &["-shared", "-fPIC"],
        );
    };
    library("1");
    let source = r#"#include <glob.h>
        #include <stdio.h>
        int gain(void);
        int main(void) {
          glob_t found = {0};
          glob(LAB_FILE "s/*/*.csv", 0, NULL, &found);
          printf("%zu", gain() + found.gl_pathc);
        }"#;
    compile(
        &sandbox,
        source,
        "my lab/tool",
        &["-Lmy lab", "-lgain", "-Wl,-rpath,$ORIGIN"],
    );
    sandbox.write("my lab/gains/a/notes.txt", "");
    assert_follows(&sandbox, &[], "1", || library("2"), "2");
    assert_follows(
        &sandbox,
        &[],
        "2",
        || sandbox.write("my lab/gains/a/1.csv", ""),
        "3",
    );
}

#[test]
fn a_program_that_cannot_be_seen_into_runs_and_is_never_reused() {
    let as_go = format!("__attribute__((section(\".go.buildinfo\"), used)) char mark;\n{READER}");
    for (source, flags) in [(READER, &["-static"][..]), (&as_go, &[])] {
        let sandbox = with_shell(r#""$LAB/tool""#);
        compile(&sandbox, source, "my lab/tool", flags);
        assert_eq!(rerun(&sandbox, &[])["environment"]["complete"], false);
        sandbox.write("my lab/gain", "2");
        let reason = "its earlier run ran tool, whose reads cannot be seen";
        assert_eq!(rerun(&sandbox, &[])["reason"], reason);
        assert_eq!(sandbox.cat("y"), "2");
    }
}

#[test]
fn a_sanitized_program_runs_and_the_users_own_preload_stays() {
    let sandbox = with_shell(r#"ASAN_OPTIONS=detect_leaks=0 "$LAB/tool""#);
    compile(&sandbox, READER, "my lab/tool", &["-fsanitize=address"]);
    assert_follows(
        &sandbox,
        &[],
        "1",
        || sandbox.write("my lab/gain", "2"),
        "2",
    );

    let sandbox = with_shell("id -u");
    let source = "unsigned geteuid(void) { return 4242; }";
    compile(&sandbox, source, "own.so", &["-shared", "-fPIC"]);
    let mut fgdb = sandbox.fgdb_command(&["run", "-e", "y=f()"]);
    fgdb.env("LD_PRELOAD", sandbox.path("own.so")).finish().ok();
    assert_eq!(sandbox.cat("y"), "4242\n");
}

#[test]
fn a_step_is_traced_behind_a_launcher_and_when_it_is_forked() {
    let sandbox = with_shell(r#"cat "$LAB/gain""#);
    let command = launcher(&sandbox, "");
    let edit = || sandbox.write("my lab/gain", "2");
    assert_follows(&sandbox, &["--launcher", &command], "1", edit, "2");

    let sandbox = Sandbox::new();
    sandbox.write("f/block.json", r#"{"preload": ["ctypes"]}"#);
    sandbox.python_block(
        "f",
        "subprocess.run(['cp', home / 'gain', out / 'data.csv'], check=True)",
    );
    sandbox.write("gain", "1");
    assert_follows(
        &sandbox,
        &["-j", "2"],
        "1",
        || sandbox.write("gain", "2"),
        "2",
    );
}

#[test]
fn a_native_block_is_traced_too() {
    for is_launched in [false, true] {
        let sandbox = Sandbox::new();
        let gain = sandbox.path("gain");
        let file = format!("-DLAB_FILE={:?}", arg(&gain));
        let source = fixture("native/reads_outside.c");
        let library = c_library(&source, sandbox.path("f.so"), &[file]);
        sandbox.fgdb(&["add-block", "-f", arg(&library)]).ok();
        sandbox.write("gain", "1");
        let command = launcher(&sandbox, "");
        let flags = ["--launcher", &command];
        let flags = if is_launched { &flags[..] } else { &[] };
        assert_follows(&sandbox, flags, "1", || sandbox.write("gain", "2"), "2");
    }
}

#[test]
fn the_hash_of_a_large_file_is_kept_while_that_is_unchanged() {
    let sandbox = with_shell(r#"head -c 1 "$LAB/gain""#);
    sandbox.write("my lab/gain", "1".repeat(2 << 20));
    let cache = sandbox.path("cache");
    let rerun = || {
        let mut fgdb = sandbox.fgdb_command(&["--json", "run", "--reuse", "-e", "y=f()"]);
        let run = fgdb.env("XDG_CACHE_HOME", &cache).finish().ok().json();
        text(&run[0], "status").to_owned()
    };
    let cached = || Some(fs::read_dir(cache.join("fgdb")).ok()?.next()?.ok()?.path());
    wait_until("the file is old enough for its hash to be kept", || {
        rerun();
        cached().is_some()
    });
    assert_eq!(rerun(), "reused");
    // A false hash under the file's stamp shows that the file is not read.
    falsify(&cached().unwrap());
    assert_eq!(rerun(), "ok");
    sandbox.write("my lab/gain", "2".repeat(2 << 20));
    assert_eq!([rerun(), sandbox.cat("y")], ["ok", "2"]);
}

fn falsify(cache_file: &Path) {
    let text = fs::read_to_string(cache_file).unwrap();
    fs::write(cache_file, "0".repeat(64) + &text[64..]).unwrap();
}
