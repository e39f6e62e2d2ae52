//! Finds what differs from the record, puts it back, and guards the blocks that steps read.

pub(crate) mod auditor;
pub(crate) mod claims;
pub(crate) mod damage;
pub(crate) mod restore;
pub(crate) mod structure;
pub(crate) mod verify;
pub(crate) mod visits;
