//! From parameters to checked settings, for the block and the command alike.

pub(crate) mod checked;

pub(crate) mod correlation;
mod headers;
pub(crate) mod manifest;
pub(crate) mod variable;
mod variables;
