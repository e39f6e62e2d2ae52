//! Remembers the stamps of large files that were found intact, so that they need not be read again.

use std::collections::HashMap;

use rusqlite::params;

use crate::journal::JOURNAL;
use crate::model::block::Block;
use crate::model::error::Result;
use crate::{Reader, Store, Transaction, journal};

/// What a reader has learned, and the next transaction will save. `None` is a stamp that was false.
pub(crate) type UnsavedStamps = HashMap<FileKey, Option<String>>;

#[derive(PartialEq, Eq, Hash)]
pub(crate) struct FileKey {
    code: String,
    file: String,
}

impl FileKey {
    fn new(block: &Block, file: &str) -> Self {
        Self {
            code: block.code.clone(),
            file: file.into(),
        }
    }
}

impl Reader {
    /// The stamp that the file had when it was last found intact.
    pub(crate) fn known_stamp(&self, block: &Block, file: &str) -> Result<Option<String>> {
        if let Some(stamp) = self.unsaved_stamps.borrow().get(&FileKey::new(block, file)) {
            return Ok(stamp.clone());
        }
        let sql = "SELECT stamp FROM stamps WHERE code = ? AND file = ?";
        let mut found = self.rows(sql, params![block.code, file], |row| row.get(0))?;
        Ok(found.pop())
    }

    /// The stamp that the journal's folder had when the index last had all its entries.
    pub(super) fn journal_stamp_when_current(&self) -> Result<Option<String>> {
        let sql = "SELECT stamp FROM stamps WHERE code = '' AND file = ?";
        Ok(self.rows(sql, [JOURNAL], |row| row.get(0))?.pop())
    }

    pub(crate) fn remember_stamp(&self, block: &Block, file: &str, stamp: String) {
        let key = FileKey::new(block, file);
        self.unsaved_stamps.borrow_mut().insert(key, Some(stamp));
    }

    /// For a file that has changed though its stamp has not, as on a failing disk.
    pub(crate) fn distrust_stamp(&self, block: &Block, file: &str) {
        let key = FileKey::new(block, file);
        self.unsaved_stamps.borrow_mut().insert(key, None);
    }
}

impl Store {
    /// Removes the stamps that a thorough check has found false, so that no later run trusts them.
    pub fn remove_false_stamps(&self) {
        let has_any = self.unsaved_stamps.borrow().values().any(Option::is_none);
        // A command that only reads migrates no store.
        if has_any && journal::has_entries(&self.root) {
            // A store that cannot be written runs nothing either.
            let _ = self.write(|_| Ok(()));
        }
    }
}

impl Transaction<'_> {
    pub(crate) fn save_stamps(&self) -> Result {
        for (FileKey { code, file }, stamp) in self.unsaved_stamps.take() {
            if let Some(stamp) = stamp {
                self.insert_stamp(&code, &file, &stamp)?;
            } else {
                let sql = "DELETE FROM stamps WHERE code = ? AND file = ?";
                self.execute(sql, params![code, file])?;
            }
        }
        Ok(())
    }

    pub(super) fn save_journal_stamp(&self) -> Result {
        match journal::stamp(&self.root) {
            Some(stamp) => self.insert_stamp("", JOURNAL, &stamp),
            None => Ok(()),
        }
    }

    pub(crate) fn insert_stamp(&self, code: &str, file: &str, stamp: &str) -> Result {
        let sql = "INSERT OR REPLACE INTO stamps VALUES (?, ?, ?)";
        self.execute(sql, params![code, file, stamp])?;
        Ok(())
    }
}
