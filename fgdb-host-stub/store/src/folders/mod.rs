//! A block's folder and its system.json, and the other paths that belong to a store.

pub mod description;
pub(crate) mod found;
pub mod long_path;
pub(crate) mod markers;
pub mod new_block;
pub mod outputs;
pub mod system_file;
