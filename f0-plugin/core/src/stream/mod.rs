//! The random words from which every distribution draws, and the runs in which it gives values.

pub(crate) mod chacha;
pub(crate) mod run;
pub(crate) mod words;
