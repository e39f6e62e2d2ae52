//! A temporary folder in which the real commands run, and assertions on what they print.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use fgdb_host::{ToDrop, Workspace};
use serde_json::Value;

use crate::build::{product, repo};
use crate::workspace::config;

/// f0's data.csv for seed 42.
pub(crate) const SEED_42: &str = "data\n135\n408\n452\n820\n585\n";

const BLOCK_HEAD: &str = "\
import argparse, os, shutil, subprocess, sys, time
from pathlib import Path
parser = argparse.ArgumentParser()
parser.add_argument('-i', nargs='+', default=[])
parser.add_argument('-o')
args, rest = parser.parse_known_args()
inputs = [Path(i) for i in args.i]
out = Path(args.o)
home = out.resolve().parents[2]
";

#[derive(Debug)]
pub(crate) struct Ended {
    pub(crate) code: Option<i32>,
    pub(crate) out: String,
    pub(crate) err: String,
}

impl From<Output> for Ended {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            out: text(&output.stdout),
            err: text(&output.stderr),
        }
    }
}

impl Ended {
    #[track_caller]
    pub(crate) fn ok(self) -> Self {
        assert_eq!(self.code, Some(0), "{}\n{}", self.out, self.err);
        self
    }

    /// Exit 1, with `cause` on stderr.
    #[track_caller]
    pub(crate) fn fails(self, cause: &str) -> Self {
        assert_eq!(self.code, Some(1), "wanted {cause:?}: {self:#?}");
        self.says(cause)
    }

    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(self.err.contains(text), "wanted {text:?} in:\n{}", self.err);
        self
    }

    #[track_caller]
    pub(crate) fn prints(self, text: &str) -> Self {
        assert!(self.out.contains(text), "wanted {text:?} in:\n{}", self.out);
        self
    }

    /// The object with which a command that was given `--json` has failed.
    #[track_caller]
    pub(crate) fn failure(&self) -> Value {
        let last_line = self.err.lines().last().unwrap();
        assert!(last_line.is_ascii(), "{last_line}");
        serde_json::from_str(last_line).expect(last_line)
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Vec<Value> {
        self.out
            .lines()
            .map(|line| serde_json::from_str(line).expect(line))
            .collect()
    }
}

pub(crate) trait Finish {
    fn start(&mut self) -> Child;

    fn finish(&mut self) -> Ended {
        ended(self.start())
    }
}

impl Finish for Command {
    fn start(&mut self) -> Child {
        self.stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    }
}

pub(crate) fn ended(child: Child) -> Ended {
    child.wait_with_output().unwrap().into()
}

/// The interpreter itself, since a version manager's shim in its place starts slowly.
pub(crate) fn python() -> &'static str {
    static PATH: LazyLock<String> = LazyLock::new(|| {
        let usual = if cfg!(windows) { "python" } else { "python3" };
        let named = std::env::var("FGDB_PYTHON").unwrap_or(usual.into());
        Command::new(named)
            .args(["-c", "import sys; print(sys.executable, end='')"])
            .finish()
            .ok()
            .out
    });
    &PATH
}

/// Takes the indentation of its first line off each line of a script.
pub(crate) fn dedent(script: &str) -> String {
    let script = script.trim_start_matches('\n').trim_end();
    let indentation = &script[..script.len() - script.trim_start().len()];
    let mut flush = String::new();
    for line in script.lines() {
        flush += line.strip_prefix(indentation).unwrap_or(line);
        flush.push('\n');
    }
    flush
}

