//! The text that users write: operation files and notations.

pub(crate) mod operations;
