//! How blocks join a store: from a step or a user, from an archive, and from the Python FGDB.

pub mod adopt;
pub mod receive;
pub(crate) mod record;
pub mod sealed;
pub mod unchanged;
pub mod write;
