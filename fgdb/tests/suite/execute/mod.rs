//! Running steps, and reusing their results.

mod additions;
mod by_hand;
mod current_folder;
mod misbehaving;
pub(crate) mod parallel;
mod replicates;
mod reuse_and_replay;
