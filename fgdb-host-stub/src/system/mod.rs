//! What differs by platform, folders on the disk, and hashing.

pub(crate) mod copy_out;
pub(crate) mod digest;
pub(crate) mod file_names;
pub(crate) mod folder;
pub(crate) mod platform;
pub(crate) mod real_path;
pub(crate) mod seal;
pub(crate) mod stamp;
pub(crate) mod structure;
pub(crate) mod sync;