/// A path as an argument.
pub(crate) fn arg(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// The current folder of its commands. Their store is `store` in it.
pub(crate) struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With the Python block `double` registered.
    pub(crate) fn with_double() -> Self {
        let sandbox = Self::new();
        copy_tree(&repo("docs/examples/double"), &sandbox.path("double"));
        sandbox.fgdb(&["add-block", "-f", "double"]).ok();
        sandbox
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        // A process finds its current folder without links, except on Windows.
        let mut full = if cfg!(windows) {
            self.0.path().into()
        } else {
            self.0.path().canonicalize().unwrap()
        };
        full.extend(path.split('/'));
        full
    }

    pub(crate) fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub(crate) fn command(&self, program: impl AsRef<Path>, args: &[&str]) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .args(args)
            .current_dir(self.path(""))
            .env("FGDB_STORE", "store")
            .env("FGDB_PYTHON", python());
        command
    }

    pub(crate) fn fgdb_command(&self, args: &[&str]) -> Command {
        self.command(product("fgdb"), args)
    }

    pub(crate) fn fgdb(&self, args: &[&str]) -> Ended {
        self.fgdb_command(args).finish()
    }

    #[track_caller]
    pub(crate) fn json(&self, args: &[&str]) -> Vec<Value> {
        self.fgdb_command(&["--json"])
            .args(args)
            .finish()
            .ok()
            .json()
    }

    pub(crate) fn run(&self, operations: &str) -> Ended {
        self.fgdb(&["run", "-e", operations])
    }

    #[track_caller]
    pub(crate) fn runs(&self, operations: &str) -> Vec<Value> {
        self.json(&["run", "-e", operations])
    }

    #[track_caller]
    pub(crate) fn cat(&self, reference: &str) -> String {
        self.fgdb(&["cat", reference]).ok().out
    }

    /// The names of the blocks, in order.
    pub(crate) fn names(&self) -> Vec<String> {
        column(&self.json(&["list"]), "name")
    }

    pub(crate) fn graphs(&self) -> Value {
        self.json(&["graph", "--format", "json"]).remove(0)
    }

    /// Makes the folder of a Python block whose body has `args`, `rest`, `inputs` and `out`, and
    /// `home`: the folder that holds the store.
    pub(crate) fn write_python_block(&self, name: &str, body: &str) {
        self.write_script(&format!("{name}/func.py"), body);
    }

    /// Writes a single script with such a body.
    pub(crate) fn write_script(&self, path: &str, body: &str) {
        self.write(path, format!("{BLOCK_HEAD}{}", dedent(body)));
    }

    /// Runs with `--reuse`, and returns the names of the steps that were computed.
    #[track_caller]
    pub(crate) fn computed(&self, args: &[&str]) -> Vec<String> {
        let mut steps = self.json(&[&["run", "--reuse"], args].concat());
        steps.retain(|step| step["status"] == "ok");
        column(&steps, "name")
    }

    /// Makes such a block, and registers it.
    pub(crate) fn python_block(&self, name: &str, body: &str) -> Value {
        self.write_python_block(name, body);
        self.json(&["add-block", "-f", name]).remove(0)
    }

    /// Runs a Python program.
    pub(crate) fn python(&self, script: &str, args: &[&str]) -> Ended {
        let mut python = self.command(python(), &["-c", &dedent(script)]);
        let mut ended = python.args(args).finish();
        ended.out = ended.out.replace("\r\n", "\n");
        ended
    }

    /// Does what every command that writes does first, by dropping no block.
    pub(crate) fn clean_up(&self) {
        let workspace = Workspace::open(&self.path("store"), config()).unwrap();
        let nothing = ToDrop::Blocks(Vec::new());
        workspace.drop_blocks(nothing, &()).unwrap();
    }

    /// The store verifies, and holds nothing but its own files, its blocks and failed steps' files.
    #[track_caller]
    pub(crate) fn assert_clean(&self) {
        self.fgdb(&["verify"]).ok();
        let mut expected = column(&self.json(&["list"]), "code");
        expected.extend(
            [
                ".fgdb-staging",
                ".gitattributes",
                ".gitignore",
                "fgdb.journal",
            ]
            .map(String::from),
        );
        expected.sort();
        let mut present = listing(&self.path("store"));
        present.retain(|name| {
            ![".fgdb-dropped", ".fgdb-failed", "fgdb.sqlite"].contains(&name.as_str())
        });
        assert_eq!(present, expected);
        assert_eq!(listing(&self.path("store/.fgdb-staging")), [""; 0]);
    }
}

#[track_caller]
pub(crate) fn text<'a>(object: &'a Value, key: &str) -> &'a str {
    object[key]
        .as_str()
        .unwrap_or_else(|| panic!("no {key} in {object}"))
}

#[track_caller]
pub(crate) fn column(objects: &[Value], key: &str) -> Vec<String> {
    objects
        .iter()
        .map(|object| text(object, key).into())
        .collect()
}

#[track_caller]
pub(crate) fn list<'a>(object: &'a Value, key: &str) -> &'a [Value] {
    object[key].as_array().expect(key)
}

pub(crate) fn file_of(block: &Value, file: &str) -> PathBuf {
    Path::new(text(block, "path")).join(file)
}

pub(crate) fn listing(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[derive(Debug, PartialEq)]
pub(crate) struct FileState {
    pub(crate) permissions: Permissions,
    pub(crate) bytes: Vec<u8>,
}

/// Every file below a folder, by its path there.
pub(crate) fn snapshot(folder: &Path) -> BTreeMap<PathBuf, FileState> {
    let mut files = BTreeMap::new();
    for name in listing(folder) {
        let path = folder.join(&name);
        if path.is_dir() {
            for (below, file) in snapshot(&path) {
                files.insert(Path::new(&name).join(below), file);
            }
        } else {
            let file = FileState {
                permissions: path.metadata().unwrap().permissions(),
                bytes: fs::read(path).unwrap(),
            };
            files.insert(name.into(), file);
        }
    }
    files
}

pub(crate) fn copy_tree(from: &Path, to: &Path) {
    for (path, file) in snapshot(from) {
        let copy = to.join(path);
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::write(copy, file.bytes).unwrap();
    }
}

/// The folder in which an error says that a step's output is kept.
#[track_caller]
pub(crate) fn kept_in(error: &str) -> PathBuf {
    let (_, rest) = error.split_once(" is kept in ").expect(error);
    rest.split([',', '\n']).next().unwrap().into()
}

/// Overwrites a read-only file.
pub(crate) fn tamper(path: &Path, content: &str) {
    fs::remove_file(path).unwrap();
    fs::write(path, content).unwrap();
}

#[track_caller]
pub(crate) fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(
            start.elapsed() < Duration::from_secs(60),
            "gave up waiting until {what}"
        );
        std::thread::sleep(Duration::from_millis(5));
    }
}
