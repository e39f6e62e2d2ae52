//! A store of FGDB: a folder for each block, a journal of all that has happened, and an index that
//! is a cache of the journal.
//!
//! A [`Reader`] answers queries and changes nothing. A [`Store`] is a reader that may also write,
//! and each change is one transaction. This crate starts no process and loads no block.
//!
//! It is a part of the crate `fgdb-host`, whose `Workspace` is the API for other programs. Its
//! own API may change in any release.

pub mod commit;
pub mod disk;
pub mod dropping;
pub mod folders;
pub mod index;
pub mod integrity;
mod journal;
mod migration;
pub mod model;
pub mod recovery;
pub mod references;
pub mod staging;

use std::fmt::Display;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

pub use crate::index::reader::Reader;
use crate::index::transaction::Transaction;
use crate::model::error::{Error, Result};

/// The format that this release writes.
const FORMAT: i32 = 4;
const INDEX_FILE: &str = "fgdb.sqlite";
/// The Python FGDB's index.
pub const PICKLE_FILE: &str = "fgdb.pickle";

/// A store that may be changed. Each change is a `Transaction`. It is a [`Reader`]
/// too.
pub struct Store {
    reader: Reader,
}

/// The codes of `MG_ROOT` and `OG_ROOT`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Roots {
    /// The code of `MG_ROOT`.
    pub mg: String,
    /// The code of `OG_ROOT`.
    pub og: String,
}

impl Deref for Store {
    type Target = Reader;

    fn deref(&self) -> &Reader {
        &self.reader
    }
}

fn refuse_newer(what: impl Display, format: i32) -> Result {
    if format > FORMAT {
        let message = format!("{what} has format {format}, newer than this fgdb's format {FORMAT}");
        return Err(Error::new(message).with_hint("upgrade fgdb; the store was not changed"));
    }
    Ok(())
}
