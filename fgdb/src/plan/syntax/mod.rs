//! The text of an operation file.

pub(crate) mod brackets;
pub(crate) mod excerpt;
pub(crate) mod operations;
pub(crate) mod parser;
pub(crate) mod study;
#[cfg(test)]
mod tests;
