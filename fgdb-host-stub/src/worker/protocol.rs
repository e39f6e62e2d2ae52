//! What the host and a worker say to each other.

use crate::model::error::{Error, Result};
use crate::model::run::Params;
use crate::native::{Interface, LoadStep};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// Where a native block's table comes from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Source {
    Library(PathBuf),
    Builtin(String),
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Job {
    /// Answers with `Interface`.
    Inspect(Source),
    /// Loads a library only so far.
    Probe(PathBuf, LoadStep),
    /// Answers with `Refused` for the first set of parameters that the block would not accept.
    Validate(Source, Vec<Params>),
    /// Runs once for each output folder, all at the same time.
    Run {
        source: Source,
        outputs: Vec<PathBuf>,
        inputs: Vec<PathBuf>,
        params: Params,
        mode: Mode,
    },
    Python {
        interpreter: PathBuf,
        args: Vec<String>,
    },
}

/// The host that a block is shown. All but the first are for `fgdb check`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Mode {
    Normal,
    NullHost,
    NullCallbacks,
    /// Answers with `IgnoredCancel` if the block asked, was told to stop, and succeeded all the same.
    Cancelled,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Answer {
    Done,
    Interface(Box<Interface>),
    Refused(usize, Error),
    IgnoredCancel,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Reply {
    Progress(u64, u64),
    Finished(Result<Answer>),
}

pub(crate) fn no_interpreter(interpreter: &std::path::Path, error: &std::io::Error) -> Error {
    Error::new(format!(
        "cannot start the Python interpreter `{}`: {error}",
        interpreter.display()
    ))
    .with_hint("set FGDB_PYTHON to the path of a Python 3 interpreter")
}
