//! A block's folder and its system.json, and the other paths that belong to a store.

pub mod description;
pub(crate) mod found;
pub(crate) mod git;
pub mod locate;
pub mod long_path;
pub mod new_block;
pub mod outputs;
pub mod system_file;
