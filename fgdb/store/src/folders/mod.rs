//! A block's folder and its system.json, and the other paths that belong to a store.

pub(crate) mod description;
pub(crate) mod erased;
pub(crate) mod found;
pub(crate) mod git;
pub(crate) mod identity;
pub(crate) mod locate;
pub(crate) mod long_path;
pub(crate) mod new_block;
pub(crate) mod outputs;
pub(crate) mod system_file;
