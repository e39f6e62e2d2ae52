//! How users refer to what is stored: `x[10,*]` and `y/FILE`.

pub mod cursor;
pub mod file;
pub mod pattern;
pub mod subscripts;
