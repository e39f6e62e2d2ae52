//! Dropping blocks, and repairing a store.

pub(crate) mod removal;
pub(crate) mod repair;
