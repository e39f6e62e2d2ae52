//! From settings to values.

pub(crate) mod pieces;
pub(crate) mod shuffle;
