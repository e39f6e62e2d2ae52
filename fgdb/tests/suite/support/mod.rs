//! What the tests share.

pub(crate) mod answers;
pub(crate) mod build;
pub(crate) mod sandbox;
