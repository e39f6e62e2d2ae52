//! fgdb.json: all that a store needs to know of an archive's blocks. Its form is a format.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::model::block::{Block, Category, FileRecord, Structure};
use crate::store::description::{DescribedRun, Hashed, Naming};
use crate::store::new_block::NewBlock;

pub(super) const MANIFEST_FILE: &str = "fgdb.json";
pub(super) const FORMAT: u32 = 1;
/// It is read whole, so this bounds the memory that an import takes.
pub(super) const MOST_MANIFEST_BYTES: u64 = 128 << 20;

#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    pub(super) format: u32,
    /// Each comes after its function and its inputs.
    pub(super) blocks: Vec<Packed>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Packed {
    pub(super) code: String,
    pub(super) id: String,
    pub(super) name: String,
    pub(super) category: Category,
    pub(super) created: Option<String>,
    pub(super) history_lost: bool,
    /// The archive then lacks its files.
    pub(super) dropped: bool,
    pub(super) files: BTreeMap<String, Hashed>,
    pub(super) structure: Structure,
    /// It has no reuse key, since that is not taken on trust.
    pub(super) run: Option<DescribedRun>,
    /// Those that referred to it in the sender's store.
    pub(super) names: Vec<Naming>,
}

impl Packed {
    /// Its folder in the archive, with the last slash.
    pub(super) fn folder(&self) -> String {
        format!("blocks/{}/", self.code)
    }

    /// Sorted by name.
    pub(super) fn records(&self) -> Vec<FileRecord> {
        Hashed::records(&self.files)
    }

    /// `path` is the folder that it will have.
    pub(super) fn to_block(&self, path: PathBuf) -> Block {
        Block {
            created: self.created.clone(),
            history_lost: self.history_lost,
            dropped: self.dropped,
            structure: Some(self.structure.clone()),
            ..NewBlock::new(&self.name, self.category, path, self.records()).block
        }
    }

    pub(super) fn is_executable(&self, file: &str) -> bool {
        let executables = self.structure.executables.as_ref();
        executables.is_some_and(|names| names.contains(file))
    }
}
