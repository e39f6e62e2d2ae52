//! The random words from which every distribution draws.

pub(crate) mod algorithm;
pub(crate) mod words;
