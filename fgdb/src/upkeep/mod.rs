//! Chooses the blocks to drop.

pub(crate) mod removal;
pub(crate) mod shared_names;
