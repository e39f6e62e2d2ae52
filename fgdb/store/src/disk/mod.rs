//! Files and folders on any system: listing, hashing, copying, protecting and syncing them.

pub(crate) mod additions;
pub mod copy_out;
pub mod digest;
pub(crate) mod file_names;
pub mod file_system;
pub mod folder;
pub(crate) mod real_path;
pub(crate) mod relative_path;
pub mod retrying;
pub(crate) mod seal;
pub(crate) mod stamp;
pub(crate) mod structure;
pub(crate) mod sync;
