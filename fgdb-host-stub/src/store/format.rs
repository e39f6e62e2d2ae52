//! The formats of the index. An older one is read as it is, and migrated by the first write.

use std::fmt::Display;

use crate::model::error::{Error, Result};
use crate::store::error::damaged;
use crate::store::{INDEX_FILE, Roots, Store};

pub(super) const APPLICATION_ID: i32 = i32::from_be_bytes(*b"FGDB");
/// The format that this release writes.
pub(super) const FORMAT: i32 = 2;

impl Store {
    /// The format that the index has now, if this release can read it.
    pub(super) fn read_format(&self) -> Result<i32> {
        let format = self.pragma("user_version")?;
        if self.pragma("application_id")? != APPLICATION_ID || format < 1 {
            return Err(damaged("it is not an FGDB index"));
        }
        refuse_newer(INDEX_FILE, format)?;
        Ok(format)
    }

    /// Makes an empty index of format 1, which `migrate` then takes on.
    pub(super) fn create_tables(&self, roots: &Roots) -> Result {
        let index = &self.index;
        index.pragma_update(None, "application_id", APPLICATION_ID)?;
        index.pragma_update(None, "user_version", 1)?;
        index.execute_batch(include_str!("schema.sql"))?;
        let sql = "INSERT INTO roots VALUES ('MG_ROOT', ?), ('OG_ROOT', ?)";
        index.execute(sql, [&roots.mg, &roots.og])?;
        Ok(())
    }

    /// It is called within a transaction, since another process may have migrated meanwhile.
    pub(super) fn migrate(&self) -> Result {
        if self.read_format()? == 1 {
            self.index.execute_batch(include_str!("format-2.sql"))?;
        }
        Ok(())
    }
}

pub(super) fn refuse_newer(what: impl Display, format: i32) -> Result {
    if format > FORMAT {
        let message = format!("{what} has format {format}, newer than this fgdb's format {FORMAT}");
        return Err(Error::new(message).with_hint("upgrade fgdb; the store was not changed"));
    }
    Ok(())
}
