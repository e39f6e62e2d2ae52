//! What a store records. These types serialize to the objects that `fgdb --json` prints.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::PathBuf;

use serde::{Deserialize, Serialize, Serializer};

use crate::model::name;
use crate::system::digest;

/// The file of a block's folder that the host owns. It is not part of the block's content.
pub(crate) const SYSTEM_FILE: &str = "system.json";
pub(crate) const DATA_FILE: &str = "data.csv";

/// Parameters by name, each value as text.
pub type Params = BTreeMap<String, String>;

/// The kind of a block or a graph node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Category {
    /// The root of a graph, which has no folder.
    Root,
    /// A function block.
    Function,
    /// A data block, added or computed.
    Data,
}

/// A stored block.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Block {
    /// The name under which it was registered.
    pub name: String,
    /// Its 64 hex digits, unique for ever.
    pub code: String,
    /// Function or data.
    pub category: Category,
    /// Its folder.
    pub path: PathBuf,
    /// The bytes of its content.
    #[serde(skip)]
    pub size: u64,
    /// When it was registered, in RFC 3339; unknown for some imported blocks.
    #[serde(skip)]
    pub created: Option<String>,
    /// Its place in the order of registration, from 1.
    #[serde(skip)]
    pub(crate) seq: i64,
    /// The digest of its content.
    #[serde(skip)]
    pub(crate) content: String,
    #[serde(skip)]
    pub(crate) imported: bool,
}

/// One file of a block, as it was when the block was stored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FileRecord {
    /// Its path in the block's folder, with `/`.
    pub file: String,
    /// Its length in bytes.
    pub size: u64,
    /// Its SHA-256, in hex.
    pub sha256: String,
}

/// The result of adding a block.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Added {
    /// The block that the name now refers to.
    #[serde(flatten)]
    pub block: Block,
    /// The name already had this content, so nothing was added.
    pub unchanged: bool,
    /// It is a block that the host has built in.
    #[serde(skip)]
    pub builtin: bool,
}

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
    /// The function's name.
    pub function: String,
    /// The codes of the inputs, in order.
    pub inputs: Vec<String>,
    /// The given parameters and a drawn seed. The Python FGDB recorded none, so an imported run has `None`.
    pub params: Option<Params>,
    /// How it ended.
    pub status: Status,
    /// The function's code, except in an imported run.
    pub function_code: Option<String>,
    /// The version in a native function's manifest.
    pub function_version: Option<String>,
    /// When it started, in RFC 3339.
    pub started: Option<String>,
    /// When it ended, in RFC 3339.
    pub finished: Option<String>,
    /// Why it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The last 64 KiB that the block printed.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub output: String,
    /// Why no earlier result was reused, where reuse was asked for. It is not stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The inputs as the operation referred to them.
    #[serde(skip)]
    pub(crate) input_names: Vec<String>,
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

/// An edge between two codes.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Edge {
    /// Where it starts.
    pub from: String,
    /// Where it ends.
    pub to: String,
    /// On an OG edge that an operation made, the function's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
}

impl Category {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Root => "root",
            Self::Function => "function",
            Self::Data => "data",
        }
    }
}

impl Display for Category {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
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

impl Block {
    /// A block that is not in the index yet.
    pub(crate) fn new(
        name: &str,
        code: &str,
        category: Category,
        path: PathBuf,
        files: &[FileRecord],
        created: Option<String>,
    ) -> Self {
        let (size, content) = (
            content_files(files).map(|file| file.size).sum(),
            content_digest(files),
        );
        Self {
            name: name.into(),
            code: code.into(),
            category,
            path,
            size,
            created,
            seq: 0,
            content,
            imported: false,
        }
    }

    /// Whether a reference is its own name or 8 or more digits of its code, and not a name that reused it.
    pub fn is_called(&self, reference: &str) -> bool {
        let reference = name::fold(reference);
        let digits = reference.to_ascii_lowercase();
        reference == name::fold(&self.name)
            || (name::is_prefix(&digits) && self.code.starts_with(&digits))
    }

    /// The first 8 digits of its code.
    pub fn head(&self) -> &str {
        &self.code[..name::HEAD]
    }
}

/// Reads as "\`name\` (head)".
impl Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` ({})", self.name, self.head())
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
            function: function.into(),
            inputs: inputs.iter().map(|input| input.code.clone()).collect(),
            params: None,
            status: Status::Ok,
            function_code: None,
            function_version: None,
            started: None,
            finished: None,
            error: None,
            output: String::new(),
            reason: None,
            input_names: inputs.iter().map(|input| input.name.clone()).collect(),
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
        f.write_str(&notation(
            &self.name,
            &self.function,
            &self.input_names,
            self.params.iter().flatten(),
        ))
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

pub(crate) fn notation<'a>(
    name: &str,
    function: &str,
    inputs: &[String],
    params: impl IntoIterator<Item = (&'a String, &'a String)>,
) -> String {
    let named = params.into_iter().map(|(key, value)| match value {
        _ if name::checked(value).is_ok_and(|folded| folded == *value) => format!("{key}={value}"),
        _ if value.contains('"') => format!("{key}='{value}'"),
        _ => format!("{key}=\"{value}\""),
    });
    format!(
        "{name}={function}({})",
        inputs
            .iter()
            .cloned()
            .chain(named)
            .collect::<Vec<_>>()
            .join(", ")
    )
}

pub(crate) fn content_files(files: &[FileRecord]) -> impl Iterator<Item = &FileRecord> {
    files.iter().filter(|file| file.file != SYSTEM_FILE)
}

/// The digest of the names and bytes of a block's content. `files` are sorted by name.
fn content_digest(files: &[FileRecord]) -> String {
    digest::of_list(
        content_files(files).flat_map(|file| [file.file.as_str(), file.sha256.as_str()]),
    )
}

pub(crate) fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}
