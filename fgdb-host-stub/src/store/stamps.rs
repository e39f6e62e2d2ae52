//! Remembers the stamps of large files that were found intact, so that they need not be read again.

use std::collections::HashMap;

use rusqlite::params;

use crate::model::block::{Block, FileRecord};
use crate::model::error::Result;
use crate::store::Store;
use crate::store::format::FORMAT;
use crate::system::stamp::Stamp;

/// The stamps that the next write will save.
pub(super) type Unsaved = HashMap<FileKey, String>;

#[derive(PartialEq, Eq, Hash)]
pub(super) struct FileKey {
    block: i64,
    file: String,
}

impl FileKey {
    fn new(block: &Block, file: &str) -> Self {
        Self {
            block: block.seq,
            file: file.into(),
        }
    }
}

impl Store {
    /// The stamp that the file had when it was last found intact.
    pub(super) fn known_stamp(&self, block: &Block, file: &str) -> Result<Option<String>> {
        if let Some(stamp) = self.unsaved.borrow().get(&FileKey::new(block, file)) {
            return Ok(Some(stamp.clone()));
        }
        if self.format.get() < FORMAT {
            return Ok(None);
        }
        let sql = "SELECT stamp FROM stamps WHERE block = ? AND file = ?";
        Ok(self
            .rows(sql, params![block.seq, file], |row| row.get(0))?
            .pop())
    }

    pub(super) fn remember_stamp(&self, block: &Block, record: &FileRecord, stamp: Stamp) {
        let key = FileKey::new(block, &record.file);
        self.unsaved.borrow_mut().insert(key, stamp.text);
    }

    /// For a file that has changed though its stamp has not, as on a failing disk.
    pub(super) fn forget_stamp(&self, block: &Block, file: &str) -> Result {
        self.unsaved.borrow_mut().remove(&FileKey::new(block, file));
        self.write(|| {
            let sql = "DELETE FROM stamps WHERE block = ? AND file = ?";
            self.index.execute(sql, params![block.seq, file])?;
            Ok(())
        })
    }

    // The functions below are called within a transaction.

    pub(super) fn insert_unsaved_stamps(&self) -> Result {
        for (FileKey { block, file }, stamp) in self.unsaved.take() {
            self.insert_stamp(block, &file, &stamp)?;
        }
        Ok(())
    }

    pub(super) fn insert_stamp(&self, block: i64, file: &str, stamp: &str) -> Result {
        let sql = "INSERT OR REPLACE INTO stamps VALUES (?, ?, ?)";
        let mut insert = self.index.prepare_cached(sql)?;
        insert.execute(params![block, file, stamp])?;
        Ok(())
    }
}
