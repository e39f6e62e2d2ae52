//! Working with the Python FGDB.

mod f0_folder;
pub(crate) mod import;
pub(crate) mod wrap;
