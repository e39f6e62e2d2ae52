//! The text that users write: operation files and notations.

pub(crate) mod brackets;
pub(crate) mod operations;
pub(crate) mod parser;
pub(crate) mod signature;
#[cfg(test)]
mod tests;
