//! Running steps, and reusing their results.

mod additions;
mod by_hand;
mod current_folder;
mod misbehaving;
mod names;
pub(crate) mod parallel;
mod replicates;
mod reuse_and_replay;
