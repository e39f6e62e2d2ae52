//! SQLite's errors, in words for the user.

use std::fmt::Display;

use rusqlite::ErrorCode;

use crate::model::error::{Error, ErrorKind};
use crate::store::INDEX_FILE;

pub(super) fn damaged(cause: impl Display) -> Error {
    let message = format!("the index {INDEX_FILE} is damaged: {cause}");
    let hint = "it was not changed, and the block folders are whole; \
                restore the index from a backup";
    Error::of(ErrorKind::Index, message).with_hint(hint)
}

fn unwritable(cause: impl Display) -> Error {
    let message = format!("cannot write the index {INDEX_FILE}: {cause}");
    let hint = "check the free space and the permissions of the store; earlier results are safe";
    Error::new(message).with_hint(hint)
}

fn locked() -> Error {
    let message = format!("another program has kept the index {INDEX_FILE} locked for minutes");
    Error::of(ErrorKind::Index, message)
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use ErrorCode::{
            CannotOpen, DatabaseBusy, DatabaseCorrupt, DiskFull, NotADatabase, ReadOnly,
            SystemIoFailure,
        };
        match error.sqlite_error_code() {
            Some(DatabaseCorrupt | NotADatabase) => damaged(error),
            Some(DiskFull | SystemIoFailure | ReadOnly | CannotOpen) => unwritable(error),
            Some(DatabaseBusy) => locked(),
            _ => Self::new(format!("cannot use the index {INDEX_FILE}: {error}")),
        }
    }
}
