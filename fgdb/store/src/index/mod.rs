//! The SQLite index, which is a cache of the journal. It turns events into rows, and answers
//! queries.

mod apply;
mod catch_up;
pub(crate) mod compare;
pub(crate) mod error;
pub(crate) mod file;
pub(crate) mod locked;
pub(crate) mod queries;
pub(crate) mod reader;
pub(crate) mod rows;
pub(crate) mod stamps;
mod tidying;
mod waiting;

/// The version of schema.sql. Raise it with each change there: an index of any other version is
/// made again from the journal.
pub(crate) const INDEX_VERSION: i32 = 6;
/// SQLite keeps this number in the file's header, to say which program the file is for.
pub(crate) const APPLICATION_ID: i32 = i32::from_be_bytes(*b"FGDB");
/// The tables that follow from the journal, apart from `awaited`.
pub(crate) const DERIVED_TABLES: [&str; 13] = [
    "entries",
    "roots",
    "blocks",
    "files",
    "bindings",
    "runs",
    "inputs",
    "imported_edges",
    "families",
    "labels",
    "sources",
    "studies",
    "study_files",
];
