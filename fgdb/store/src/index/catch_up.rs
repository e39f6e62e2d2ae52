//! Brings an index into line with the journal, be it behind, ahead, empty or of an older format.

use std::collections::HashSet;
use std::path::PathBuf;

use crate::index::error::damaged;
use crate::journal::entry::{EntryName, EntryReader};
use crate::journal::{self, JOURNAL};
use crate::model::error::{Error, Result};
use crate::{FORMAT, INDEX_FILE, Reader, Store, Transaction, refuse_newer};

const APPLICATION_ID: i32 = i32::from_be_bytes(*b"FGDB");
/// The format of a file that has no table yet.
const EMPTY: i32 = 0;
/// From this format on, an index has no facts of its own. So an older one is simply made again.
const FIRST_WITH_JOURNAL: i32 = 3;
/// The tables that follow from the journal, apart from `awaited`.
pub(crate) const DERIVED_TABLES: [&str; 12] = [
    "entries",
    "roots",
    "blocks",
    "files",
    "bindings",
    "runs",
    "inputs",
    "imported_edges",
    "families",
    "labels",
    "sources",
    "studies",
];

impl Reader {
    /// Whether the index has just the journal's entries. Unless files have been copied in, it looks
    /// only at the heads and at what is awaited, which costs the same in a store of any size.
    pub(super) fn is_current(&self) -> Result<bool> {
        if self.format()? != FORMAT {
            return Ok(false);
        }
        let exists = |name: &EntryName| journal::entry_path(&self.root, name).exists();
        let heads = journal::heads(&self.root)?;
        let own_heads = self.own_heads()?;
        if own_heads.is_empty()
            || !own_heads
                .iter()
                .all(|own| heads.contains(own) && exists(own))
        {
            return Ok(false);
        }
        let awaited = self.entry_names("SELECT name FROM awaited")?;
        let mut present = heads;
        if journal::stamp(&self.root) != self.journal_stamp_when_current()? {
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
        let mut names = self.entry_names("SELECT name FROM awaited WHERE NOT is_given_up")?;
        names.extend(journal::heads_without_entry(&self.root)?);
        names.sort();
        names.dedup();
        Ok(names)
    }

    /// Tells the observer, once, if some entries are awaited.
    pub(super) fn report_awaited(&self) -> Result {
        if let Some(observer) = &self.wait_observer
            && !self.has_reported_awaited.get()
            && !self.awaited_entries()?.is_empty()
        {
            self.has_reported_awaited.set(true);
            observer.waiting(&format!(
                "files of {JOURNAL} have not all arrived, or are damaged, so a name may mean an \
                 older version; `fgdb verify` names them"
            ));
        }
        Ok(())
    }

    /// The number of entries, which grows with every change of the store.
    pub fn entry_count(&self) -> Result<u64> {
        self.value("SELECT count(*) FROM entries", [])
    }

    /// The entries of the index that no other names as a parent, oldest first.
    pub(crate) fn own_heads(&self) -> Result<Vec<EntryName>> {
        self.entry_names("SELECT name FROM entries WHERE is_head ORDER BY name")
    }

    pub(super) fn has_entry(&self, name: &EntryName) -> Result<bool> {
        self.has_row("SELECT 1 FROM entries WHERE name = ?", [name])
    }

    fn entry_names(&self, sql: &str) -> Result<Vec<EntryName>> {
        self.rows(sql, [], |row| row.get(0))
    }

    fn format(&self) -> Result<i32> {
        let format = self.value("PRAGMA user_version", [])?;
        if format == EMPTY && !self.has_row("SELECT 1 FROM sqlite_schema", [])? {
            return Ok(EMPTY);
        }
        if self.value::<i32>("PRAGMA application_id", [])? != APPLICATION_ID || format <= EMPTY {
            return Err(damaged("it is not an FGDB index"));
        }
        refuse_newer(INDEX_FILE, format)?;
        Ok(format)
    }
}

impl Store {
    /// Catches up from a list of the whole journal, and so with an entry that has no head too.
    pub fn catch_up_thoroughly(&self) -> Result {
        self.write(|transaction| transaction.catch_up(&journal::entry_names(&self.root)?))
    }
}

impl Transaction<'_> {
    /// Makes the index what `entries` give in their order, and migrates what an older format held.
    pub(crate) fn catch_up(&self, entries: &[EntryName]) -> Result {
        let format = self.format()?;
        let is_older = (1..FIRST_WITH_JOURNAL).contains(&format);
        if is_older {
            self.set_old_tables_apart(format)?;
        }
        let mut applied = HashSet::new();
        if format == FORMAT {
            applied.extend(self.entry_names("SELECT name FROM entries")?);
        }
        if format != FORMAT || !self.can_append(entries, &applied)? {
            self.start_empty()?;
            applied.clear();
        }
        for name in entries.iter().filter(|name| !applied.contains(name)) {
            self.apply_entry(name)?;
        }
        self.learn_last_moment()?;
        if is_older {
            self.migrate()?;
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

    fn start_empty(&self) -> Result {
        for table in DERIVED_TABLES.iter().chain(&["awaited"]) {
            self.execute_batch(&format!("DROP TABLE IF EXISTS {table}"))?;
        }
        self.execute_batch(include_str!("schema.sql"))?;
        self.execute_batch(&format!(
            "PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT}"
        ))
    }

    fn apply_entry(&self, name: &EntryName) -> Result {
        if let Some(observer) = &self.wait_observer
            && self.is_long_under_way()
            && observer.cancelled()
        {
            return Err(Error::cancelled());
        }
        let Some(mut entry) = EntryReader::open(&self.root, name)? else {
            return self.await_entry(name);
        };
        self.add_entry(name, &entry.parents)?;
        while let Some(event) = entry.next_event()? {
            self.apply(&event)?;
        }
        Ok(())
    }

    /// Notes that the index has the events of an entry.
    pub(super) fn add_entry(&self, name: &EntryName, parents: &[EntryName]) -> Result {
        self.execute("INSERT INTO entries VALUES (?, 1)", [name])?;
        self.execute("DELETE FROM awaited WHERE name = ?", [name])?;
        for parent in parents {
            if self.execute("UPDATE entries SET is_head = 0 WHERE name = ?", [parent])? == 0 {
                self.await_entry(parent)?;
            }
        }
        Ok(())
    }

    fn await_entry(&self, name: &EntryName) -> Result {
        self.execute("INSERT OR IGNORE INTO awaited (name) VALUES (?)", [name])?;
        Ok(())
    }
}
