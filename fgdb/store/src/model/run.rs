//! Runs. `RunRecord` is the one form in which a run is stored: in system.json, in the journal, in the
//! index and in an archive.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::ops::Deref;
use std::path::PathBuf;

use serde::{Deserialize, Serialize, Serializer};

use crate::model::block::Block;
use crate::model::environment::Environment;
use crate::model::error::Result;
use crate::model::family::{Gathered, Member};
use crate::model::{family, name};

/// A note or a comment is kept with every step of a sweep, so it has this many characters at most.
pub const LONGEST_NOTE: usize = 1000;

/// Parameters by name, each value as text.
pub type Params = BTreeMap<String, String>;

/// What a step was asked to do, and what running it showed. Its JSON is part of the store's format,
/// so a new field needs a default.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunRecord {
    /// The function's name.
    pub function: String,
    /// The function's code, except in a run of the Python FGDB.
    pub function_code: Option<String>,
    /// The version that the function declares.
    pub function_version: Option<String>,
    /// The codes of the inputs, in order.
    pub inputs: Vec<String>,
    /// The name of each of `inputs`, as the operation referred to it.
    pub input_names: Vec<String>,
    /// The given parameters and a drawn seed. The Python FGDB recorded none, so its run has `None`
    /// unless a wrapped block has left them.
    pub params: Option<Params>,
    /// The key under which later runs find the result that this run has computed.
    pub reuse_key: Option<String>,
    /// When it started, in RFC 3339.
    pub started: Option<String>,
    /// When it ended, in RFC 3339.
    pub finished: Option<String>,
    /// The last 64 KiB that the block printed. The journal keeps this text apart from the record.
    pub output: String,
    /// What a script ran with.
    pub environment: Option<Box<Environment>>,
    /// The code of the block that has the user's own modules, as the step imported them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub modules: Option<String>,
    /// The name of the machine on which the block ran.
    pub machine: Option<String>,
    /// What the user said of the whole command, with `-m`.
    pub note: Option<String>,
    /// The comment at the end of its line.
    pub comment: Option<String>,
    /// Its line in the text that was run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub study: Option<StudyLine>,
    /// Its place in a family, if its line is a sweep.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub member: Option<Member>,
    /// The inputs that reach the block together, since the line has a `*`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gathered: Vec<Gathered>,
}

/// An operation that has ended. The fields of its record can be read as its own. It serializes to
/// the object that `fgdb --json` prints.
#[derive(Clone, Debug)]
pub struct Run {
    /// The name on the left of the `=`.
    pub name: String,
    /// What was asked for, and what running it showed.
    pub record: RunRecord,
    /// How it ended.
    pub outcome: Outcome,
    /// In an imported run, the names of the inputs that had a newer version at the time. The Python
    /// FGDB may have used that, and recorded the oldest.
    pub uncertain_inputs: Vec<String>,
}

/// A line of an operation file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StudyLine {
    /// The SHA-256 of the file's text.
    pub text: String,
    /// Its number, from 1.
    pub line: usize,
}

/// How a run ended.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// The run made this new block.
    Computed(RunResult),
    /// The run bound its name to this result of an earlier run.
    Reused(RunResult),
    /// The run made nothing.
    Failed {
        /// Why it failed.
        error: String,
    },
}

/// The block that a run has made or reused.
#[derive(Clone, Debug)]
pub struct RunResult {
    /// Its code.
    pub code: String,
    /// Its folder.
    pub path: PathBuf,
    /// Its files were deleted later.
    pub dropped: bool,
}

/// The kind of an [`Outcome`], as the log and JSON name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// The run made a new block.
    Ok,
    /// The run reused a block.
    Reused,
    /// The run made nothing.
    Failed,
}

/// A block, and the run that made it unless it was added.
#[derive(Clone, Debug)]
pub struct Record {
    /// The block.
    pub block: Block,
    /// The run, without its `output`.
    pub run: Option<Run>,
}

impl Status {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Reused => "reused",
            Self::Failed => "failed",
        }
    }
}

impl Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl Run {
    /// A run whose inputs are certain.
    pub fn new(name: &str, record: RunRecord, outcome: Outcome) -> Self {
        Self {
            name: name.into(),
            record,
            outcome,
            uncertain_inputs: Vec::new(),
        }
    }

    /// The kind of its outcome.
    pub fn status(&self) -> Status {
        match self.outcome {
            Outcome::Computed(_) => Status::Ok,
            Outcome::Reused(_) => Status::Reused,
            Outcome::Failed { .. } => Status::Failed,
        }
    }

    /// Its result, unless it failed.
    pub fn result(&self) -> Option<&RunResult> {
        match &self.outcome {
            Outcome::Computed(result) | Outcome::Reused(result) => Some(result),
            Outcome::Failed { .. } => None,
        }
    }

    /// The code of its result, unless it failed.
    pub fn code(&self) -> Option<&str> {
        self.result().map(|result| &*result.code)
    }

    /// Whether the files of its result were deleted later.
    pub fn is_dropped(&self) -> bool {
        self.result().is_some_and(|result| result.dropped)
    }

    /// Why it failed, if it did.
    pub fn error(&self) -> Option<&str> {
        match &self.outcome {
            Outcome::Failed { error } => Some(error),
            Outcome::Computed(_) | Outcome::Reused(_) => None,
        }
    }
}

impl RunRecord {
    /// The codes of its inputs, its function and its modules.
    pub fn blocks_read(&self) -> impl Iterator<Item = &String> {
        let code = self.function_code.iter().chain(&self.modules);
        self.inputs.iter().chain(code)
    }

    /// Its inputs as its line refers to them, with one `x[*]` for all the members that it gathers.
    pub fn argument_names(&self) -> Vec<String> {
        family::argument_names(&self.input_names, &self.gathered)
    }

    /// Its line of an operation file, as in `y=f(x, n=3)`. `name` is that of its result.
    pub fn line(&self, name: &str) -> String {
        let params = self.params.iter().flatten();
        operation_line(name, &self.function, &self.argument_names(), params)
    }
}

impl Deref for Run {
    type Target = RunRecord;

    fn deref(&self) -> &RunRecord {
        &self.record
    }
}

impl From<&Block> for RunResult {
    fn from(block: &Block) -> Self {
        Self {
            code: block.code.clone(),
            path: block.path.clone(),
            dropped: block.dropped,
        }
    }
}

/// Reads as its line.
impl Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.line(&self.name))
    }
}

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.run {
            Some(run) => run.serialize(serializer),
            None => self.block.serialize(serializer),
        }
    }
}

/// An operation as it would be written in a file.
pub fn operation_line<'a>(
    name: &str,
    function: &str,
    inputs: &[String],
    params: impl IntoIterator<Item = (&'a String, &'a String)>,
) -> String {
    let mut arguments = inputs.to_vec();
    for (key, value) in params {
        arguments.push(format!("{key}={}", name::quoted_if_needed(value)));
    }
    format!("{name}={function}({})", arguments.join(", "))
}

/// The time in RFC 3339, to the millisecond.
pub fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}
