//! How a front end hears of the work, and cancels it.

use std::path::PathBuf;

use fgdb_store::StoreObserver;
use fgdb_store::records::{Added, Run};
use serde::Serialize;

use crate::tally::Tally;

/// A step that has ended, with what is known of it only at that moment.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finished {
    /// What the store has recorded.
    #[serde(flatten)]
    pub run: Run,
    /// The folder with the files that it had written when it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kept: Option<PathBuf>,
    /// Why no earlier result was reused, where reuse was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// Hears what a long call does, and can cancel it. It is called on the caller's thread only.
/// `()` is the observer that ignores everything.
pub trait Observer {
    /// A function was registered for a run.
    fn registered(&self, _added: &Added) {}

    /// The step with this notation starts.
    fn started(&self, _notation: &str) {}

    /// A block has finished `done` of `total` units of its work.
    fn progress(&self, _done: u64, _total: u64) {}

    /// A block printed or logged these bytes.
    fn output(&self, _bytes: &[u8]) {}

    /// All that the step with this name printed. Where steps run side by side, this comes as each
    /// ends, in place of `output` and `progress`.
    fn step_output(&self, _name: &str, bytes: &[u8]) {
        self.output(bytes);
    }

    /// The state of all the steps. It is told often, whether or not that has changed.
    fn tally(&self, _tally: &Tally) {}

    /// Something deserves a look; the work goes on.
    fn warning(&self, _message: &str) {}

    /// Something is worth knowing, though nothing is wrong.
    fn note(&self, message: &str) {
        self.warning(message);
    }

    /// A run, failed or not, is in the store.
    fn finished(&self, _step: &Finished) {}

    /// Asked often; `true` stops the work.
    fn cancelled(&self) -> bool {
        false
    }
}

impl Observer for () {}

impl StoreObserver for &dyn Observer {
    fn progress(&self, done: u64, total: u64) {
        Observer::progress(*self, done, total);
    }

    fn warning(&self, message: &str) {
        Observer::warning(*self, message);
    }

    fn cancelled(&self) -> bool {
        Observer::cancelled(*self)
    }
}
