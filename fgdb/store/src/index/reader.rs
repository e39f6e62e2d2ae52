//! The way of every query. It goes to the index on the disk while that is sound and current, and
//! else to one in memory.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rusqlite::backup::Backup;
use rusqlite::types::FromSql;
use rusqlite::{Connection, Params, Row};

use crate::index::connection;
use crate::index::error::damaged;
use crate::index::moments::MomentClock;
use crate::index::stamps::UnsavedStamps;
use crate::journal::entry::EntryName;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::observer::WaitObserver;
use crate::{INDEX_FILE, Roots, Transaction, journal};

/// Reads a store, and changes nothing. It sees the latest schema, whatever the format on the disk.
pub struct Reader {
    /// The store's folder.
    pub root: PathBuf,
    pub(super) connection: RefCell<Connection>,
    pub(super) view: Cell<View>,
    /// The file of the index was found damaged, so the next write sets it aside.
    pub(super) has_met_damage: Cell<bool>,
    pub(super) has_reported_awaited: Cell<bool>,
    pub(super) roots: OnceCell<Roots>,
    pub(super) clock: MomentClock,
    pub(super) unsaved_stamps: RefCell<UnsavedStamps>,
    /// The texts to which new runs may refer, by their SHA-256.
    pub(super) offered_studies: RefCell<HashMap<String, String>>,
    pub(super) wait_observer: Option<Arc<dyn WaitObserver>>,
}

/// What the connection leads to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum View {
    /// Nothing yet. The next query chooses one of the others.
    Unopened,
    File,
    /// A copy of the file in memory, which may have caught up since.
    Copy,
    /// An index in memory that was made from the journal alone.
    Rebuilt,
}

impl Reader {
    pub(super) fn new(root: &Path, wait_observer: Option<Arc<dyn WaitObserver>>) -> Result<Self> {
        if !root.is_absolute() || root.to_str().is_none() {
            let root = root.display();
            let message = format!("the store's path must be absolute and UTF-8: {root}");
            return Err(Error::new(message));
        }
        Ok(Self {
            root: root.into(),
            connection: RefCell::new(connection::in_memory()?),
            view: Cell::new(View::Unopened),
            has_met_damage: Cell::new(false),
            has_reported_awaited: Cell::new(false),
            roots: OnceCell::new(),
            clock: MomentClock::default(),
            unsaved_stamps: RefCell::default(),
            offered_studies: RefCell::default(),
            wait_observer,
        })
    }

    /// Lets the next query see the entries that have come since the last one.
    pub fn refresh(&self) {
        self.leave_unfinished_index();
        if self.view.get() == View::Unopened {
            return;
        }
        // An index of an older format changes with no entry, but only by an older release.
        let is_unmigrated = self.view.get() != View::File && !journal::has_entries(&self.root);
        if !is_unmigrated && !self.in_one_read(|| self.is_current()).unwrap_or(false) {
            self.view.set(View::Unopened);
        }
    }

    fn leave_unfinished_index(&self) {
        if self.view.get() == View::File && !self.is_in_transaction() && self.has_unfinished_write()
        {
            self.view.set(View::Unopened);
        }
    }

    /// The same store with a copy of its index in memory, for long reads that hold up no one. The
    /// `seq` of its blocks never changes.
    pub fn private_copy(&self) -> Result<Self> {
        let copy = Self::new(&self.root, None)?;
        copy.connection
            .replace(self.recovering(|| self.copy_to_memory())?);
        copy.view.set(View::Copy);
        Ok(copy)
    }

    /// The same store as these entries of its journal give it, whatever the index says.
    pub(crate) fn rebuilt_from(&self, entries: &[EntryName]) -> Result<Self> {
        let rebuilt = Self::new(&self.root, self.wait_observer.clone())?;
        rebuilt.catch_up_in_memory(connection::in_memory()?, View::Rebuilt, entries)?;
        Ok(rebuilt)
    }

