//! What the tests of the built products share.
#![allow(missing_docs)]

pub mod build;
pub mod sandbox;
