//! All that is known of a block, in the form that its system.json has.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::folders::new_block::NewBlock;
use crate::layout::FORMAT;
use crate::model::block::{FileRecord, Roots, Structure, content_files};
use crate::model::family::Member;
use crate::model::name;
use crate::model::run::RunRecord;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Description {
    format: i32,
    /// The timestamp at which its name was bound to it.
    order: i64,
    pub(crate) created: Option<String>,
    pub(crate) roots: Roots,
    files: BTreeMap<String, SizeAndHash>,
    #[serde(flatten)]
    pub(crate) structure: Structure,
    /// `None` for a block that was added.
    pub(crate) run: Option<RunRecord>,
    /// The block had lost its run before it came here in an archive.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) history_lost: bool,
    /// For a block from an archive, the names that it got here, in place of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) received_as: Option<Vec<Naming>>,
    /// The archive had only the block's record.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) received_dropped: bool,
}

/// A name for a block, which may be that of a member.
#[derive(Clone, Serialize, Deserialize)]
pub struct Naming {
    /// The folded name.
    pub name: String,
    /// For a member's name, its labels and the definition of its family.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub member: Option<Member>,
}

/// What a record keeps of one file, beside its name.
#[derive(Clone, Serialize, Deserialize)]
pub struct SizeAndHash {
    /// The length in bytes.
    pub size: u64,
    /// The SHA-256, in hex.
    pub sha256: String,
}

impl SizeAndHash {
    /// The size and hash of each file of a block's content.
    pub fn by_name(files: &[FileRecord]) -> BTreeMap<String, Self> {
        Self::of_all(content_files(files))
    }

    pub(crate) fn of_all<'a>(
        files: impl IntoIterator<Item = &'a FileRecord>,
    ) -> BTreeMap<String, Self> {
        let mut by_name = BTreeMap::new();
        for FileRecord { file, size, sha256 } in files.into_iter().cloned() {
            by_name.insert(file, Self { size, sha256 });
        }
        by_name
    }

    /// Sorted by name.
    pub fn records(by_name: &BTreeMap<String, Self>) -> Vec<FileRecord> {
        let mut records = Vec::new();
        for (file, Self { size, sha256 }) in by_name.clone() {
            records.push(FileRecord { file, size, sha256 });
        }
        records
    }
}

impl Description {
    pub(crate) fn new(new: &NewBlock, order: i64, roots: Roots, run: Option<RunRecord>) -> Self {
        Self {
            format: FORMAT,
            order,
            created: new.block.created.clone(),
            roots,
            files: SizeAndHash::by_name(&new.files),
            structure: new.block.structure.clone().unwrap_or_default(),
            run,
            history_lost: new.block.history_lost,
            received_as: None,
            received_dropped: false,
        }
    }

    /// The block's content, sorted by name.
    pub(crate) fn files(&self) -> Vec<FileRecord> {
        SizeAndHash::records(&self.files)
    }

    pub(crate) fn has_well_formed_codes(&self) -> bool {
        let mut codes = vec![&self.roots.mg, &self.roots.og];
        if let Some(run) = &self.run {
            codes.extend(run.blocks_read());
        }
        codes.into_iter().all(|code| name::is_code(code))
    }
}