    /// Whether the answers come from the file of the index.
    pub(crate) fn reads_index_file(&self) -> Result<bool> {
        self.recovering(|| Ok(self.view.get() == View::File))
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
            self.patiently(|| {
                connection
                    .prepare_cached(sql)?
                    .query_map(values, &mut read)?
                    .collect()
            })
        })
    }

    /// The one value that a query gives.
    pub(crate) fn value<T: FromSql>(&self, sql: &str, values: impl Params + Copy) -> Result<T> {
        self.recovering(|| {
            let found = self.rows(sql, values, |row| row.get(0))?.pop();
            found.ok_or_else(|| damaged("a row is missing"))
        })
    }

    pub(crate) fn has_row(&self, sql: &str, values: impl Params + Copy) -> Result<bool> {
        Ok(!self.rows(sql, values, |_| Ok(()))?.is_empty())
    }

    /// A few reads under one lock. Writers wait for it, so `work` must be quick.
    pub(crate) fn snapshot<T>(&self, mut work: impl FnMut() -> Result<T>) -> Result<T> {
        self.recovering(|| self.in_one_read(&mut work))
    }

    /// Does a read, and if that finds the index damaged, does it again on one from the journal.
    pub(super) fn recovering<T>(&self, mut read: impl FnMut() -> Result<T>) -> Result<T> {
        // Whoever began the transaction starts again.
        if self.is_in_transaction() {
            return read();
        }
        self.leave_unfinished_index();
        if self.view.get() == View::Unopened {
            self.open_view()
                .inspect_err(|_| self.view.set(View::Unopened))?;
        }
        match read() {
            Err(error)
                if error.kind() == ErrorKind::IndexDamaged && self.view.get() != View::Rebuilt =>
            {
                self.has_met_damage.set(true);
                self.rebuild_in_memory()?;
                read()
            }
            result => result,
        }
    }

    fn open_view(&self) -> Result {
        if let Err(error) = self.open_index() {
            if !error.kind().is_of_index()
                || (error.kind() == ErrorKind::IndexUnavailable
                    && !journal::has_entries(&self.root))
            {
                return Err(error);
            }
            self.has_met_damage
                .set(error.kind() == ErrorKind::IndexDamaged);
            self.rebuild_in_memory()?;
        }
        self.report_awaited()
    }

    fn open_index(&self) -> Result {
        if !self.root.join(INDEX_FILE).exists() || self.has_unfinished_write() {
            return self.rebuild_in_memory();
        }
        self.connect()?;
        if self.in_one_read(|| self.is_current())? {
            return Ok(());
        }
        let copy = self.copy_to_memory()?;
        self.catch_up_in_memory(copy, View::Copy, &journal::entry_names(&self.root)?)
    }

    fn rebuild_in_memory(&self) -> Result {
        let entries = journal::entry_names(&self.root)?;
        self.catch_up_in_memory(connection::in_memory()?, View::Rebuilt, &entries)
    }

    fn catch_up_in_memory(&self, index: Connection, view: View, entries: &[EntryName]) -> Result {
        self.connection.replace(index);
        self.view.set(view);
        let transaction = Transaction::begin(self)?;
        transaction.catch_up(entries)?;
        transaction.require_roots(None)?;
        transaction.commit()
    }

    fn copy_to_memory(&self) -> Result<Connection> {
        const ALL_PAGES: i32 = -1;
        let mut copy = connection::in_memory()?;
        self.in_one_read(|| {
            // This read takes the lock, so the backup does not have to wait.
            self.value::<i32>("PRAGMA user_version", [])?;
            Backup::new(&self.connection.borrow(), &mut copy)?.step(ALL_PAGES)?;
            Ok(())
        })?;
        Ok(copy)
    }

    /// Does the work under one lock. Damage that it meets is an error.
    pub(crate) fn in_one_read<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.is_in_transaction() {
            return work();
        }
        let connection = self.connection.borrow();
        let _lock = connection.unchecked_transaction()?;
        work()
    }

    pub(super) fn is_in_transaction(&self) -> bool {
        !self.connection.borrow().is_autocommit()
    }
}
