//! The ways in which a store can differ from what it recorded.

use std::fmt::{self, Display};

use serde::Serialize;

use crate::model::block::Block;

/// What file managers leave in folders that are only looked at.
const LITTER: [&str; 3] = [".DS_Store", "Thumbs.db", "desktop.ini"];

/// A file that is not as it was stored.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Damage {
    /// Its block.
    #[serde(flatten)]
    pub block: Block,
    /// Its path in the block's folder.
    pub file: String,
    /// What is wrong.
    pub problem: DamageKind,
}

/// What is wrong with a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum DamageKind {
    /// Its bytes differ.
    Changed,
    /// It is gone.
    Missing,
    /// It was not there when the block was stored.
    Extra,
    /// It cannot be read.
    Unreadable,
}

/// The result of checking a whole store.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verified {
    /// How many blocks were checked.
    pub blocks: u64,
    /// Every file that is not as it was stored.
    pub damage: Vec<Damage>,
    /// Folders that are named like a block but are none, such as a failed run of the Python FGDB.
    pub stray_folders: Vec<String>,
}

impl Display for DamageKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Changed => "changed",
            Self::Missing => "missing",
            Self::Extra => "extra",
            Self::Unreadable => "unreadable",
        })
    }
}

impl Damage {
    pub(super) fn is_litter(&self) -> bool {
        let file_name = self.file.rsplit('/').next().unwrap_or_default();
        // On FAT and on shares, macOS keeps a file's attributes in such a file beside it.
        let is_attributes = file_name.starts_with("._");
        self.problem == DamageKind::Extra && (LITTER.contains(&file_name) || is_attributes)
    }
}
