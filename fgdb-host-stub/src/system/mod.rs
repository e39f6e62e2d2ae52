//! What differs by platform, folders on the disk, and hashing.

pub(crate) mod platform;
