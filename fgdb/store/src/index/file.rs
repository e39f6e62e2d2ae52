//! The file of the index: connecting to it, making it, and setting it aside.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, ffi};

use crate::disk::patient;
use crate::folders::long_path;
use crate::index::error::unwritable;
use crate::index::patience::keep_trying;
use crate::index::reader::View;
use crate::model::error::{Error, Result, WithPath};
use crate::{INDEX_FILE, Reader, journal};

const CACHED_STATEMENTS: usize = 64;
/// A table is dropped as a whole when the index is made again, whatever refers to it.
const NO_FOREIGN_KEYS: &str = "PRAGMA foreign_keys = OFF";

pub(super) fn in_memory() -> Result<Connection> {
    let connection = Connection::open_in_memory()?;
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    connection.execute_batch(NO_FOREIGN_KEYS)?;
    Ok(connection)
}

impl Reader {
    /// Connects to the file that has the index's name now. A sync client may have replaced it.
    pub(super) fn connect(&self) -> Result {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let opened = Connection::open_with_flags(self.root.join(INDEX_FILE), flags);
        let mut connection = opened.map_err(|error| match long_path::hint(&self.root) {
            Some(hint) => Error::new(format!("cannot open the index {INDEX_FILE}")).with_hint(hint),
            None => error.into(),
        })?;
        connection.busy_handler(Some(keep_trying))?;
        connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
        // SQLite's rollback journal keeps the index one file, which needs no shared memory. A loss
        // of power may undo its last commit, which the store's own journal then repeats.
        let sql = format!("PRAGMA synchronous = NORMAL; PRAGMA fullfsync = ON; {NO_FOREIGN_KEYS}");
        self.patiently(|| connection.execute_batch(&sql))?;
        self.connection.replace(connection);
        self.view.set(View::File);
        Ok(())
    }

    /// Whether SQLite would undo a write in the index with its next read. A sync client may have
    /// brought that rollback file from another copy, and its pages would spoil this one's index in
    /// silence. So such an index is not used, unless it is all that an older store has.
    pub(super) fn has_unfinished_write(&self) -> bool {
        let index = self.root.join(INDEX_FILE);
        if !rollback_file(&index).exists() || !journal::has_entries(&self.root) {
            return false;
        }
        // A connection that cannot write undoes nothing. It finds a writer that still lives busy.
        let read = Connection::open_with_flags(index, OpenFlags::SQLITE_OPEN_READ_ONLY).and_then(
            |probe| {
                probe.busy_timeout(Duration::ZERO)?;
                probe.execute_batch("PRAGMA user_version")
            },
        );
        let code = read
            .err()
            .and_then(|error| Some(error.sqlite_error()?.extended_code.get()));
        code == Some(ffi::SQLITE_READONLY_ROLLBACK)
    }

    /// Removes the index and its rollback file. The journal has all that they had.
    pub(super) fn discard_index(&self) -> Result {
        if let Some(aside) = self.set_index_aside()? {
            let _ = patient::remove_file(rollback_file(&aside));
            let _ = patient::remove_file(aside);
        }
        Ok(())
    }

    /// Makes an empty index unless there is one.
    pub(super) fn create_index_file(&self) -> Result {
        let path = self.root.join(INDEX_FILE);
        // SQLite would create it with mode 0644, whatever the umask allows a group.
        match File::create_new(&path) {
            Err(error) if !path.exists() => Err(unwritable(error)),
            _ => Ok(()),
        }
    }

    /// Gives the index another name, and returns that path unless there is no index.
    pub fn set_index_aside(&self) -> Result<Option<PathBuf>> {
        // Windows renames no file that is open.
        self.connection.replace(in_memory()?);
        self.view.set(View::Unopened);
        let index = self.root.join(INDEX_FILE);
        let time = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%3f");
        let aside = self.root.join(format!("{INDEX_FILE}.before-repair-{time}"));
        let was_there = move_if_there(&index, &aside)?;
        // SQLite would play the old file's changes back into the new one.
        move_if_there(&rollback_file(&index), &rollback_file(&aside))?;
        self.has_met_damage.set(false);
        Ok(was_there.then_some(aside))
    }
}

/// The file in which SQLite keeps what a transaction has changed.
pub(super) fn rollback_file(index: &Path) -> PathBuf {
    let mut name = index.as_os_str().to_owned();
    name.push("-journal");
    name.into()
}

fn move_if_there(from: &Path, to: &Path) -> Result<bool> {
    match patient::rename(from, to) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        Err(error) => Err(error)
            .with_path("move aside", from)
            .map_err(|error| error.with_hint("end every other program that uses the store")),
    }
}
