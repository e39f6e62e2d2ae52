//! What a step takes from its machine, apart from modules: files, programs and variables. This
//! gives each its name in a record, and tells what has become of it.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::{env, fs};

use fgdb_store::files::{digest, folder, real_path};
use fgdb_store::records::{ABSENT, Environment};

use crate::script::hashes::Hashes;
use crate::script::r;
use crate::worker::protocol::Variables;

/// In a record, a path that starts so is found from the folder of R's profile.
const IN_PROJECT: &str = "./";
/// A path that starts so is a hidden one in the user's home, where libraries have their settings.
const IN_HOME: &str = "~/";
/// The C library and R read these for every script. They are no secrets.
pub(super) const LOCALE_VARIABLES: [&str; 15] = [
    "LANG",
    "LC_ADDRESS",
    "LC_ALL",
    "LC_COLLATE",
    "LC_CTYPE",
    "LC_IDENTIFICATION",
    "LC_MEASUREMENT",
    "LC_MESSAGES",
    "LC_MONETARY",
    "LC_NAME",
    "LC_NUMERIC",
    "LC_PAPER",
    "LC_TELEPHONE",
    "LC_TIME",
    "TZ",
];

/// This machine, as the steps of one command find it.
pub(crate) struct Outside {
    pub(super) hashes: Hashes,
    /// The folder whose `.Rprofile` and `.Renviron` a step gets.
    pub(super) r_project: PathBuf,
    home: Option<PathBuf>,
}

impl Outside {
    /// For the steps of the store at `root`.
    pub(crate) fn of_store(root: &Path) -> Self {
        Self::new(r::project_of(root))
    }

    pub(super) fn new(r_project: PathBuf) -> Self {
        Self {
            hashes: Hashes::default(),
            r_project,
            home: env::home_dir(),
        }
    }

    /// A path in the project or among the user's settings gets a name that holds in another copy of
    /// the project, and for another user. Any other path may be spelled out in the script.
    pub(super) fn name_of(&self, path: &Path, is_from_project: bool) -> String {
        if is_from_project && path.starts_with(&self.r_project) {
            return IN_PROJECT.to_owned() + &folder::relative_name(path, &self.r_project);
        }
        match &self.home {
            Some(home) if self.is_among_settings(path) => {
                IN_HOME.to_owned() + &folder::relative_name(path, home)
            }
            _ => path.to_string_lossy().into_owned(),
        }
    }

    pub(super) fn is_among_settings(&self, path: &Path) -> bool {
        let below = self
            .home
            .as_ref()
            .and_then(|home| path.strip_prefix(home).ok());
        below.is_some_and(|below| below.to_string_lossy().starts_with('.'))
    }

    /// The reverse of `name_of`.
    pub(crate) fn path_of(&self, name: &str) -> PathBuf {
        let path = match (
            name.strip_prefix(IN_PROJECT),
            name.strip_prefix(IN_HOME),
            &self.home,
        ) {
            (Some(below), ..) => self.r_project.join(below),
            (_, Some(below), Some(home)) => home.join(below),
            _ => name.into(),
        };
        path.components().collect()
    }

    /// The hash of a file, or of the names in a folder.
    pub(crate) fn content_of(&mut self, path: &Path) -> String {
        self.hashes.of_path(path)
    }

    /// What a step learns of a path without reading it.
    pub(crate) fn state_of(&self, path: &Path) -> String {
        let kind = match fs::metadata(path) {
            // Libraries make the folders for their settings as they go, so only the files there count.
            Ok(found) if found.is_dir() && self.is_among_settings(path) => return ABSENT.into(),
            Ok(found) if found.is_dir() => "folder".into(),
            Ok(found) if found.is_file() => format!("{} bytes", found.len()),
            Ok(_) => "special file".into(),
            Err(_) => return ABSENT.into(),
        };
        match fs::read_link(path) {
            Ok(target) => {
                let target = digest::of_bytes(target.as_os_str().as_encoded_bytes());
                format!("link {target:.16} to {kind}")
            }
            Err(_) => kind,
        }
    }

    /// The hash of the program that has this name on the PATH, or this whole path.
    pub(super) fn program(&mut self, name: &str) -> String {
        match which::which(name) {
            Ok(path) => self.content_of(&path),
            Err(_) if Path::new(name).is_absolute() => self.content_of(name.as_ref()),
            Err(_) => ABSENT.into(),
        }
    }

    /// Adds to `now` what has come of the files, programs and variables of `earlier`. `added` is what
    /// a wrapper of Python sets.
    pub(super) fn add_present(
        &mut self,
        earlier: &Environment,
        now: &mut Environment,
        added: &Variables,
    ) {
        for name in earlier.reads.keys() {
            let hash = self.content_of(&self.path_of(name));
            now.reads.insert(name.clone(), hash);
        }
        for name in earlier.looked_for.keys() {
            let state = self.state_of(&self.path_of(name));
            now.looked_for.insert(name.clone(), state);
        }
        for name in earlier.programs.keys() {
            now.programs.insert(name.clone(), self.program(name));
        }
        for name in earlier.variables.keys() {
            let hash = self.hashes.of_variable(name, added);
            now.variables.insert(name.clone(), hash);
        }
        now.locale = Some(locale());
    }
}

/// Those of the variables of the time zone and the locale that are set.
pub(super) fn locale() -> BTreeMap<String, String> {
    let with_value = |name: &&str| Some((name.to_string(), env::var(name).ok()?));
    LOCALE_VARIABLES.iter().filter_map(with_value).collect()
}

/// A way through the step's own folders would lead nowhere once they are gone, so it is resolved up
/// to its last `..`. Links after that stay, since one may be made to lead elsewhere.
pub(super) fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        plain.push(part);
        if part == Component::ParentDir {
            plain = real_path(&plain);
        }
    }
    plain
}
