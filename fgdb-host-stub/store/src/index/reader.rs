//! The connection to an index, through which every query goes.

use std::cell::{Cell, OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rusqlite::backup::Backup;
use rusqlite::types::FromSql;
use rusqlite::{Connection, OpenFlags, Row};

use crate::folders::long_path;
use crate::index::error::damaged;
use crate::index::patience::keep_trying;
use crate::index::stamps::UnsavedStamps;
use crate::model::error::{Error, Result};
use crate::model::observer::WaitObserver;
use crate::{INDEX_FILE, Roots};

const CACHED_STATEMENTS: usize = 48;

/// Reads a store, and changes nothing. It sees the latest schema, whatever the format on the disk.
pub struct Reader {
    /// The store's folder.
    pub root: PathBuf,
    pub(super) connection: Connection,
    /// The index is of format 1, and views stand in for what later formats have added.
    pub(super) has_views: Cell<bool>,
    pub(super) roots: OnceCell<Roots>,
    pub(super) unsaved_stamps: RefCell<UnsavedStamps>,
    pub(super) wait_observer: Option<Arc<dyn WaitObserver>>,
}

impl Reader {
    /// Opens the index in `file`, and reads nothing of it yet.
    pub(crate) fn connect(
        root: &Path,
        file: &Path,
        wait_observer: Option<Arc<dyn WaitObserver>>,
    ) -> Result<Self> {
        if !root.is_absolute() || root.to_str().is_none() {
            let root = root.display();
            let message = format!("the store's path must be absolute and UTF-8: {root}");
            return Err(Error::new(message));
        }
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut connection = Connection::open_with_flags(file, flags).map_err(|error| {
            let Some(hint) = long_path::hint(root) else {
                return error.into();
            };
            Error::new(format!("cannot open the index {INDEX_FILE}")).with_hint(hint)
        })?;
        connection.busy_handler(Some(keep_trying))?;
        let reader = Self::new(root, connection, wait_observer);
        // The rollback journal keeps the index one file, which can be copied, shared and read from
        // read-only media. EXTRA syncs the journal's removal, which is the commit.
        let sql = "PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON";
        reader.patiently(|| reader.connection.execute_batch(sql))?;
        Ok(reader)
    }

    fn new(
        root: &Path,
        connection: Connection,
        wait_observer: Option<Arc<dyn WaitObserver>>,
    ) -> Self {
        connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
        Self {
            root: root.into(),
            connection,
            has_views: Cell::new(false),
            roots: OnceCell::new(),
            unsaved_stamps: RefCell::default(),
            wait_observer,
        }
    }

    /// Every row of a query.
    pub(crate) fn rows<T>(
        &self,
        sql: &str,
        values: impl rusqlite::Params + Copy,
        mut read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        self.patiently(|| {
            let mut statement = self.connection.prepare_cached(sql)?;
            statement.query_map(values, &mut read)?.collect()
        })
    }

    /// The one value that a query gives.
    pub(crate) fn value<T: FromSql>(
        &self,
        sql: &str,
        values: impl rusqlite::Params + Copy,
    ) -> Result<T> {
        let found = self.rows(sql, values, |row| row.get(0))?.pop();
        found.ok_or_else(|| damaged("a row is missing"))
    }

    pub(crate) fn pragma(&self, name: &str) -> Result<i32> {
        self.value(&format!("PRAGMA {name}"), [])
    }

    /// A few reads under one lock. Writers wait for it, so `work` must be quick.
    pub(crate) fn snapshot<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let lock = self.connection.unchecked_transaction()?;
        let result = work()?;
        lock.commit()?;
        Ok(result)
    }

    /// The same store with a copy of its index in memory, for long reads that hold up no one.
    pub fn private_copy(&self) -> Result<Self> {
        let mut connection = Connection::open_in_memory()?;
        self.copy_index(&mut connection)?;
        let copy = Self::new(&self.root, connection, None);
        copy.adapt_to_format()?;
        Ok(copy)
    }

    pub(crate) fn copy_index(&self, copy: &mut Connection) -> Result {
        const ALL_PAGES: i32 = -1;
        self.snapshot(|| {
            // This read takes the lock, so the backup does not have to wait.
            self.pragma("user_version")?;
            Backup::new(&self.connection, copy)?.step(ALL_PAGES)?;
            Ok(())
        })
    }
}
