//! Blocks and stores that come from, or go to, the Python FGDB.

pub(crate) mod import;
pub(crate) mod pickle;
pub(crate) mod wrap;
