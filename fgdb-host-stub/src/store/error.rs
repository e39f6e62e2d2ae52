//! SQLite's errors, in words for the user.

use crate::model::error::{Error, ErrorKind};
use crate::store::INDEX_FILE;
use rusqlite::ErrorCode;

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::of(
        ErrorKind::Index,
        format!("the index {INDEX_FILE} is damaged: {cause}"),
    )
    .with_hint(
        "it was not changed, and the block folders are whole; restore the index from a backup",
    )
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => damaged(error),
            Some(
                ErrorCode::DiskFull
                | ErrorCode::SystemIoFailure
                | ErrorCode::ReadOnly
                | ErrorCode::CannotOpen,
            ) => Self::new(format!("cannot write the index {INDEX_FILE}: {error}")).with_hint(
                "check the free space and the permissions of the store; earlier results are safe",
            ),
            Some(ErrorCode::DatabaseBusy) => Self::of(
                ErrorKind::Index,
                format!("another program has kept the index {INDEX_FILE} locked for minutes"),
            ),
            _ => Self::new(format!("cannot use the index {INDEX_FILE}: {error}")),
        }
    }
}
