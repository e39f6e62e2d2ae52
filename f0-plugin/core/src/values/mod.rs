//! From settings to values. Every format and every destination gets them this one way.

mod generator;
pub(crate) mod pieces;
pub(crate) mod rows;
mod shuffle;
