//! Values as bytes.

pub(crate) mod csv;
