//! The stamps of large files that were found intact, so that they need not be read again.

use std::cell::RefCell;
use std::collections::HashMap;

use rusqlite::params;

use crate::index::locked::LockedIndex;
use crate::index::reader::Reader;
use crate::journal;
use crate::layout::JOURNAL;
use crate::model::block::Block;
use crate::model::error::Result;

/// The stamps that a reader has learned. The next write saves them.
#[derive(Default)]
pub(crate) struct UnsavedStamps {
    /// `None` stands for a saved stamp that has proved false.
    stamps: RefCell<HashMap<FileKey, Option<String>>>,
}

#[derive(PartialEq, Eq, Hash)]
struct FileKey {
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

impl UnsavedStamps {
    pub(crate) fn remember(&self, block: &Block, file: &str, stamp: String) {
        let key = FileKey::new(block, file);
        self.stamps.borrow_mut().insert(key, Some(stamp));
    }

    /// Notes that a file has changed though its stamp has not, as on a failing disk.
    pub(crate) fn distrust(&self, block: &Block, file: &str) {
        let key = FileKey::new(block, file);
        self.stamps.borrow_mut().insert(key, None);
    }

    pub(crate) fn has_false_ones(&self) -> bool {
        self.stamps.borrow().values().any(Option::is_none)
    }

    pub(crate) fn save_in(&self, index: &LockedIndex) -> Result {
        for (FileKey { code, file }, stamp) in self.stamps.take() {
            if let Some(stamp) = stamp {
                save_stamp(index, &code, &file, &stamp)?;
            } else {
                let sql = "DELETE FROM stamps WHERE code = ? AND file = ?";
                index.execute(sql, params![code, file])?;
            }
        }
        Ok(())
    }
}

/// The stamp that the file had when it was last found intact.
pub(crate) fn known_stamp(store: &Reader, block: &Block, file: &str) -> Result<Option<String>> {
    let unsaved = store.unsaved_stamps.stamps.borrow();
    match unsaved.get(&FileKey::new(block, file)) {
        Some(stamp) => Ok(stamp.clone()),
        None => saved_stamp(store, &block.code, file),
    }
}

/// The stamp that the journal's folder had when the index last had all its entries.
pub(crate) fn saved_journal_stamp(store: &Reader) -> Result<Option<String>> {
    saved_stamp(store, "", JOURNAL)
}

pub(crate) fn save_journal_stamp(index: &LockedIndex) -> Result {
    match journal::stamp(&index.root) {
        Some(stamp) => save_stamp(index, "", JOURNAL, &stamp),
        None => Ok(()),
    }
}

pub(crate) fn save_stamp(index: &LockedIndex, code: &str, file: &str, stamp: &str) -> Result {
    let sql = "INSERT OR REPLACE INTO stamps VALUES (?, ?, ?)";
    index.execute(sql, [code, file, stamp])?;
    Ok(())
}

fn saved_stamp(store: &Reader, code: &str, file: &str) -> Result<Option<String>> {
    let sql = "SELECT stamp FROM stamps WHERE code = ? AND file = ?";
    Ok(store.column(sql, [code, file])?.pop())
}
