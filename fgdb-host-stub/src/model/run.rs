//! Runs, as a store records them. They serialize to the objects that `fgdb --json` prints.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::PathBuf;

use serde::{Deserialize, Serialize, Serializer};

use crate::model::block::{Block, Category};
use crate::model::environment::Environment;
use crate::model::family::{self, Gathered, Member};
use crate::model::name;

/// A note or a comment is kept with every step of a sweep, so it has this many characters at most.
pub(crate) const LONGEST_NOTE: usize = 1000;

/// Parameters by name, each value as text.
pub type Params = BTreeMap<String, String>;

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It made a new block.
    Ok,
    /// It bound its name to the result of an earlier run.
    Reused,
    /// It made nothing.
    Failed,
}

/// One operation that was run.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Run {
    /// The name on the left of the `=`.
    pub name: String,
    /// The code of the result, unless it failed.
    pub code: Option<String>,
    /// Always data.
    pub category: Category,
    /// The folder of the result, unless it failed.
    pub path: Option<PathBuf>,
    /// The result's files were deleted later.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub dropped: bool,
    /// The function's name.
    pub function: String,
    /// The codes of the inputs, in order.
    pub inputs: Vec<String>,
    /// The given parameters and a drawn seed. The Python FGDB recorded none, so an imported run
    /// has `None`.
    pub params: Option<Params>,
    /// How it ended.
    pub status: Status,
    /// The function's code, except in an imported run.
    pub function_code: Option<String>,
    /// The version that the function declares.
    pub function_version: Option<String>,
    /// When it started, in RFC 3339.
    pub started: Option<String>,
    /// When it ended, in RFC 3339.
    pub finished: Option<String>,
    /// What a script ran with. A run of format 1 has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<Environment>,
    /// The name of the machine on which the block ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub machine: Option<String>,
    /// What the user said of the whole command, with `-m`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The comment at the end of its line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
    /// Why it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The folder with the files that it had written when it failed. This path is not stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kept: Option<PathBuf>,
    /// The last 64 KiB that the block printed.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub output: String,
    /// Why no earlier result was reused, where reuse was asked for. It is not stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// In an imported run, the names of the inputs that had a newer version at the time. The Python
    /// FGDB may have used that, and recorded the oldest.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub uncertain_inputs: Vec<String>,
    /// Its place in a family, if its line is a sweep.
    #[serde(flatten, serialize_with = "family::serialize_briefly")]
    pub member: Option<Member>,
    /// The name of each of `inputs`, as the operation referred to it.
    #[serde(skip)]
    pub(crate) input_names: Vec<String>,
    /// The inputs that reached the block together, since the line has a `*`.
    #[serde(skip)]
    pub(crate) gathered: Vec<Gathered>,
    /// Whether it had a current folder of its own. A run of an older release may have had the store's.
    #[serde(skip)]
    pub(crate) own_folder: bool,
}

/// A block, and the run that made it unless it was added.
#[derive(Clone, Debug)]
#[non_exhaustive]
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
    /// A successful run of which nothing else is known yet.
    pub(crate) fn new(name: &str, function: &str, inputs: &[Block]) -> Self {
        Self {
            name: name.into(),
            code: None,
            category: Category::Data,
            path: None,
            dropped: false,
            function: function.into(),
            inputs: inputs.iter().map(|input| input.code.clone()).collect(),
            params: None,
            status: Status::Ok,
            function_code: None,
            function_version: None,
            started: None,
            finished: None,
            environment: None,
            machine: None,
            note: None,
            comment: None,
            error: None,
            kept: None,
            output: String::new(),
            reason: None,
            uncertain_inputs: Vec::new(),
            member: None,
            input_names: inputs.iter().map(|input| input.name.clone()).collect(),
            gathered: Vec::new(),
            own_folder: false,
        }
    }

    pub(crate) fn set_result(&mut self, result: &Block) {
        self.code = Some(result.code.clone());
        self.path = Some(result.path.clone());
    }
}

/// Reads as the line of an operation file: `y=f(x, n=3)`.
impl Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let params = self.params.iter().flatten();
        let inputs = family::argument_names(&self.input_names, &self.gathered);
        f.write_str(&operation_line(&self.name, &self.function, &inputs, params))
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
pub(crate) fn operation_line<'a>(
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
pub(crate) fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}
