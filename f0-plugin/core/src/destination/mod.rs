//! Where the values go: a folder, a stream or memory.

pub(crate) mod folder;
mod in_order;
pub(crate) mod memory;
pub(crate) mod stream;
mod threads;
