//! All that is particular to Python steps. `hook/` has the code that runs within them.

pub(crate) mod choice;
pub(crate) mod failure;
pub(crate) mod hook;
pub(crate) mod imports;
pub(crate) mod interpreter;
pub(crate) mod packages;
pub(crate) mod preload;
pub(crate) mod preload_hint;
mod probe;
