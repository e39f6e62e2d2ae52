//! The `fgdb` command: the one place that reads the environment and knows of f0.

mod cli;
#[cfg(feature = "mcp")]
mod mcp;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::{env, path};

use fgdb_host::{Config, Error, Outcome, Replayed, Result, Workspace};
use signal_hook::{consts, flag};

/// The first argument of a worker process. It is no part of the command line's interface.
const WORKER: &str = "__worker";
const BUILTIN: &str = "f0";

fn main() -> ExitCode {
    // With a handler, passing a file size limit is an ordinary write error.
    #[cfg(unix)]
    let _ = flag::register(consts::SIGXFSZ, Arc::default());
    if env::args_os().nth(1).is_some_and(|first| first == WORKER) {
        fgdb_host::serve_worker(&[(BUILTIN, fgdb_block::function_block!(f0_core::F0))]);
    }
    cli::main()
}

/// What the front ends take from the process.
#[derive(Clone)]
struct Environment {
    store: PathBuf,
    /// By `--store` or `FGDB_STORE`.
    store_is_named: bool,
    config: Config,
}

impl Environment {
    fn new(store: Option<PathBuf>) -> Result<Self> {
        let variable = |name| {
            env::var_os(name)
                .filter(|value| !value.is_empty())
                .map(PathBuf::from)
        };
        let worker = env::current_exe()
            .map_err(|error| Error::new(format!("cannot find this program: {error}")))?;
        let mut config = Config::new(worker, vec![WORKER.into()], absolute(env::temp_dir())?);
        config.builtins = vec![BUILTIN.into()];
        if let Some(python) = variable("FGDB_PYTHON") {
            // Blocks run in the store, where a relative path would mean something else.
            config.python = if python.components().count() > 1 {
                absolute(python)?
            } else {
                python
            };
        }
        let store = store.or_else(|| variable("FGDB_STORE"));
        Ok(Self {
            store_is_named: store.is_some(),
            store: absolute(store.unwrap_or_else(|| ".".into()))?,
            config,
        })
    }

    fn open(&self) -> Result<Workspace> {
        Workspace::open(&self.store, self.config.clone())
    }

    /// Only a store that was named is created, never one in whatever folder the user is in.
    fn open_or_create(&self) -> Result<Workspace> {
        if self.store_is_named {
            Workspace::init(&self.store)?;
        }
        self.open()
    }
}

fn absolute(path: impl Into<PathBuf>) -> Result<PathBuf> {
    let path = path.into();
    let absolute = path::absolute(&path)
        .map_err(|error| Error::new(format!("cannot use the path {path:?}: {error}")))?;
    Ok(absolute.components().collect())
}

/// Set by Ctrl-C or SIGTERM, so that work stops in good order. A second one ends the process.
fn interrupt_flag() -> Arc<AtomicBool> {
    let interrupted = Arc::new(AtomicBool::new(false));
    for signal in [consts::SIGINT, consts::SIGTERM] {
        let _ = flag::register_conditional_shutdown(signal, 1, Arc::clone(&interrupted));
        let _ = flag::register(signal, Arc::clone(&interrupted));
    }
    interrupted
}

/// An error as both front ends word it.
fn explain(error: &Error) -> String {
    format!("error: {error}")
        + &error
            .hint()
            .map_or(String::new(), |hint| format!("\nhint: {hint}"))
}

/// Names the first step that differs or failed, or else the first that could not be run.
fn replay_verdict(steps: &[Replayed]) -> Result {
    let wrong = steps
        .iter()
        .find(|step| matches!(step.outcome, Outcome::Different | Outcome::Failed));
    let Some(step) = wrong.or_else(|| steps.iter().find(|step| !step.identical)) else {
        return Ok(());
    };
    let what = if step.outcome == Outcome::Different {
        "differs"
    } else {
        "cannot be replayed"
    };
    let (code, detail) = (
        step.run.code.as_deref().unwrap_or_default(),
        step.detail.as_deref().unwrap_or_default(),
    );
    Err(Error::new(format!(
        "the first step that {what} is `{}` ({code:.8}): {detail}",
        step.run
    )))
}
