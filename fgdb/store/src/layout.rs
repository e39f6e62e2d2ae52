//! The names in a store's folder, and the number of its format.

use std::fmt::Display;

use crate::model::error::{Error, Result};

/// The format of the journal and of system.json that this release writes.
pub(crate) const FORMAT: i32 = 4;
/// The journal's folder has no leading dot, since `cp store/*` and some sync clients would leave it
/// behind.
pub(crate) const JOURNAL: &str = "fgdb.journal";
pub(crate) const INDEX_FILE: &str = "fgdb.sqlite";
/// The folder in which blocks are made.
pub const STAGING: &str = ".fgdb-staging";
/// The folder with the files that were not stored.
pub(crate) const FAILED: &str = ".fgdb-failed";
/// The Python FGDB's index.
pub const PICKLE_FILE: &str = "fgdb.pickle";

/// Fails if a later release has written `what`.
pub(crate) fn refuse_newer(what: impl Display, format: i32) -> Result {
    if format > FORMAT {
        let message = format!("{what} has format {format}, newer than this fgdb's format {FORMAT}");
        return Err(Error::new(message).with_hint("upgrade fgdb; the store was not changed"));
    }
    Ok(())
}
