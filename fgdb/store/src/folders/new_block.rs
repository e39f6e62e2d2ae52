//! What the store will record of a block.

use std::path::PathBuf;

use crate::disk::digest;
use crate::model::block::{Block, Category, FileRecord, SYSTEM_FILE, content_files};

/// A block that is not recorded yet.
#[derive(Clone)]
pub struct NewBlock {
    /// Its record, which has no `seq` yet.
    pub block: Block,
    /// Sorted by name, system.json included.
    pub(crate) files: Vec<FileRecord>,
}

impl NewBlock {
    /// `path` is its folder, which is named by its code.
    pub fn new(name: &str, category: Category, path: PathBuf, files: Vec<FileRecord>) -> Self {
        let code = path.file_name().expect("the folder is named by a code");
        let block = Block {
            name: name.into(),
            code: code.to_string_lossy().into_owned(),
            category,
            path,
            size: content_files(&files).map(|file| file.size).sum(),
            created: None,
            seq: 0,
            content: digest::of_content(&files),
            imported: false,
            structure: None,
            history_lost: false,
            dropped: false,
        };
        Self { block, files }
    }

    /// Replaces the record of system.json. That file is no part of the content, so the digest
    /// stays.
    pub(crate) fn set_system_file(&mut self, record: FileRecord) {
        self.files.retain(|other| other.file != SYSTEM_FILE);
        self.files.push(record);
        self.files.sort_by(|a, b| a.file.cmp(&b.file));
    }
}
