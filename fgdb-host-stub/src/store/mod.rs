//! The store: block folders and their index. All SQL is in this module.

pub(crate) mod adopt;
mod blocks;
pub(crate) mod claims;
mod cleanup;
pub(crate) mod damage;
pub(crate) mod description;
mod dropped;
mod dropping;
mod erase;
mod error;
pub(crate) mod failed;
mod families;
mod format;
mod found;
pub(crate) mod history;
mod insert;
pub(crate) mod integrity;
pub(crate) mod long_path;
mod markers;
pub(crate) mod new_block;
mod open;
pub(crate) mod outputs;
mod patience;
mod reader;
pub(crate) mod rebuild;
pub(crate) mod receive;
mod resolve;
mod restore;
mod rows;
pub(crate) mod scratch;
pub(crate) mod sealed;
pub(crate) mod sides;
pub(crate) mod sources;
pub(crate) mod stage;
pub(crate) mod stage_lock;
mod stamps;
mod structure;
pub(crate) mod system_file;
pub(crate) mod take_in;
mod transaction;
mod verify;
pub(crate) mod write;

use std::cell::Cell;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

pub(crate) use crate::store::reader::Reader;
use crate::store::transaction::Transaction;

const INDEX_FILE: &str = "fgdb.sqlite";
/// The Python FGDB's index.
pub(crate) const PICKLE_FILE: &str = "fgdb.pickle";

/// A store that may be changed. Each change of its index is a `Transaction`. It is a [`Reader`] too.
pub(crate) struct Store {
    reader: Reader,
    /// The latest moment that this process has given to a binding, or seen on one.
    last_moment: Cell<i64>,
}

/// The codes of `MG_ROOT` and `OG_ROOT`.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Roots {
    pub(crate) mg: String,
    pub(crate) og: String,
}

impl Store {
    fn new(reader: Reader) -> Self {
        let last_moment = Cell::new(0);
        Self {
            reader,
            last_moment,
        }
    }

    /// A moment that is later than every one that this process has given or seen.
    pub(crate) fn guess_next_moment(&self) -> i64 {
        let now = jiff::Timestamp::now().as_microsecond();
        let moment = now.max(self.last_moment.get().saturating_add(1));
        self.last_moment.set(moment);
        moment
    }
}

impl Deref for Store {
    type Target = Reader;

    fn deref(&self) -> &Reader {
        &self.reader
    }
}
