//! The lock that is needed to change the index.

use std::ops::Deref;

use rusqlite::Params;

use crate::index::reader::Reader;
use crate::index::waiting::waiting_for_locks;
use crate::model::error::Result;

/// An index that no one else can read or write meanwhile. Its changes are rolled back unless it is
/// committed, and its own `Reader` sees them.
pub(crate) struct LockedIndex(Reader);

impl LockedIndex {
    /// Waits for the lock. Nothing that follows has to wait.
    pub(crate) fn new(reader: Reader) -> Result<Self> {
        waiting_for_locks(reader.wait_observer.as_deref(), || {
            reader.connection.borrow().execute_batch("BEGIN EXCLUSIVE")
        })?;
        Ok(Self(reader))
    }

    pub(crate) fn commit(self) -> Result<Reader> {
        self.execute_batch("COMMIT")?;
        Ok(self.0)
    }

    /// Runs a statement that changes rows, and returns their number.
    pub(crate) fn execute(&self, sql: &str, values: impl Params) -> Result<usize> {
        let connection = self.connection.borrow();
        Ok(connection.prepare_cached(sql)?.execute(values)?)
    }

    /// Runs a statement that adds one row, and returns that row's id.
    pub(super) fn insert(&self, sql: &str, values: impl Params) -> Result<i64> {
        let connection = self.connection.borrow();
        Ok(connection.prepare_cached(sql)?.insert(values)?)
    }

    pub(crate) fn execute_batch(&self, sql: &str) -> Result {
        Ok(self.connection.borrow().execute_batch(sql)?)
    }

    /// Makes SQLite write to the file, with no change to any answer.
    pub(crate) fn touch(&self) -> Result {
        self.execute_batch(&format!("PRAGMA user_version = {}", self.version()?))
    }
}

impl Deref for LockedIndex {
    type Target = Reader;

    fn deref(&self) -> &Reader {
        &self.0
    }
}
