//! The store: block folders and their index. All SQL is in this module.

pub(crate) mod adopt;
mod blocks;
mod cleanup;
mod error;
pub(crate) mod history;
pub(crate) mod integrity;
pub(crate) mod long_path;
mod open;
mod resolve;
mod rows;
pub(crate) mod stage;
mod write;

use std::path::PathBuf;

use rusqlite::{Connection, Transaction, TransactionBehavior};

use crate::model::error::Result;

const INDEX_FILE: &str = "fgdb.sqlite";
/// The Python FGDB's index.
pub(crate) const PICKLE_FILE: &str = "fgdb.pickle";

pub(crate) struct Store {
    pub(crate) root: PathBuf,
    index: Connection,
}

/// The codes of `MG_ROOT` and `OG_ROOT`.
pub(crate) struct Roots {
    pub(crate) mg: String,
    pub(crate) og: String,
}

impl Store {
    /// One transaction that holds the write lock from its start.
    fn write<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.transaction(TransactionBehavior::Immediate, work)
    }

    /// Many reads under one lock. Writers wait for it, so `work` must not wait for anything.
    fn snapshot<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.transaction(TransactionBehavior::Deferred, work)
    }

    fn transaction<T>(
        &self,
        behavior: TransactionBehavior,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let transaction = Transaction::new_unchecked(&self.index, behavior)?;
        let result = work()?;
        transaction.commit()?;
        Ok(result)
    }
}
