//! How a caller hears of the store's work, and cancels it.

use std::fmt::{self, Debug};
use std::panic::RefUnwindSafe;

use crate::model::error::{Error, Result};

/// Hears how long work on files goes, such as hashing or copying them, and can cancel it.
/// `()` is the observer that ignores everything.
pub trait StoreObserver {
    /// `done` of a file's `total` bytes are read.
    fn progress(&self, _done: u64, _total: u64) {}

    /// Something deserves a look; the work goes on.
    fn warning(&self, _message: &str) {}

    /// Asked often; `true` stops the work.
    fn cancelled(&self) -> bool {
        false
    }
}

impl StoreObserver for () {}

/// Hears of a wait for another process's lock on the index, and can end it. Any call may have to
/// wait, also one that takes no other observer. It is called on the caller's thread only.
pub trait WaitObserver: Send + Sync + RefUnwindSafe {
    /// A wait for the lock has lasted for two seconds. Or files of the journal have not arrived,
    /// and the call goes on without them.
    fn waiting(&self, message: &str);

    /// Asked a few times a second; `true` ends the wait, and the call fails.
    fn cancelled(&self) -> bool;
}

impl Debug for dyn WaitObserver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("WaitObserver")
    }
}

/// Fails with the kind `Cancelled` if the observer asks for that.
pub fn stop_if_cancelled(observer: &dyn StoreObserver) -> Result {
    if observer.cancelled() {
        return Err(Error::cancelled());
    }
    Ok(())
}
