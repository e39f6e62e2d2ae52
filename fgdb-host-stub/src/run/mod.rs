//! Planning, running, reusing and replaying steps.

mod arguments;
mod difference;
pub(crate) mod dry_run;
pub(crate) mod ledger;
mod plan;
pub(crate) mod planner;
pub(crate) mod replay;
mod reuse;
pub(crate) mod runner;
mod running;
mod scope;
mod selection;
mod shape;
mod sweep;
mod task;
mod validation;
