//! The paths that do not count in a step's environment.

use std::collections::{HashMap, HashSet};
use std::env;
use std::path::{Path, PathBuf};

use fgdb_store::files::real_path;

use crate::script::hashes::users_cache;

/// /dev/shm is no part of the system, nor is /usr/local.
const SYSTEM: [&str; 17] = [
    "/bin",
    "/dev",
    "/etc",
    "/lib",
    "/lib32",
    "/lib64",
    "/proc",
    "/sbin",
    "/sys",
    "/usr/bin",
    "/usr/include",
    "/usr/lib",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/sbin",
    "/usr/share",
    "/var/cache",
];
const SHARED_MEMORY: &str = "/dev/shm";
/// These name the caches of the libraries that do not use the user's usual one.
const CACHE_VARIABLES: [&str; 3] = ["NUMBA_CACHE_DIR", "PYTHONPYCACHEPREFIX", "UV_CACHE_DIR"];

/// The real paths of the folders that step after step passes, such as those of an installation.
#[derive(Default)]
pub(super) struct RealPaths(HashMap<PathBuf, PathBuf>);

impl RealPaths {
    fn of(&mut self, path: &Path) -> PathBuf {
        let known = self.0.entry(path.into());
        known.or_insert_with_key(|path| real_path(path)).clone()
    }
}

pub(super) struct LeftOut<'a> {
    real_paths: &'a mut RealPaths,
    /// The real path of each folder of the step's blocks, and of its current folder.
    own: HashSet<PathBuf>,
    /// For the folder of each file so far, its real path.
    real_parents: HashMap<PathBuf, PathBuf>,
    caches: Vec<PathBuf>,
    /// What is recorded in another way, such as an installation or a module.
    recorded: HashSet<PathBuf>,
    /// The folders that any step may pass on its way to those above.
    on_the_way: HashSet<PathBuf>,
}

impl<'a> LeftOut<'a> {
    pub(super) fn new(own: &[PathBuf], real_paths: &'a mut RealPaths) -> Self {
        let named_caches = CACHE_VARIABLES.iter().filter_map(env::var_os);
        let caches = named_caches.map(PathBuf::from).chain(users_cache());
        let mut left_out = Self {
            real_paths,
            own: own.iter().map(|folder| real_path(folder)).collect(),
            real_parents: HashMap::new(),
            caches: caches.filter(|cache| cache.is_absolute()).collect(),
            recorded: HashSet::new(),
            on_the_way: HashSet::new(),
        };
        // A family's members all lie in one folder, so the way to each parent is added once.
        let parents: HashSet<_> = own.iter().filter_map(|folder| folder.parent()).collect();
        let mut usual = Vec::from_iter(env::home_dir().into_iter().chain([env::temp_dir()]));
        // A shell checks these folders as it starts.
        usual.extend(
            ["PWD", "OLDPWD"]
                .into_iter()
                .filter_map(env::var_os)
                .map(PathBuf::from),
        );
        for folder in parents.into_iter().map(PathBuf::from).chain(usual) {
            left_out.add_way_to(&folder);
        }
        left_out
    }

    /// Leaves out a file, or a folder with all that is in it.
    pub(super) fn add_recorded(&mut self, path: &Path) {
        self.recorded
            .extend([path.into(), self.real_paths.of(path)]);
        self.add_way_to(path);
    }

    pub(super) fn add_way_to(&mut self, path: &Path) {
        for way in [path, &self.real_paths.of(path)] {
            self.on_the_way.extend(way.ancestors().map(PathBuf::from));
        }
    }

    /// The path without links, if it lies in one of the step's own folders.
    pub(super) fn in_own_folder(&mut self, path: &Path) -> Option<PathBuf> {
        let real = match (path.parent(), path.file_name()) {
            (Some(parent), Some(name)) if !path.is_symlink() => {
                let known = self.real_parents.entry(parent.into());
                known.or_insert_with(|| real_path(parent)).join(name)
            }
            _ => real_path(path),
        };
        let is_own = real.ancestors().any(|folder| self.own.contains(folder));
        is_own.then_some(real)
    }

    pub(super) fn is_cache(&self, path: &Path) -> bool {
        // matplotlib keeps its list of fonts with its settings, if MPLCONFIGDIR is set.
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with("fontlist-")
            || path.iter().any(|part| part == "__pycache__")
            || self.caches.iter().any(|cache| path.starts_with(cache))
    }

    pub(super) fn is_recorded(&self, path: &Path) -> bool {
        path.ancestors().any(|above| self.recorded.contains(above))
    }

    pub(super) fn is_on_the_way(&self, folder: &Path) -> bool {
        self.on_the_way.contains(folder)
    }
}

pub(super) fn is_of_system(path: &Path) -> bool {
    SYSTEM.iter().any(|folder| path.starts_with(folder)) && !path.starts_with(SHARED_MEMORY)
}
