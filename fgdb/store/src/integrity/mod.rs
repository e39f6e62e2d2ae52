//! Finds what differs from the record, and puts it back.

pub mod auditor;
pub mod damage;
pub(crate) mod records;
pub(crate) mod restore;
pub(crate) mod structure;
pub(crate) mod verify;
