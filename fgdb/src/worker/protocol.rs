//! What the host and a worker say to each other.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use fgdb_block::Manifest;
use fgdb_store::records::{Environment, Params};
use fgdb_store::{Error, Result};
use serde::{Deserialize, Serialize};

/// Where a native block's table comes from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum NativeSource {
    Library(PathBuf),
    Builtin(String),
}

/// The steps of loading, in order. `fgdb check` reports on each.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum LoadStep {
    Entry,
    Version,
    Layout,
    Describe,
    Manifest,
}

/// What a block says about itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Interface {
    pub(crate) notation: String,
    pub(crate) name: String,
    pub(crate) input_count: usize,
    pub(crate) manifest: Manifest,
}

/// The one line that a worker reads. `J` is a `Job`, or a reference to one.
#[derive(Serialize, Deserialize)]
pub(crate) struct Order<J> {
    pub(crate) job: J,
    pub(crate) time_limit: Option<Duration>,
    /// Behind a launcher, the job's current folder. Any other worker is started in that folder.
    pub(crate) launched_for: Option<PathBuf>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Job {
    /// Answers with `Interface`.
    Inspect(NativeSource),
    /// Loads a library only as far as `last`. The last of all steps answers with `ManifestJson`.
    Probe {
        library: PathBuf,
        last: LoadStep,
    },
    /// Answers with `Libraries`: those that come with this one, apart from the system's own.
    Dependencies(PathBuf),
    /// Answers with `Refused` for the first set of parameters that the block would not accept.
    Validate {
        source: NativeSource,
        sets: Vec<Params>,
    },
    Native(NativeCall),
    Command(CommandCall),
    /// The worker finds the script's program by itself, and replies with `Used` before it answers.
    Script {
        call: ScriptCall,
        lookup: Lookup,
    },
    /// Answers with `Environment`: what an earlier one would come to on the worker's machine.
    Present {
        runtime: Runtime,
        modules: ModuleFolders,
        earlier: Box<Environment>,
        lookup: Lookup,
    },
}

/// A script whose program is not found yet.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct ScriptCall {
    pub(crate) runtime: Runtime,
    /// The function's folder.
    pub(crate) home: PathBuf,
    pub(crate) output: PathBuf,
    pub(crate) args: Vec<String>,
    /// What an error calls the script.
    pub(crate) label: String,
    /// The value of `SOURCE_DATE_EPOCH`. Without it, that is inherited.
    pub(crate) epoch: Option<String>,
    /// Files in these folders are part of the step's blocks, and not of its environment.
    pub(crate) own_folders: Vec<PathBuf>,
    pub(crate) modules: ModuleFolders,
    pub(crate) threads: Threads,
}

/// Where Python looks for the user's own modules, beside its usual path.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct ModuleFolders {
    /// The folder of the file from which a single script was added. It is searched first.
    pub(crate) beside: Option<PathBuf>,
    /// A block with the modules of an earlier step. It is searched last.
    pub(crate) stored: Option<PathBuf>,
    /// The code in `stored` runs in place of any module of the same name.
    pub(crate) prefers_stored: bool,
}

/// How many threads OpenMP and BLAS may start in a step.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Threads {
    Inherited,
    /// This many, unless the user has set a limit.
    Share(usize),
    /// The variables of a recorded run.
    Recorded(BTreeMap<String, String>),
}

/// How the user's shell would find a script's program.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Lookup {
    pub(crate) python: PathBuf,
    pub(crate) users_folder: PathBuf,
    /// The folder with the profile of R.
    pub(crate) r_project: PathBuf,
}

