//! The text that users write: operation files and notations.

pub(crate) mod brackets;
pub(crate) mod cursor;
pub(crate) mod operations;
pub(crate) mod parser;
pub(crate) mod pattern;
pub(crate) mod reference;
pub(crate) mod signature;
pub(crate) mod subscripts;
#[cfg(test)]
mod tests;
