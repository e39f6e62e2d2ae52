//! Carries out a plan: schedules its steps, reuses earlier results, and commits new ones.

pub(crate) mod additions;
mod attempt;
mod by_hand;
pub(crate) mod dry_run;
mod failures;
pub(crate) mod file_budget;
mod ledger;
pub(crate) mod pool;
mod register;
mod replicates;
mod reuse;
pub(crate) mod reuse_key;
pub(crate) mod runner;
pub(crate) mod schedule;
mod task;
