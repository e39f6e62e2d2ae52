//! How blocks join a store: from a step, from a user, and from an archive.

pub(crate) mod added;
pub(crate) mod receive;
pub(crate) mod sealed;
pub(crate) mod steps;
pub(crate) mod unchanged;

/// When a clean-up takes a block in, as the end of a sentence.
pub(crate) const LATER: &str = "with the next command that can write it, such as `fgdb repair`";
