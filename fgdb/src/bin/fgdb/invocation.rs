//! What the front ends take from the process.

use std::env;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use fgdb_host::{
    Config, Error, Result, Workspace, named_store, nearest_store, own_store, users_python,
};

use crate::signals::was_interrupted;
use crate::waiting::WaitUntil;

/// The first argument of a worker process. It is no part of the command line's interface.
pub(crate) const WORKER_ARGUMENT: &str = "__worker";
/// The name of the one built-in block.
pub(crate) const F0_NAME: &str = "f0";
/// Each step under way takes a few threads and open files.
pub(crate) const MOST_JOBS: u64 = 1024;

#[derive(Clone)]
pub(crate) struct Invocation {
    pub(crate) store: PathBuf,
    /// Whether `--store`, `FGDB_STORE` or a study file says where it is.
    pub(crate) store_is_named: bool,
    pub(crate) config: Config,
}

impl Invocation {
    pub(crate) fn new(store_flag: Option<PathBuf>) -> Result<Self> {
        let named = store_flag.or_else(|| path_in("FGDB_STORE"));
        let store = match &named {
            Some(folder) => named_store(&absolute(folder)?),
            None => {
                let current = absolute(Path::new("."))?;
                nearest_store(&current).unwrap_or(current)
            }
        };
        Ok(Self {
            config: config(&store)?,
            store,
            store_is_named: named.is_some(),
        })
    }

    /// The store that `init` makes. One that lies further up is another project's.
    pub(crate) fn new_store(&self) -> Result<PathBuf> {
        if self.store_is_named {
            return Ok(self.store.clone());
        }
        Ok(own_store(&absolute(Path::new("."))?))
    }

    /// If no store was named or found, takes the one nearest to a study's folder, or else names a
    /// new one there.
    pub(crate) fn fall_back_on_store_in(&mut self, folder: &Path) -> Result {
        if !self.store_is_named && nearest_store(&self.store).is_none() {
            self.store = nearest_store(folder).unwrap_or_else(|| own_store(folder));
            self.store_is_named = true;
            self.config.python = config(&self.store)?.python;
        }
        Ok(())
    }

    pub(crate) fn open(&self) -> Result<Workspace> {
        Workspace::open(&self.store, self.config.clone())
    }

    /// Only a store that was named is created, never one in whatever folder the user is in.
    pub(crate) fn open_or_create(&self) -> Result<Workspace> {
        if self.store_is_named {
            Workspace::init(&self.store)?;
        }
        self.open()
    }
}

fn config(store: &Path) -> Result<Config> {
    let worker = env::current_exe()
        .map_err(|error| Error::new(format!("cannot find this program: {error}")))?;
    let temp_dir = absolute(&env::temp_dir())?;
    let mut config = Config::new(worker, vec![WORKER_ARGUMENT.into()], temp_dir);
    config.builtins = vec![F0_NAME.into()];
    config.wait_observer = Some(Arc::new(WaitUntil(was_interrupted)));
    if let Some(python) = path_in("FGDB_PYTHON") {
        // Blocks run in the store, where a relative path would mean something else.
        let is_command_name = python.components().count() == 1;
        config.python = if is_command_name {
            python
        } else {
            absolute(&python)?
        };
    } else if let Some(python) = users_python(&config.worker, store) {
        config.python = python;
    }
    Ok(config)
}

/// f0's library, which a wheel and a build have beside this program, and an archive in `lib`.
pub(crate) fn f0_library(config: &Config) -> Result<PathBuf> {
    let name = format!("{DLL_PREFIX}f0_plugin{DLL_SUFFIX}");
    let beside = config.worker.with_file_name(&name);
    let folder = config.worker.parent().unwrap_or(&config.worker);
    let in_lib = folder.with_file_name("lib").join(&name);
    let found = [beside, in_lib].into_iter().find(|path| path.is_file());
    found.ok_or_else(|| {
        let message = format!("{name} is not installed with {}", config.worker.display());
        Error::new(message).with_hint("the wheel and the archives have it; or give its path")
    })
}

/// An empty variable counts as not set.
fn path_in(variable: &str) -> Option<PathBuf> {
    let value = env::var_os(variable)?;
    (!value.is_empty()).then(|| value.into())
}

/// The path from the root, without `.` or a last separator.
pub(crate) fn absolute(path: &Path) -> Result<PathBuf> {
    match path::absolute(path) {
        Ok(absolute) => Ok(absolute.components().collect()),
        Err(error) => Err(Error::new(format!("cannot use the path {path:?}: {error}"))),
    }
}

/// The absolute path of a function block, or `builtin:NAME` as it was given.
pub(crate) fn function_source(path: &Path) -> Result<PathBuf> {
    if path.to_string_lossy().starts_with("builtin:") && !path.exists() {
        return Ok(path.into());
    }
    absolute(path)
}

pub(crate) fn all_absolute(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    paths.iter().map(|path| absolute(path)).collect()
}
