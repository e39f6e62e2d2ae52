//! The formats of the index. An older one is read as it is, and migrated by the first write.

use std::fmt::Display;

use crate::index::error::damaged;
use crate::model::error::{Error, Result};
use crate::{INDEX_FILE, Reader, Roots, Transaction};

pub(crate) const APPLICATION_ID: i32 = i32::from_be_bytes(*b"FGDB");
/// The format that this release writes.
pub(crate) const FORMAT: i32 = 2;

impl Reader {
    /// Lets every query work as if the index had the latest format.
    pub(crate) fn adapt_to_format(&self) -> Result {
        if self.read_format()? == 1 {
            let views = include_str!("format-1-views.sql");
            self.patiently(|| self.connection.execute_batch(views))?;
            self.has_views.set(true);
        }
        Ok(())
    }

    /// The format that the index has now, if this release can read it.
    fn read_format(&self) -> Result<i32> {
        let format = self.pragma("user_version")?;
        if self.pragma("application_id")? != APPLICATION_ID || format < 1 {
            return Err(damaged("it is not an FGDB index"));
        }
        refuse_newer(INDEX_FILE, format)?;
        Ok(format)
    }
}

impl Transaction<'_> {
    /// Makes an empty index of format 1, which `migrate` then takes on.
    pub(crate) fn create_tables(&self, roots: &Roots) -> Result {
        self.execute_batch(&format!(
            "PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = 1"
        ))?;
        self.execute_batch(include_str!("schema.sql"))?;
        let sql = "INSERT INTO roots VALUES ('MG_ROOT', ?), ('OG_ROOT', ?)";
        self.execute(sql, [&roots.mg, &roots.og])?;
        Ok(())
    }

    /// Brings the index to the latest format. Another process may have done so since it was opened.
    pub(crate) fn migrate(&self) -> Result {
        if self.has_views.get() {
            let sql = "SELECT name FROM temp.sqlite_schema";
            for view in self.rows(sql, [], |row| row.get::<_, String>(0))? {
                self.execute_batch(&format!("DROP VIEW temp.{view}"))?;
            }
        }
        if self.read_format()? == 1 {
            self.execute_batch(include_str!("format-2.sql"))?;
        }
        Ok(())
    }
}

pub(crate) fn refuse_newer(what: impl Display, format: i32) -> Result {
    if format > FORMAT {
        let message = format!("{what} has format {format}, newer than this fgdb's format {FORMAT}");
        return Err(Error::new(message).with_hint("upgrade fgdb; the store was not changed"));
    }
    Ok(())
}
