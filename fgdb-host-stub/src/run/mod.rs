//! Planning, running, reusing and replaying steps.

pub(crate) mod plan;
pub(crate) mod replay;
pub(crate) mod reuse;
pub(crate) mod runner;
