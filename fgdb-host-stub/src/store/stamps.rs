//! Remembers the stamps of large files that were found intact, so that they need not be read again.

use std::collections::HashMap;

use rusqlite::params;

use crate::model::block::{Block, FileRecord};
use crate::model::error::Result;
use crate::store::Store;
use crate::store::format::FORMAT;
use crate::system::stamp::Stamp;

/// A command that only reads saves stamps once they stand for this much hashing.
const WORTH_A_WRITE: u64 = 16 << 20;

/// The stamps that the next write will save.
#[derive(Default)]
pub(super) struct Unsaved {
    stamps: HashMap<FileKey, String>,
    hashed_bytes: u64,
}

#[derive(PartialEq, Eq, Hash)]
struct FileKey {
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
        if let Some(stamp) = self.unsaved.borrow().stamps.get(&FileKey::new(block, file)) {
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
        let mut unsaved = self.unsaved.borrow_mut();
        unsaved
            .stamps
            .insert(FileKey::new(block, &record.file), stamp.text);
        unsaved.hashed_bytes += record.size;
    }

    /// For a file that has changed though its stamp has not, as on a failing disk.
    pub(super) fn forget_stamp(&self, block: &Block, file: &str) -> Result {
        self.unsaved
            .borrow_mut()
            .stamps
            .remove(&FileKey::new(block, file));
        self.write(|| {
            let sql = "DELETE FROM stamps WHERE block = ? AND file = ?";
            self.index.execute(sql, params![block.seq, file])?;
            Ok(())
        })
    }

    /// Takes over what was learned through a private copy.
    pub(crate) fn learn_from(&self, copy: Self) {
        let learned = copy.unsaved.into_inner();
        let mut unsaved = self.unsaved.borrow_mut();
        unsaved.stamps.extend(learned.stamps);
        unsaved.hashed_bytes += learned.hashed_bytes;
    }

    /// For a command that only reads. It neither waits, migrates nor fails for this.
    pub(crate) fn try_to_save_stamps(&self) {
        let is_worthwhile = self.unsaved.borrow().hashed_bytes >= WORTH_A_WRITE;
        if is_worthwhile
            && self.format.get() == FORMAT
            && let Ok(transaction) = self.lock()
            && self.insert_unsaved_stamps().is_ok()
        {
            let _ = transaction.commit();
        }
    }

    // The functions below are called within a transaction.

    pub(super) fn insert_unsaved_stamps(&self) -> Result {
        for (FileKey { block, file }, stamp) in self.unsaved.take().stamps {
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
