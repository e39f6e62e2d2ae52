//! Blocks and stores that come from, or go to, the Python FGDB.

pub(crate) mod archive;
pub(crate) mod import;
mod pickle;
pub(crate) mod removal;
pub(crate) mod repair;
pub(crate) mod wrap;
