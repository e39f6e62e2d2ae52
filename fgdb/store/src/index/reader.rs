//! The way of every query.

use std::cell::{Cell, OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rusqlite::backup::Backup;
use rusqlite::types::FromSql;
use rusqlite::{Connection, Params, Row};

use crate::index::error::damaged;
use crate::index::file;
use crate::index::locked::LockedIndex;
use crate::index::stamps::UnsavedStamps;
use crate::index::waiting::waiting_for_locks;
use crate::journal;
use crate::journal::entry::EntryName;
use crate::model::block::Roots;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::observer::WaitObserver;

/// Answers queries about a store, and changes nothing.
///
/// It is connected to the index file or to an index in memory. If the file fails in the middle of a
/// command, the reader goes on with an index that it makes from the journal.
pub struct Reader {
    /// The store's folder.
    pub root: PathBuf,
    pub(crate) wait_observer: Option<Arc<dyn WaitObserver>>,
    pub(crate) unsaved_stamps: UnsavedStamps,
    pub(super) connection: RefCell<Connection>,
    pub(crate) roots: OnceCell<Roots>,
    has_met_damage: Cell<bool>,
}

impl Reader {
    /// A reader of an index in memory that has no tables yet.
    pub(crate) fn empty(root: &Path, wait_observer: Option<Arc<dyn WaitObserver>>) -> Result<Self> {
        Ok(Self {
            root: root.into(),
            wait_observer,
            unsaved_stamps: UnsavedStamps::default(),
            connection: RefCell::new(file::in_memory()?),
            roots: OnceCell::new(),
            has_met_damage: Cell::new(false),
        })
    }

    /// Another reader of the same store, which has that connection.
    pub(crate) fn with_connection(&self, connection: Connection) -> Self {
        Self {
            root: self.root.clone(),
            wait_observer: self.wait_observer.clone(),
            unsaved_stamps: UnsavedStamps::default(),
            connection: RefCell::new(connection),
            roots: self.roots.clone(),
            has_met_damage: Cell::new(false),
        }
    }

    /// Closes this reader's connection, and goes on with that of the other.
    pub(crate) fn switch_to(&self, other: Self) {
        self.connection.swap(&other.connection);
        self.has_met_damage.set(other.has_met_damage());
    }

    /// The same store with a copy of its index in memory, for long reads that hold up no one. The
    /// `seq` of its blocks never changes.
    pub fn private_copy(&self) -> Result<Self> {
        self.recovering(|| self.copy_to_memory())
    }

    /// The same store as these entries of its journal give it, whatever the index says.
    pub(crate) fn rebuilt_from(&self, entries: &[EntryName]) -> Result<Self> {
        let index = LockedIndex::new(self.with_connection(file::in_memory()?))?;
        index.catch_up(entries)?;
        index.commit()
    }

    /// Whether the answers come from the index file.
    pub(crate) fn reads_index_file(&self) -> bool {
        self.connection.borrow().path() != Some("")
    }

    /// Whether the index file was found damaged. The next write then sets it aside.
    pub(crate) fn has_met_damage(&self) -> bool {
        self.has_met_damage.get()
    }

    /// Notes that this reader stands in for an index file that has failed with that error.
    pub(crate) fn note_failure(&self, error: &Error) {
        self.has_met_damage
            .set(error.kind() == ErrorKind::IndexDamaged);
    }

    /// Every row of a query.
    pub(crate) fn rows<T>(
        &self,
        sql: &str,
        values: impl Params + Copy,
        mut read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        self.recovering(|| {
            let connection = self.connection.borrow();
            waiting_for_locks(self.wait_observer.as_deref(), || {
                connection
                    .prepare_cached(sql)?
                    .query_map(values, &mut read)?
                    .collect()
            })
        })
    }

    /// The values of a query that has one column.
    pub(crate) fn column<T: FromSql>(
        &self,
        sql: &str,
        values: impl Params + Copy,
    ) -> Result<Vec<T>> {
        self.rows(sql, values, |row| row.get(0))
    }

    /// The one value that a query gives.
    pub(crate) fn value<T: FromSql>(&self, sql: &str, values: impl Params + Copy) -> Result<T> {
        self.recovering(|| {
            let found = self.column(sql, values)?.pop();
            found.ok_or_else(|| damaged("a row is missing"))
        })
    }

    pub(crate) fn has_row(&self, sql: &str, values: impl Params + Copy) -> Result<bool> {
        Ok(!self.rows(sql, values, |_| Ok(()))?.is_empty())
    }

    /// Does a few reads under one lock. Writers wait for it, so `work` must be quick.
    pub(crate) fn snapshot<T>(&self, mut work: impl FnMut() -> Result<T>) -> Result<T> {
        self.recovering(|| self.in_one_read(&mut work))
    }

    /// Does the work under one lock. A failure of the index is then an error.
    pub(crate) fn in_one_read<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.is_in_transaction() {
            return work();
        }
        let connection = self.connection.borrow();
        let _lock = connection.unchecked_transaction()?;
        work()
    }

    /// Copies the index as it is. A failure of the index is an error.
    pub(crate) fn copy_to_memory(&self) -> Result<Self> {
        const ALL_PAGES: i32 = -1;
        let mut copy = file::in_memory()?;
        self.in_one_read(|| {
            // This read takes the lock, so the backup does not have to wait.
            self.value::<i32>("PRAGMA user_version", [])?;
            Backup::new(&self.connection.borrow(), &mut copy)?.step(ALL_PAGES)?;
            Ok(())
        })?;
        Ok(self.with_connection(copy))
    }

    /// Does a read. If the index fails, it does the read again on one that is made from the
    /// journal. Within a transaction that is left to whoever began it.
    pub(crate) fn recovering<T>(&self, mut read: impl FnMut() -> Result<T>) -> Result<T> {
        let may_recover = !self.is_in_transaction() && !self.has_met_damage();
        match read() {
            Err(error)
                if may_recover
                    && error.kind().is_of_index()
                    && journal::has_entries(&self.root) =>
            {
                self.switch_to(self.rebuilt_from(&journal::entry_names(&self.root)?)?);
                self.note_failure(&error);
                read()
            }
            result => result,
        }
    }

    fn is_in_transaction(&self) -> bool {
        !self.connection.borrow().is_autocommit()
    }
}
