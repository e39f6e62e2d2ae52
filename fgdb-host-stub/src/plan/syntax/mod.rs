//! The text of an operation file.

pub(crate) mod brackets;
pub(crate) mod operations;
pub(crate) mod parser;
#[cfg(test)]
mod tests;