/// What a step that has ended ran with.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Usage {
    pub(crate) program: PathBuf,
    pub(crate) environment: Environment,
    /// The source files that belong to no installed package, by names such as `lab/fit.py`.
    pub(crate) modules: BTreeMap<String, OwnModule>,
    /// The real path of each system.json that it read in its own folders.
    pub(crate) system_files: BTreeSet<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct OwnModule {
    pub(crate) path: PathBuf,
    pub(crate) sha256: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct NativeCall {
    pub(crate) source: NativeSource,
    /// The calls of a round run at the same time, and the rounds in turn. A step has one call.
    pub(crate) rounds: Vec<Vec<NativeRequest>>,
    pub(crate) mode: Mode,
    /// With these folders of its blocks, the worker is traced, and replies with `Used` if the block
    /// has used anything else.
    pub(crate) own_folders: Option<Vec<PathBuf>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct NativeRequest {
    pub(crate) output: PathBuf,
    pub(crate) inputs: Vec<PathBuf>,
    pub(crate) params: Params,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CommandCall {
    pub(crate) program: PathBuf,
    pub(crate) args: Vec<String>,
    pub(crate) variables: Variables,
    /// The function's folder.
    pub(crate) home: PathBuf,
    pub(crate) output: PathBuf,
    /// What an error calls the script.
    pub(crate) label: String,
    /// The command is started only if this cannot be reached.
    pub(crate) fork: Option<Fork>,
}

/// A request to a process that has imported a block's `preload` modules.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Fork {
    pub(crate) socket: String,
    pub(crate) request: String,
}

/// The program that runs a function.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Runtime {
    /// The interpreter of Python blocks.
    Python,
    /// A Python that the command names, such as `python3.11` or a path.
    NamedPython(String),
    OnPath(String),
    /// A file of the block.
    Own(String),
    /// A worker.
    Native,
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
    /// The same, with no other callback.
    OnlyCancelled,
    /// The first callbacks of a call pause, so that other calls run meanwhile.
    Interleaved,
    /// Answers with `TriedInState`.
    InState(HostState),
    /// Tries the extension `fgdb.values/1`, or answers with `OffersNoValues`.
    Values,
}

/// A way in which a host's process may differ from the usual.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum HostState {
    RoundsUp,
    RoundsDown,
    OtherLocale,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Answer {
    Done,
    Interface(Box<Interface>),
    ManifestJson(String),
    Libraries(Vec<PathBuf>),
    /// `set` is its place among the job's sets.
    Refused {
        set: usize,
        error: Error,
    },
    IgnoredCancel,
    OffersNoValues,
    TriedInState {
        /// The state in words, such as "rounding up".
        setting: String,
        failure: Option<Error>,
        changes_floats: bool,
        changes_locale: bool,
    },
    Environment(Box<Environment>),
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Reply {
    /// A worker sends this first, before it reads its job.
    Started {
        machine: String,
    },
    Used(Box<Usage>),
    Progress {
        done: u64,
        total: u64,
    },
    /// The step has exited, and has left a child of this name.
    WaitsFor(String),
    Warning(String),
    /// An address on the stack of a crash, counted from the entry symbol. The innermost is first.
    CrashFrame(i64),
    Finished(Result<Answer>),
}

impl CommandCall {
    pub(crate) fn set(&mut self, variable: &str, value: &str) {
        self.variables.insert(variable.into(), Some(value.into()));
    }
}

impl Reply {
    pub(crate) fn send(&self, mut channel: &File) {
        // A launcher may have printed half a line before it.
        let json = serde_json::to_string(self).expect("a reply is plain data");
        // If the host is gone, the watchdog ends this process.
        let _ = channel.write_all(format!("\n{json}\n").as_bytes());
    }
}

impl Job {
    pub(crate) fn is_script(&self) -> bool {
        matches!(self, Self::Command(_) | Self::Script { .. })
    }

    /// The library whose block it calls.
    pub(crate) fn library(&self) -> Option<&Path> {
        let source = match self {
            Self::Probe { library, .. } => return Some(library),
            Self::Inspect(source) | Self::Validate { source, .. } => source,
            Self::Native(call) => &call.source,
            _ => return None,
        };
        match source {
            NativeSource::Library(path) => Some(path),
            NativeSource::Builtin(_) => None,
        }
    }

    /// Whether the block runs in a process that is no descendant of the worker.
    pub(super) fn is_forked(&self) -> bool {
        matches!(self, Self::Command(call) if call.fork.is_some())
    }

    /// How long it may go on once it is told to stop.
    pub(crate) fn grace(&self) -> Duration {
        match self {
            Self::Native(_) | Self::Command(_) | Self::Script { .. } => Duration::from_secs(3),
            _ => Duration::ZERO,
        }
    }
}

pub(crate) fn command(program: &Path, variables: &Variables) -> Command {
    let mut command = Command::new(program);
    for (name, value) in variables {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    command
}
