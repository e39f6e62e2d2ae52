//! What the host and a worker say to each other.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::error::{Error, Result};
use crate::model::run::Params;
use crate::native::library::LoadStep;
use crate::native::table::Interface;

/// Where a native block's table comes from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Source {
    Library(PathBuf),
    Builtin(String),
}

/// The one line that a worker reads. `J` is a `Job`, or a reference to one.
#[derive(Serialize, Deserialize)]
pub(super) struct Order<J> {
    pub(super) job: J,
    pub(super) time_limit: Option<Duration>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Job {
    /// Answers with `Interface`.
    Inspect(Source),
    /// Loads a library only as far as `last`.
    Probe {
        library: PathBuf,
        last: LoadStep,
    },
    /// Answers with `Libraries`: those that come with this one, apart from the system's own.
    Dependencies(PathBuf),
    /// Answers with `Refused` for the first set of parameters that the block would not accept.
    Validate {
        source: Source,
        sets: Vec<Params>,
    },
    Native(NativeCall),
    Command(CommandCall),
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct NativeCall {
    pub(crate) source: Source,
    /// The block runs once for each of these folders, all at the same time.
    pub(crate) outputs: Vec<PathBuf>,
    pub(crate) inputs: Vec<PathBuf>,
    pub(crate) params: Params,
    pub(crate) mode: Mode,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct CommandCall {
    pub(crate) program: PathBuf,
    pub(crate) args: Vec<String>,
    pub(crate) variables: Variables,
    /// What an error calls the script.
    pub(crate) label: String,
}

/// The program that runs a script.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Runtime {
    Python,
    OnPath(String),
    /// A file of the block.
    Own(String),
}

/// Changes to the inherited variables. `None` removes one.
pub(crate) type Variables = BTreeMap<String, Option<String>>;

/// The host that a block is shown. All but the first are for `fgdb check`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Mode {
    Normal,
    NullHost,
    NullCallbacks,
    /// Answers with `IgnoredCancel` if the block asked, was told to stop, and still succeeded.
    Cancelled,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Answer {
    Done,
    Interface(Box<Interface>),
    Libraries(Vec<PathBuf>),
    /// `set` is its place among the job's sets.
    Refused {
        set: usize,
        error: Error,
    },
    IgnoredCancel,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Reply {
    Progress { done: u64, total: u64 },
    Finished(Result<Answer>),
}

impl Job {
    pub(super) fn is_script(&self) -> bool {
        matches!(self, Self::Command(_))
    }

    /// How long it may go on once it is told to stop.
    pub(super) fn grace(&self) -> Duration {
        match self {
            Self::Native(_) | Self::Command(_) => Duration::from_secs(3),
            _ => Duration::ZERO,
        }
    }
}
