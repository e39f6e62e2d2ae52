//! The SQLite index: its formats, the queries of a `Reader`, and the rows that a `Transaction`
//! adds.

pub(crate) mod blocks;
pub(crate) mod dropped;
pub(crate) mod error;
pub(crate) mod families;
pub(crate) mod format;
pub mod history;
pub(crate) mod insert;
pub(crate) mod open;
pub(crate) mod patience;
pub(crate) mod reader;
pub(crate) mod resolve;
pub(crate) mod rows;
pub mod sources;
pub(crate) mod stamps;
pub(crate) mod transaction;
