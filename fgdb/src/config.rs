//! What a front end passes in.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use fgdb_store::WaitObserver;

const USUAL_PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

/// What the library would otherwise take from the environment.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// A program that, given `worker_args`, calls [`serve_builtins`](crate::serve_builtins).
    pub worker: PathBuf,
    /// The arguments of `worker`.
    pub worker_args: Vec<OsString>,
    /// The names of the blocks that the worker has built in.
    pub builtins: Vec<String>,
    /// The interpreter of Python blocks: a command name or an absolute path.
    pub python: PathBuf,
    /// Scratch space for work that has no store to write in.
    pub temp_dir: PathBuf,
    /// Without one, a wait for a lock is silent, and ends after ten minutes.
    pub wait_observer: Option<Arc<dyn WaitObserver>>,
}

impl Config {
    /// With no built-in block, and the platform's usual Python.
    pub fn new(worker: PathBuf, worker_args: Vec<OsString>, temp_dir: PathBuf) -> Self {
        Self {
            worker,
            worker_args,
            builtins: Vec::new(),
            python: USUAL_PYTHON.into(),
            temp_dir,
            wait_observer: None,
        }
    }
}

/// How to run operations.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// Function blocks to register first, by absolute path or as `builtin:NAME`.
    pub functions: Vec<PathBuf>,
    /// Skips a step whose function, inputs and parameters equal those of an earlier run.
    pub reuse: bool,
    /// The time that each step may take.
    pub timeout: Option<Duration>,
    /// How many steps may run side by side. 0 counts as 1.
    pub jobs: usize,
    /// After a failure, runs every step that does not depend on it.
    pub keep_going: bool,
    /// A program and its arguments, which are put before the command of each step's worker. That
    /// may then run on another machine, where the store and the worker have the same paths.
    pub launcher: Vec<OsString>,
    /// A remark that is kept with the run of each step. It has 1,000 characters at most.
    pub note: Option<String>,
}

/// How to replay a lineage.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReplayOptions {
    /// How many steps may run side by side. 0 counts as 1.
    pub jobs: usize,
    /// A new or empty folder, which gets a copy of each result that is recomputed.
    pub output: Option<PathBuf>,
    /// Puts back each dropped or damaged result whose recomputed bytes are the recorded ones.
    pub restore: bool,
}
