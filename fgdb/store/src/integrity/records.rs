//! Checks the journal, and the index against it.

use std::hash::{DefaultHasher, Hasher};
use std::path::PathBuf;

use crate::index::catch_up::DERIVED_TABLES;
use crate::index::error::damaged;
use crate::model::error::{Error, ErrorKind, Result};
use crate::{Reader, journal};

pub(crate) struct RecordsCheck {
    /// The files of the journal that have not arrived, or are damaged.
    pub(crate) awaited: Vec<PathBuf>,
    /// Why the index is wrong, though commands take it to be current.
    pub(crate) index_damage: Option<Error>,
}

impl Reader {
    /// Reads the whole journal and the whole index.
    pub(crate) fn check_records(&self) -> Result<RecordsCheck> {
        let index = self.private_copy()?;
        let mut entries = journal::entry_names(&self.root)?;
        // A store that is not migrated has none, and was checked as it was read.
        if entries.is_empty() {
            return Ok(RecordsCheck {
                awaited: Vec::new(),
                index_damage: None,
            });
        }
        // Another process may have committed since the copy was made.
        let latest = index.own_heads()?.pop();
        entries.retain(|&entry| Some(entry) <= latest);
        let rebuilt = self.rebuilt_from(&entries)?;
        let mut awaited = [rebuilt.awaited_files()?, index.awaited_files()?].concat();
        awaited.sort();
        awaited.dedup();
        let mut index_damage = None;
        if self.reads_index_file()? {
            index_damage = match index.in_one_read(|| index.require_equal(&rebuilt)) {
                Ok(()) => None,
                Err(error) if error.kind() == ErrorKind::IndexDamaged => Some(error),
                Err(error) => return Err(error),
            };
        }
        Ok(RecordsCheck {
            awaited,
            index_damage,
        })
    }

    fn require_equal(&self, rebuilt: &Self) -> Result {
        self.require_sound_pages()?;
        for table in DERIVED_TABLES {
            if self.digest_of(table)? != rebuilt.digest_of(table)? {
                return Err(damaged(format_args!(
                    "its table `{table}` differs from the journal"
                )));
            }
        }
        Ok(())
    }

    pub(crate) fn require_sound_pages(&self) -> Result {
        let verdict: String = self.value("PRAGMA integrity_check(1)", [])?;
        if verdict != "ok" {
            return Err(damaged(verdict.lines().last().unwrap_or_default()));
        }
        Ok(())
    }

    fn digest_of(&self, table: &str) -> Result<u64> {
        let mut hasher = DefaultHasher::new();
        self.rows(&format!("SELECT * FROM {table} NOT INDEXED"), [], |row| {
            for column in 0..row.as_ref().column_count() {
                let value: rusqlite::types::Value = row.get(column)?;
                hasher.write(format!("{value:?}").as_bytes());
            }
            Ok(())
        })?;
        Ok(hasher.finish())
    }
}
