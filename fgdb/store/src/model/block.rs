//! Blocks, as a store records them. They serialize to the objects that `fgdb --json` prints.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::path::PathBuf;

use serde::{Deserialize, Serialize, Serializer};

use crate::model::error::Result;
use crate::model::name;

/// The file of a block's folder that the host owns. It is not part of the block's content.
pub const SYSTEM_FILE: &str = "system.json";
/// The usual name of a data block's table.
pub const DATA_FILE: &str = "data.csv";
/// The name of a block that holds the modules of a function's step ends so. No user's name can.
pub const MODULES_ENDING: &str = "+modules";

/// The kind of a block or a graph node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
    /// The block was recovered from a folder that does not tell whether it was added or computed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub history_lost: bool,
    /// Its files were deleted, and only its record is left.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub dropped: bool,
    /// Its position in the order of registration, from 1. The entries of another copy of the store
    /// can shift that, so only the code identifies a block.
    #[serde(skip)]
    pub seq: i64,
    /// The digest of the names and bytes of its files.
    #[serde(skip)]
    pub content: String,
    /// Whether the Python FGDB made its folder.
    #[serde(skip)]
    pub imported: bool,
    /// Its empty folders and executable bits. They are not recorded for every block.
    #[serde(skip)]
    pub structure: Option<Structure>,
}

/// What a function can see of a block, beside the names and bytes of its files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Structure {
    /// Every other folder follows from these and the files.
    pub empty_folders: BTreeSet<String>,
    /// `None` on a file system that has no such bit.
    pub executables: Option<BTreeSet<String>>,
}

/// One file of a block, as it was when the block was stored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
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
pub struct Added {
    /// The block that the name now refers to.
    #[serde(flatten)]
    pub block: Block,
    /// What adding it has done.
    #[serde(flatten)]
    pub effect: AddEffect,
    /// It is a block that the host has built in.
    #[serde(skip)]
    pub builtin: bool,
}

/// What adding a block has done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddEffect {
    /// It is a new block.
    New,
    /// The name already had this content, so nothing was added.
    Unchanged,
    /// It had been dropped, and is whole again.
    Restored,
}

/// The codes of `MG_ROOT` and `OG_ROOT`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Roots {
    /// The code of `MG_ROOT`.
    pub mg: String,
    /// The code of `OG_ROOT`.
    pub og: String,
}

/// An edge between two codes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Edge {
    /// Where it starts.
    pub from: String,
    /// Where it ends.
    pub to: String,
    /// On an OG edge that an operation made, the function's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
}

/// As the keys `unchanged` and `restored`.
impl Serialize for AddEffect {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut keys = vec![("unchanged", *self == Self::Unchanged)];
        if *self == Self::Restored {
            keys.push(("restored", true));
        }
        serializer.collect_map(keys)
    }
}

impl FileRecord {
    /// Its media type, if its name ends as that of an image which a browser can show.
    pub fn image_type(&self) -> Option<&'static str> {
        let (_, ending) = self.file.rsplit_once('.')?;
        match &*ending.to_ascii_lowercase() {
            "png" => Some("image/png"),
            "jpg" | "jpeg" => Some("image/jpeg"),
            "gif" => Some("image/gif"),
            "webp" => Some("image/webp"),
            "svg" => Some("image/svg+xml"),
            _ => None,
        }
    }
}

impl Category {
    /// The word that JSON and the index have for it.
    pub fn as_str(self) -> &'static str {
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

impl Block {
    /// Whether it holds the user's own modules, as some step imported them. No name refers to it.
    pub fn is_modules(&self) -> bool {
        self.category == Category::Function && self.name.ends_with(MODULES_ENDING)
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

/// All files but system.json.
pub fn content_files(files: &[FileRecord]) -> impl Iterator<Item = &FileRecord> {
    files.iter().filter(|file| file.file != SYSTEM_FILE)
}

/// A way in which a folder's content differs from the expected one. Each has the file's name.
#[derive(Debug, PartialEq)]
pub enum FileDifference {
    /// The folder lacks the file.
    Missing(String),
    /// The file has other bytes.
    Changed(String),
    /// The file is not expected.
    New(String),
}

impl Display for FileDifference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing(file) => write!(f, "{file} was not written"),
            Self::Changed(file) => write!(f, "{file} differs"),
            Self::New(file) => write!(f, "{file} is new"),
        }
    }
}

/// The first way in which the content of two folders differs.
pub fn first_difference(expected: &[FileRecord], actual: &[FileRecord]) -> Option<FileDifference> {
    let mut unmatched: BTreeMap<&str, &FileRecord> = content_files(actual)
        .map(|record| (record.file.as_str(), record))
        .collect();
    for record in content_files(expected) {
        match unmatched.remove(record.file.as_str()) {
            None => return Some(FileDifference::Missing(record.file.clone())),
            Some(other) if other != record => {
                return Some(FileDifference::Changed(record.file.clone()));
            }
            Some(_) => {}
        }
    }
    let (&new_file, _) = unmatched.first_key_value()?;
    Some(FileDifference::New(new_file.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(hashes: &[(&str, &str)]) -> Vec<FileRecord> {
        let record = |&(file, sha256): &(&str, &str)| FileRecord {
            file: file.into(),
            size: 1,
            sha256: sha256.into(),
        };
        hashes.iter().map(record).collect()
    }

    #[test]
    fn two_folders_differ_by_any_file_but_their_description() {
        let expected = files(&[("a", "1"), (SYSTEM_FILE, "2")]);
        let difference = |actual| first_difference(&expected, &files(actual));
        assert_eq!(difference(&[("a", "1"), (SYSTEM_FILE, "3")]), None);
        assert_eq!(difference(&[]), Some(FileDifference::Missing("a".into())));
        let changed = difference(&[("a", "3")]);
        assert_eq!(changed, Some(FileDifference::Changed("a".into())));
        let new = difference(&[("a", "1"), ("b", "1")]);
        assert_eq!(new, Some(FileDifference::New("b".into())));
    }
}
