//! The one way to change an index.

use std::ops::Deref;
use std::path::{Path, PathBuf};

use rusqlite::{Params, TransactionBehavior};

use crate::index::format::{APPLICATION_ID, FORMAT};
use crate::model::error::Result;
use crate::{INDEX_FILE, Reader, Roots, Store};

/// The holder of the lock on the index. Unless it is committed, all its changes are rolled back.
/// Its [`Reader`] sees those changes.
pub(crate) struct Transaction<'a> {
    store: &'a Store,
    lock: rusqlite::Transaction<'a>,
}

impl Transaction<'_> {
    /// Runs a statement that changes rows, and returns their number.
    pub(crate) fn execute(&self, sql: &str, values: impl Params) -> Result<usize> {
        Ok(self.lock.prepare_cached(sql)?.execute(values)?)
    }

    /// Runs a statement that adds one row, and returns that row's id.
    pub(crate) fn insert(&self, sql: &str, values: impl Params) -> Result<i64> {
        Ok(self.lock.prepare_cached(sql)?.insert(values)?)
    }

    pub(crate) fn execute_batch(&self, sql: &str) -> Result {
        Ok(self.lock.execute_batch(sql)?)
    }

    /// A moment that is later than that of every binding and every family.
    pub(crate) fn next_moment(&self) -> Result<i64> {
        let sql = "SELECT max((SELECT coalesce(max(moment), 0) FROM bindings),
                              (SELECT coalesce(max(definition), 0) FROM families))";
        let last_moment = &self.store.last_moment;
        last_moment.set(last_moment.get().max(self.value(sql, [])?));
        Ok(self.store.guess_next_moment())
    }

    fn commit(self) -> Result {
        self.lock.commit()?;
        self.store.has_views.set(false);
        Ok(())
    }
}

impl Deref for Transaction<'_> {
    type Target = Reader;

    fn deref(&self) -> &Reader {
        self.store
    }
}

impl Store {
    /// Does the work in one transaction, which is committed if the work succeeds. It waits only at
    /// its start.
    pub(crate) fn write<T>(&self, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        let transaction = self.begin()?;
        transaction.migrate()?;
        transaction.save_stamps()?;
        let result = work(&transaction)?;
        transaction.commit()?;
        Ok(result)
    }

    /// Makes an empty file an index, and does the work in the same transaction.
    pub(crate) fn write_first(
        &self,
        roots: &Roots,
        work: impl FnOnce(&Transaction) -> Result,
    ) -> Result {
        let transaction = self.begin()?;
        transaction.create_tables(roots)?;
        transaction.migrate()?;
        work(&transaction)?;
        transaction.commit()
    }

    /// Keeps all other processes out of the index during the work. This needs no free space.
    pub(crate) fn while_locked(&self, work: impl FnOnce() -> Result) -> Result {
        let _lock = self.begin()?;
        work()
    }

    /// Fails unless a commit could succeed now. It syncs nothing, unless it migrates the index.
    pub fn require_writable(&self) -> Result {
        if self.has_views.get() {
            self.write(|_| Ok(()))?;
        }
        // The transaction is rolled back, once it has made its journal in the store's folder.
        let transaction = self.begin()?;
        transaction.execute_batch(&format!("PRAGMA user_version = {FORMAT}"))?;
        // With these known, a result can be described even if the index fails later.
        transaction.next_moment()?;
        self.roots()?;
        Ok(())
    }

    /// Writes the whole index anew, so that no old copy of a row lies in its unused space.
    pub(crate) fn vacuum(&self) -> Result {
        self.patiently(|| self.connection.execute_batch("VACUUM"))
    }

    /// SQLite removes a journal that never became hot only when it next writes.
    pub(crate) fn clear_journal(&self) -> Result {
        let journal = journal_of(&self.root.join(INDEX_FILE));
        if !journal.exists() {
            return Ok(());
        }
        // This is not worth a wait. A journal that was a live writer's is gone once it succeeds.
        let lock = self.try_to_lock()?;
        if journal.exists() {
            lock.pragma_update(None, "application_id", APPLICATION_ID)?;
        }
        Ok(lock.commit()?)
    }

    fn begin(&self) -> Result<Transaction<'_>> {
        let lock = self.patiently(|| self.try_to_lock())?;
        Ok(Transaction { store: self, lock })
    }

    /// Makes one attempt to lock the index against readers and writers.
    fn try_to_lock(&self) -> rusqlite::Result<rusqlite::Transaction<'_>> {
        rusqlite::Transaction::new_unchecked(&self.connection, TransactionBehavior::Exclusive)
    }
}

pub(crate) fn journal_of(index: &Path) -> PathBuf {
    let mut name = index.as_os_str().to_owned();
    name.push("-journal");
    name.into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::error::Error;

    #[test]
    fn a_transaction_sees_its_own_rows_and_leaves_none_if_it_fails() {
        let folder = tempfile::tempdir().unwrap();
        Store::init(folder.path()).unwrap();
        let store = Store::open(folder.path(), None).unwrap();
        let failed: Result = store.write(|transaction| {
            transaction.execute("INSERT INTO families VALUES ('x', 1, '[]', '[]')", [])?;
            assert_eq!(transaction.family_names()?, ["x"]);
            Err(Error::new("a later statement fails"))
        });
        assert_eq!(failed.unwrap_err().to_string(), "a later statement fails");
        assert_eq!(store.family_names().unwrap(), [""; 0]);
    }
}
