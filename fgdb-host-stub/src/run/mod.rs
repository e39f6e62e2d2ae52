//! Planning, running, reusing and replaying steps.

mod arguments;
mod attempt;
mod copies;
mod difference;
pub(crate) mod dry_run;
mod failures;
mod file_budget;
mod ledger;
mod plan;
pub(crate) mod planner;
mod pool;
mod preload_hint;
mod recompute;
pub(crate) mod replay;
pub(crate) mod replayed;
pub(crate) mod reuse;
pub(crate) mod runner;
mod schedule;
mod scope;
mod seeds;
mod selection;
mod shape;
mod sweep;
mod task;
mod validation;
