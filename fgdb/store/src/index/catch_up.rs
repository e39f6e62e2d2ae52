//! Brings an index into line with the journal, be it behind, ahead, empty or of another version.

use std::collections::HashSet;
use std::time::Instant;

use crate::index::locked::LockedIndex;
use crate::index::waiting::CANCELLABLE_AFTER;
use crate::index::{APPLICATION_ID, DERIVED_TABLES, INDEX_VERSION};
use crate::journal::entry::{EntryName, EntryReader};
use crate::model::error::{Error, Result};

impl LockedIndex {
    /// Makes the index what `entries` give in their order.
    pub(crate) fn catch_up(&self, entries: &[EntryName]) -> Result {
        let start = Instant::now();
        if self.version()? != INDEX_VERSION {
            self.drop_all_tables()?;
            self.create_tables()?;
        }
        let mut applied = HashSet::from_iter(self.column("SELECT name FROM entries", [])?);
        if !self.can_append(entries, &applied)? {
            for table in DERIVED_TABLES.iter().chain(&["awaited"]) {
                self.execute_batch(&format!("DELETE FROM {table}"))?;
            }
            applied.clear();
        }
        for name in entries.iter().filter(|name| !applied.contains(name)) {
            if let Some(observer) = &self.wait_observer
                && start.elapsed() > CANCELLABLE_AFTER
                && observer.cancelled()
            {
                return Err(Error::cancelled());
            }
            self.apply_entry(name)?;
        }
        Ok(())
    }

    /// Notes that the index has the events of an entry.
    pub(crate) fn add_entry(&self, name: &EntryName, parents: &[EntryName]) -> Result {
        self.execute("INSERT INTO entries VALUES (?, 1)", [name])?;
        self.execute("DELETE FROM awaited WHERE name = ?", [name])?;
        for parent in parents {
            if self.execute("UPDATE entries SET is_head = 0 WHERE name = ?", [parent])? == 0 {
                self.await_entry(parent)?;
            }
        }
        Ok(())
    }

    /// Whether the index has only entries of the journal, and all that it lacks are later.
    fn can_append(&self, entries: &[EntryName], applied: &HashSet<EntryName>) -> Result<bool> {
        let (known, new): (Vec<_>, Vec<_>) =
            entries.iter().partition(|name| applied.contains(name));
        if known.len() < applied.len() {
            return Ok(false);
        }
        for name in new.iter().filter(|&name| Some(name) < known.last()) {
            if EntryReader::open(&self.root, name)?.is_some() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn drop_all_tables(&self) -> Result {
        let sql =
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*'";
        for table in self.column::<String>(sql, [])? {
            let quoted = table.replace('"', "\"\"");
            self.execute_batch(&format!("DROP TABLE \"{quoted}\""))?;
        }
        Ok(())
    }

    fn create_tables(&self) -> Result {
        self.execute_batch(include_str!("schema.sql"))?;
        self.execute_batch(&format!(
            "PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {INDEX_VERSION}"
        ))
    }

    fn apply_entry(&self, name: &EntryName) -> Result {
        let Some(mut entry) = EntryReader::open(&self.root, name)? else {
            return self.await_entry(name);
        };
        self.add_entry(name, &entry.parents)?;
        while let Some(event) = entry.next_event()? {
            self.apply(&event)?;
        }
        Ok(())
    }

    fn await_entry(&self, name: &EntryName) -> Result {
        self.execute("INSERT OR IGNORE INTO awaited (name) VALUES (?)", [name])?;
        Ok(())
    }
}
