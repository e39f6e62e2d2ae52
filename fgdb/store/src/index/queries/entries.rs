//! Which entries of the journal the index has.

use std::path::PathBuf;

use crate::index::error::damaged;
use crate::index::reader::Reader;
use crate::index::stamps::saved_journal_stamp;
use crate::index::{APPLICATION_ID, INDEX_VERSION};
use crate::journal;
use crate::journal::entry::{EntryName, EntryReader};
use crate::model::error::Result;

impl Reader {
    /// The version of the index's schema. It is 0 for a file that has no table yet.
    pub(crate) fn version(&self) -> Result<i32> {
        let version = self.value("PRAGMA user_version", [])?;
        if version == 0 && !self.has_row("SELECT 1 FROM sqlite_schema", [])? {
            return Ok(0);
        }
        if self.value::<i32>("PRAGMA application_id", [])? != APPLICATION_ID || version <= 0 {
            return Err(damaged("it is not an FGDB index"));
        }
        Ok(version)
    }

    /// Whether the index has just the journal's entries. Unless files have been copied in, it looks
    /// only at the heads and at what is awaited, which costs the same in a store of any size.
    pub(crate) fn is_current(&self) -> Result<bool> {
        self.in_one_read(|| Ok(self.version()? == INDEX_VERSION && self.has_all_entries()?))
    }

    fn has_all_entries(&self) -> Result<bool> {
        let exists = |name: &EntryName| journal::entry_path(&self.root, name).exists();
        // This query takes the lock, so no writer is between its entry and its commit.
        let own_heads = self.own_heads()?;
        let heads = journal::heads(&self.root)?;
        let is_head_of_journal = |own| heads.contains(own) && exists(own);
        if own_heads.is_empty() || !own_heads.iter().all(is_head_of_journal) {
            return Ok(false);
        }
        let awaited: Vec<EntryName> = self.column("SELECT name FROM awaited", [])?;
        let mut present = heads;
        if journal::stamp(&self.root) != saved_journal_stamp(self)? {
            present = journal::entry_names(&self.root)?;
        }
        for name in present.iter().filter(|name| !awaited.contains(name)) {
            if !self.has_entry(name)? && exists(name) {
                return Ok(false);
            }
        }
        for name in &awaited {
            if EntryReader::open(&self.root, name)?.is_some() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The files of the journal that have not arrived or are damaged, unless a repair gave them up.
    pub fn awaited_files(&self) -> Result<Vec<PathBuf>> {
        let path = |name| journal::entry_path(&self.root, name);
        Ok(self.awaited_entries()?.iter().map(path).collect())
    }

    pub(crate) fn awaited_entries(&self) -> Result<Vec<EntryName>> {
        let mut names = self.column("SELECT name FROM awaited WHERE NOT is_given_up", [])?;
        names.extend(journal::heads_without_entry(&self.root)?);
        names.sort();
        names.dedup();
        Ok(names)
    }

    /// The number of entries, which grows with every change of the store.
    pub fn entry_count(&self) -> Result<u64> {
        self.value("SELECT count(*) FROM entries", [])
    }

    /// The entries of the index that no other names as a parent, oldest first.
    pub(crate) fn own_heads(&self) -> Result<Vec<EntryName>> {
        self.column("SELECT name FROM entries WHERE is_head ORDER BY name", [])
    }

    pub(crate) fn has_entry(&self, name: &EntryName) -> Result<bool> {
        self.has_row("SELECT 1 FROM entries WHERE name = ?", [name])
    }
}
