//! Dropping blocks, and repairing a store.

pub(crate) mod removal;
pub(crate) mod repair;
pub(crate) mod shared_names;
