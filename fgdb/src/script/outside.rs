//! What a step takes from its machine, apart from modules: files, programs and variables.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::{env, fs};

use fgdb_store::files::{Stamp, digest, folder, is_litter_name, real_path};
use fgdb_store::places::Identity;
use fgdb_store::records::{ABSENT, Environment};
use tempfile::NamedTempFile;

use crate::script::record::{self, Modified, Note};
use crate::worker::protocol::Variables;

/// The key of the variables' hashes is in this file of the user's home, and so in no store.
const KEY_FILE: &str = ".fgdb-key";
/// fgdb or the shell sets these anew for each step, so their values say nothing.
const PASSING_VARIABLES: [&str; 7] = [
    "FGDB_IMPORTS",
    "OLDPWD",
    "PWD",
    "PYTHONPATH",
    "SHLVL",
    "SOURCE_DATE_EPOCH",
    "_",
];

/// Hashes each thing once in a command, however many steps use it.
#[derive(Default)]
pub(super) struct Hashes {
    files: HashMap<PathBuf, HashedFile>,
    key: Option<String>,
}

struct HashedFile {
    stamp: String,
    sha256: String,
}

/// A note for each argument that is the whole path of a file, before the step starts.
pub(super) fn named_files(args: &[String]) -> Vec<Note> {
    let mut notes = Vec::new();
    for arg in args {
        let value = arg.strip_prefix("--").and_then(|flag| flag.split_once('='));
        let path = Path::new(value.map_or(arg.as_str(), |(_, value)| value));
        if path.is_absolute() && path.is_file() {
            notes.push(Note::Read {
                path: path.into(),
                modified: record::modified(path),
            });
        }
    }
    notes
}

impl Hashes {
    pub(super) fn add_read(&mut self, environment: &mut Environment, path: &Path, then: Modified) {
        environment.complete &= !record::is_garbled(path);
        let hash = match (then, record::modified(path)) {
            (None, _) => ABSENT.into(),
            // A file that is gone by now was one of the step's temporary ones.
            (Some(_), None) => return,
            (Some(_), Some(_)) if !path.is_file() => return,
            (Some(_), Some(now)) => {
                environment.complete &= record::is_same_time(then, now);
                self.of_path(path)
            }
        };
        environment.reads.insert(name_of(path), hash);
    }

    pub(super) fn add_as_it_is(&mut self, environment: &mut Environment, path: &Path) {
        if path.exists() {
            environment.reads.insert(name_of(path), self.of_path(path));
        }
    }

    /// A program that the user's PATH leads to is known by its name, so that another which takes
    /// its place there is noticed.
    pub(super) fn add_program(&mut self, environment: &mut Environment, name: &str, path: &Path) {
        let is_bare = Path::new(name).components().count() == 1;
        let is_on_path =
            is_bare && which::which(name).is_ok_and(|found| real_path(&found) == real_path(path));
        if path.is_file() {
            let name = if is_on_path {
                name.into()
            } else {
                name_of(path)
            };
            environment.programs.insert(name, self.of_path(path));
        }
    }

    /// `added` is what a wrapper of Python sets.
    pub(super) fn add_variable(
        &mut self,
        environment: &mut Environment,
        name: &str,
        added: &Variables,
    ) {
        if !PASSING_VARIABLES.contains(&name) {
            environment
                .variables
                .insert(name.into(), self.of_variable(name, added));
        }
    }

    /// Adds to `now` what has come of the files, programs and variables of `earlier`.
    pub(super) fn add_present(
        &mut self,
        earlier: &Environment,
        now: &mut Environment,
        added: &Variables,
    ) {
        for path in earlier.reads.keys() {
            now.reads.insert(path.clone(), self.of_path(path.as_ref()));
        }
        for name in earlier.programs.keys() {
            let path = which::which(name).unwrap_or_else(|_| name.into());
            now.programs.insert(name.clone(), self.of_path(&path));
        }
        for name in earlier.variables.keys() {
            now.variables
                .insert(name.clone(), self.of_variable(name, added));
        }
    }

    fn of_path(&mut self, path: &Path) -> String {
        let Some(metadata) = fs::metadata(path).ok().filter(fs::Metadata::is_file) else {
            return hash_of(path);
        };
        let stamp = Stamp::of(&metadata);
        if let Some(known) = self
            .files
            .get(path)
            .filter(|known| known.stamp == stamp.text)
        {
            return known.sha256.clone();
        }
        let is_settled = stamp.is_settled();
        let sha256 = hash_of(path);
        if is_settled {
            let (stamp, sha256) = (stamp.text, sha256.clone());
            self.files.insert(path.into(), HashedFile { stamp, sha256 });
        }
        sha256
    }

    fn of_variable(&mut self, name: &str, added: &Variables) -> String {
        let value = added.get(name).cloned().flatten().map(OsString::from);
        let Some(value) = value.or_else(|| env::var_os(name)) else {
            return ABSENT.into();
        };
        let key = self.key.get_or_insert_with(users_key);
        digest::of_list(&[key, name, &digest::of_bytes(value.as_encoded_bytes())])
    }
}

/// The hash of a file, or of the names in a folder. What cannot be read counts as absent.
pub(crate) fn hash_of(path: &Path) -> String {
    if path.is_dir() {
        let names = folder::names(path);
        let names: Vec<_> = names
            .iter()
            .map(String::as_str)
            .filter(|name| !is_litter_name(name))
            .collect();
        return digest::of_list(&names);
    }
    let hash = path.is_file().then(|| digest::of_whole_file(path).ok());
    hash.flatten().unwrap_or_else(|| ABSENT.into())
}

/// A way through the step's own folders would lead nowhere once they are gone, so it is resolved up
/// to its last `..`. Links after that stay, since one may be made to lead elsewhere.
fn name_of(path: &Path) -> String {
    let mut name = PathBuf::new();
    for part in path.components() {
        name.push(part);
        if part == Component::ParentDir {
            name = real_path(&name);
        }
    }
    name.to_string_lossy().into_owned()
}

/// Where no key can be kept, a new one stands in, and a step that reads a variable is not reused.
fn users_key() -> String {
    let new = Identity::new("key")
        .expect("the system has random numbers")
        .code;
    let Some(home) = env::home_dir() else {
        return new;
    };
    let path = home.join(KEY_FILE);
    // Only the user can read a temporary file. If two commands race, the first one's key stays.
    if !path.exists()
        && let Ok(mut draft) = NamedTempFile::new_in(home)
        && draft.write_all(new.as_bytes()).is_ok()
    {
        let _ = draft.persist_noclobber(&path);
    }
    fs::read_to_string(path)
        .ok()
        .filter(|key| !key.is_empty())
        .unwrap_or(new)
}
