//! Where the values go: a folder, a stream or memory.

pub(crate) mod folder;
pub(crate) mod in_order;
pub(crate) mod memory;
