//! Work in progress, which is kept apart until it is committed.

pub mod claims;
pub mod failed;
pub mod scratch;
pub mod side_folders;
pub mod stage;
pub mod stage_lock;
pub(crate) mod visits;
