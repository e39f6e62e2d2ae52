//! How far a run or a replay has come.

use std::time::Duration;

/// The steps of a run or a replay, by their state.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Tally {
    /// All of them.
    pub total: usize,
    /// Those that have succeeded or were reused.
    pub done: usize,
    /// Those under way, or waiting for a launcher.
    pub running: usize,
    /// Those that have failed.
    pub failed: usize,
    /// Those that will not run, since an input is missing.
    pub skipped: usize,
    /// An estimate from the steps that were executed so far.
    pub time_left: Option<Duration>,
}
