//! A store of FGDB: a folder for each block, and an index of them and their runs.
//!
//! A [`Reader`] answers queries and changes nothing. A [`Store`] is a reader that may also write,
//! and each change of its index is one transaction. This crate starts no process and loads no
//! block.
//!
//! It is a part of the crate `fgdb-host-stub`, whose `Workspace` is the API for other programs. Its
//! own API may change in any release.

pub mod commit;
pub mod disk;
mod dropping;
pub mod folders;
pub mod index;
pub mod integrity;
pub mod model;
pub mod recovery;
pub mod references;
pub mod staging;

use std::cell::Cell;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

pub use crate::index::reader::Reader;
use crate::index::transaction::Transaction;

const INDEX_FILE: &str = "fgdb.sqlite";
/// The Python FGDB's index.
pub const PICKLE_FILE: &str = "fgdb.pickle";

/// A store that may be changed. Each change of its index is a `Transaction`. It is a [`Reader`]
/// too.
pub struct Store {
    reader: Reader,
    /// The latest moment that this process has given to a binding, or seen on one.
    last_moment: Cell<i64>,
}

/// The codes of `MG_ROOT` and `OG_ROOT`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Roots {
    /// The code of `MG_ROOT`.
    pub mg: String,
    /// The code of `OG_ROOT`.
    pub og: String,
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
    pub fn guess_next_moment(&self) -> i64 {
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
