//! The index file: connecting to it, making it, and setting it aside.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, ffi};

use crate::disk::retrying;
use crate::folders::long_path;
use crate::index::error::unwritable;
use crate::index::waiting::{keep_trying, waiting_for_locks};
use crate::layout::INDEX_FILE;
use crate::model::error::{Error, Result, WithPath};
use crate::model::observer::WaitObserver;

const CACHED_STATEMENTS: usize = 64;
/// A table is dropped as a whole when the index is made again, whatever refers to it.
const NO_FOREIGN_KEYS: &str = "PRAGMA foreign_keys = OFF";

pub(crate) fn in_memory() -> Result<Connection> {
    let connection = Connection::open_in_memory()?;
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    connection.execute_batch(NO_FOREIGN_KEYS)?;
    Ok(connection)
}

/// Such a connection fails where SQLite would undo an unfinished write. A sync client may have
/// brought the rollback file of another copy, whose pages would spoil this index in silence.
pub(crate) fn connect_to_read(root: &Path) -> Result<Connection> {
    connect(root, OpenFlags::SQLITE_OPEN_READ_ONLY)
}

/// Each write connects anew, since a sync client may have replaced the file.
pub(crate) fn connect_to_write(
    root: &Path,
    observer: Option<&dyn WaitObserver>,
) -> Result<Connection> {
    let connection = connect(root, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    // SQLite's rollback journal keeps the index one file, which needs no shared memory. A loss of
    // power may undo its last commit, which the store's own journal then repeats.
    let sql = format!("PRAGMA synchronous = NORMAL; PRAGMA fullfsync = ON; {NO_FOREIGN_KEYS}");
    waiting_for_locks(observer, || connection.execute_batch(&sql))?;
    Ok(connection)
}

fn connect(root: &Path, access: OpenFlags) -> Result<Connection> {
    let flags = access | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let opened = Connection::open_with_flags(root.join(INDEX_FILE), flags);
    let mut connection = opened.map_err(|error| match long_path::hint(root) {
        Some(hint) => Error::new(format!("cannot open the index {INDEX_FILE}")).with_hint(hint),
        None => error.into(),
    })?;
    connection.busy_handler(Some(keep_trying))?;
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    Ok(connection)
}

/// Whether SQLite has left the file in which it keeps what a transaction has changed.
pub(crate) fn has_rollback_file(root: &Path) -> bool {
    rollback_file(&root.join(INDEX_FILE)).exists()
}

/// Whether the next connection that may write would undo a write in the index.
pub(crate) fn has_unfinished_write(root: &Path) -> bool {
    if !has_rollback_file(root) {
        return false;
    }
    let Ok(probe) = connect_to_read(root) else {
        return false;
    };
    // While the writer still lives, this read finds the index busy.
    let read = probe
        .busy_timeout(Duration::ZERO)
        .and_then(|()| probe.execute_batch("PRAGMA user_version"));
    let code = read
        .err()
        .and_then(|error| Some(error.sqlite_error()?.extended_code.get()));
    code == Some(ffi::SQLITE_READONLY_ROLLBACK)
}

/// Makes an empty index unless there is one.
pub(crate) fn create(root: &Path) -> Result {
    let path = root.join(INDEX_FILE);
    // SQLite would create it with mode 0644, whatever the umask allows a group.
    match File::create_new(&path) {
        Err(error) if !path.exists() => Err(unwritable(error)),
        _ => Ok(()),
    }
}

/// Gives the index another name, and returns that path unless there is no index. On Windows no
/// connection to it may be open.
pub(crate) fn set_aside(root: &Path) -> Result<Option<PathBuf>> {
    let index = root.join(INDEX_FILE);
    let time = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%3f");
    let aside = root.join(format!("{INDEX_FILE}.before-repair-{time}"));
    let was_there = move_if_there(&index, &aside)?;
    // SQLite would play the old file's changes back into the new one.
    move_if_there(&rollback_file(&index), &rollback_file(&aside))?;
    Ok(was_there.then_some(aside))
}

/// Removes an index that was set aside, and its rollback file. What stays does no harm.
pub(crate) fn remove(aside: &Path) {
    let _ = retrying::remove_file(rollback_file(aside));
    let _ = retrying::remove_file(aside);
}

fn rollback_file(index: &Path) -> PathBuf {
    let mut name = index.as_os_str().to_owned();
    name.push("-journal");
    name.into()
}

fn move_if_there(from: &Path, to: &Path) -> Result<bool> {
    match retrying::rename(from, to) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        Err(error) => Err(error)
            .with_path("move aside", from)
            .map_err(|error| error.with_hint("end every other program that uses the store")),
    }
}
