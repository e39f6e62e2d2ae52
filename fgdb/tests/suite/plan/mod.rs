//! From operation text to steps.

mod families;
mod operations;
mod study;
pub(crate) mod sweeps;
