//! A temporary folder in which the real commands run, and assertions on what they print.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::Value;

/// f0's data.csv for seed 42.
pub const SEED_42: &str = "data\n135\n408\n452\n820\n585\n";

#[derive(Debug)]
pub struct Ended {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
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
    pub fn ok(self) -> Self {
        assert_eq!(self.code, Some(0), "{}\n{}", self.out, self.err);
        self
    }

    /// Exit 1, with `cause` on stderr.
    #[track_caller]
    pub fn fails(self, cause: &str) -> Self {
        assert_eq!(self.code, Some(1), "wanted {cause:?}: {self:#?}");
        self.says(cause)
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.err.contains(text), "wanted {text:?} in:\n{}", self.err);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.out.contains(text), "wanted {text:?} in:\n{}", self.out);
        self
    }

    /// The object with which a command that was given `--json` has failed.
    #[track_caller]
    pub fn failure(&self) -> Value {
        let last_line = self.err.lines().last().unwrap();
        assert!(last_line.is_ascii(), "{last_line}");
        serde_json::from_str(last_line).expect(last_line)
    }

    #[track_caller]
    pub fn json(&self) -> Vec<Value> {
        self.out
            .lines()
            .map(|line| serde_json::from_str(line).expect(line))
            .collect()
    }
}

pub trait Finish {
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

pub fn ended(child: Child) -> Ended {
    child.wait_with_output().unwrap().into()
}

/// The interpreter itself, since a version manager's shim in its place starts slowly.
pub fn python() -> &'static str {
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
pub fn dedent(script: &str) -> String {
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
pub fn arg(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// The current folder of its commands.
pub struct Sandbox {
    folder: tempfile::TempDir,
    variables: Vec<(&'static str, &'static str)>,
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}

impl Sandbox {
    pub fn new() -> Self {
        Self::with_variables(Vec::new())
    }

    /// Each of its commands gets these variables.
    pub fn with_variables(variables: Vec<(&'static str, &'static str)>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { folder, variables }
    }

    pub fn path(&self, path: &str) -> PathBuf {
        // A process finds its current folder without links, except on Windows.
        let mut full = if cfg!(windows) {
            self.folder.path().into()
        } else {
            self.folder.path().canonicalize().unwrap()
        };
        full.extend(path.split('/'));
        full
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn command(&self, program: impl AsRef<Path>, args: &[&str]) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(args).current_dir(self.path(""));
        command.envs(self.variables.iter().copied());
        command
    }

    /// Runs a Python program.
    pub fn python(&self, script: &str, args: &[&str]) -> Ended {
        let mut python = self.command(python(), &["-c", &dedent(script)]);
        let mut ended = python.args(args).finish();
        ended.out = ended.out.replace("\r\n", "\n");
        ended
    }
}

#[track_caller]
pub fn text<'a>(object: &'a Value, key: &str) -> &'a str {
    object[key]
        .as_str()
        .unwrap_or_else(|| panic!("no {key} in {object}"))
}

#[track_caller]
pub fn column(objects: &[Value], key: &str) -> Vec<String> {
    objects
        .iter()
        .map(|object| text(object, key).into())
        .collect()
}

#[track_caller]
pub fn list<'a>(object: &'a Value, key: &str) -> &'a [Value] {
    object[key].as_array().expect(key)
}

pub fn listing(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[derive(Debug, PartialEq)]
pub struct FileState {
    pub permissions: Permissions,
    pub bytes: Vec<u8>,
}

/// Every file below a folder, by its path there.
pub fn snapshot(folder: &Path) -> BTreeMap<PathBuf, FileState> {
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

pub fn copy_tree(from: &Path, to: &Path) {
    for (path, file) in snapshot(from) {
        let copy = to.join(path);
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::write(copy, file.bytes).unwrap();
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(
            start.elapsed() < Duration::from_secs(60),
            "gave up waiting until {what}"
        );
        std::thread::sleep(Duration::from_millis(5));
    }
}
