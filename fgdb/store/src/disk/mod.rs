//! Files and folders on any system: listing, hashing, copying, protecting and syncing them.

pub mod additions;
pub mod copy_out;
pub mod digest;
pub mod file_names;
pub mod file_system;
pub mod folder;
pub mod patient;
pub mod real_path;
pub mod seal;
pub mod stamp;
pub mod structure;
pub(crate) mod sync;
