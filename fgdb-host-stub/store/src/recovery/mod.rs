//! Brings the index into line with the folders, after a kill or the loss of the index.

pub(crate) mod cleanup;
pub mod rebuild;
pub mod take_in;
