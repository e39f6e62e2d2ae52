//! Work in progress, which is kept apart until it is committed, and the files that were not stored.

pub(crate) mod kept;
pub(crate) mod scratch;
pub(crate) mod side_folders;
pub(crate) mod stage;
pub(crate) mod stage_lock;
