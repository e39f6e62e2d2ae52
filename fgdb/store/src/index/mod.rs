//! The SQLite index: how it follows the journal, and the queries of a `Reader`.

pub(crate) mod apply;
pub(crate) mod blocks;
pub(crate) mod catch_up;
pub mod conflicts;
pub(crate) mod connection;
pub(crate) mod dropped;
pub(crate) mod error;
pub(crate) mod families;
pub mod history;
pub(crate) mod modules;
pub(crate) mod moments;
pub mod open;
pub(crate) mod patience;
pub(crate) mod printed;
pub(crate) mod reader;
pub(crate) mod resolve;
pub(crate) mod rows;
pub mod sources;
pub(crate) mod stamps;
pub(crate) mod studies;
pub(crate) mod tidying;
pub(crate) mod transaction;
