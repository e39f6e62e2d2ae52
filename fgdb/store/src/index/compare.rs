//! Checks the journal, and the index against it.

use std::hash::{DefaultHasher, Hasher};
use std::path::PathBuf;

use crate::index::DERIVED_TABLES;
use crate::index::error::damaged;
use crate::index::reader::Reader;
use crate::journal;
use crate::model::error::{Error, ErrorKind, Result};

pub(crate) struct RecordsCheck {
    /// The files of the journal that have not arrived, or are damaged.
    pub(crate) awaited: Vec<PathBuf>,
    /// Why the index is wrong, though commands take it to be current.
    pub(crate) index_damage: Option<Error>,
}

/// Reads the whole journal and the whole index.
pub(crate) fn check_records(store: &Reader) -> Result<RecordsCheck> {
    let index = store.private_copy()?;
    let mut entries = journal::entry_names(&store.root)?;
    // Another process may have committed since the copy was made.
    let latest = index.own_heads()?.pop();
    entries.retain(|&entry| Some(entry) <= latest);
    let rebuilt = store.rebuilt_from(&entries)?;
    let mut awaited = [rebuilt.awaited_files()?, index.awaited_files()?].concat();
    awaited.sort();
    awaited.dedup();
    let mut index_damage = None;
    if store.reads_index_file() {
        index_damage = match index.in_one_read(|| require_equal(&index, &rebuilt)) {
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

/// Has SQLite check the structure of the file.
pub(crate) fn require_sound_pages(index: &Reader) -> Result {
    let verdict: String = index.value("PRAGMA integrity_check(1)", [])?;
    if verdict != "ok" {
        return Err(damaged(verdict.lines().last().unwrap_or_default()));
    }
    Ok(())
}

fn require_equal(index: &Reader, rebuilt: &Reader) -> Result {
    require_sound_pages(index)?;
    for table in DERIVED_TABLES {
        if digest_of(index, table)? != digest_of(rebuilt, table)? {
            return Err(damaged(format_args!(
                "its table `{table}` differs from the journal"
            )));
        }
    }
    Ok(())
}

fn digest_of(index: &Reader, table: &str) -> Result<u64> {
    let mut hasher = DefaultHasher::new();
    index.rows(&format!("SELECT * FROM {table} NOT INDEXED"), [], |row| {
        for column in 0..row.as_ref().column_count() {
            let value: rusqlite::types::Value = row.get(column)?;
            hasher.write(format!("{value:?}").as_bytes());
        }
        Ok(())
    })?;
    Ok(hasher.finish())
}
