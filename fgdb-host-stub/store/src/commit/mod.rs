//! How blocks join a store: from a step or a user, from an archive, and from the Python FGDB.

pub mod adopt;
pub mod receive;
pub mod sealed;
pub mod write;
