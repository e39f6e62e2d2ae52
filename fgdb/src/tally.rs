//! How far a run or a replay has come.

use std::time::Duration;

/// The steps of a run or a replay, by their state.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Tally {
    /// All of them.
    pub total: usize,
    /// The steps that have succeeded or were reused.
    pub done: usize,
    /// The steps under way, or waiting for a launcher.
    pub running: usize,
    /// The steps that have failed.
    pub failed: usize,
    /// The steps that will not run, since an input is missing.
    pub skipped: usize,
    /// An estimate from the steps that were executed so far.
    pub time_left: Option<Duration>,
}
