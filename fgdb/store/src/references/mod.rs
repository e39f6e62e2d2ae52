//! How users refer to what is stored: `x[10,*]` and `y/FILE`.

pub(crate) mod cursor;
pub(crate) mod pattern;
pub(crate) mod reference;
pub(crate) mod subscripts;
