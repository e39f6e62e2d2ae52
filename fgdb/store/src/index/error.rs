//! SQLite's errors, in words for the user.

use std::fmt::Display;

use rusqlite::{ErrorCode, ffi};

use crate::layout::INDEX_FILE;
use crate::model::error::{Error, ErrorKind, no_locks};

pub(crate) fn damaged(cause: impl Display) -> Error {
    let message = format!("the index {INDEX_FILE} is damaged: {cause}");
    Error::of(ErrorKind::IndexDamaged, message).with_hint("`fgdb repair` makes it again")
}

pub(super) fn unwritable(cause: impl Display) -> Error {
    let message = format!("cannot write the index {INDEX_FILE}: {cause}");
    let hint = "check the free space and the permissions of the store (its .fgdb-failed has the \
                files of failed steps); earlier results are safe";
    Error::new(message).with_hint(hint)
}

fn unfinished_write() -> Error {
    let message = format!(
        "a write to the index {INDEX_FILE} was interrupted, and cannot be undone in a store that \
         is read-only"
    );
    let hint = format!(
        "run any command once with write access, here or in a copy of the whole store; \
         do not remove {INDEX_FILE}-journal"
    );
    Error::of(ErrorKind::IndexUnavailable, message).with_hint(hint)
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use ErrorCode::{
            CannotOpen, ConstraintViolation, DatabaseCorrupt, DiskFull, NotADatabase, ReadOnly,
            SystemIoFailure, Unknown,
        };
        match error.sqlite_error().map(|error| error.extended_code.get()) {
            Some(ffi::SQLITE_READONLY_ROLLBACK) => return unfinished_write(),
            Some(ffi::SQLITE_IOERR_LOCK | ffi::SQLITE_IOERR_RDLOCK) => return no_locks(error),
            _ => {}
        }
        match error.sqlite_error_code() {
            // The last three mean a table that is gone, rows that clash, and a value that is wrong.
            Some(DatabaseCorrupt | NotADatabase | Unknown | ConstraintViolation) | None => {
                damaged(error)
            }
            Some(DiskFull | SystemIoFailure | ReadOnly | CannotOpen) => unwritable(error),
            _ => Self::new(format!("cannot use the index {INDEX_FILE}: {error}"))
                .with_hint("if this goes on, move the index aside and run `fgdb repair`"),
        }
    }
}
