//! Turns blocks, runs and names into events, within a transaction.

pub(crate) mod adopt;
pub(crate) mod clock;
pub(crate) mod record;
pub(crate) mod transaction;
pub(crate) mod unrecorded;
