//! What the front ends do while another process has locked the index.

use std::io::{self, Write};
use std::panic::RefUnwindSafe;

use fgdb_host::WaitObserver;

/// Reports a wait for the index on stderr, and ends the wait once its function returns `true`.
pub(crate) struct WaitUntil<F>(pub(crate) F);

impl<F: Fn() -> bool + Send + Sync + RefUnwindSafe> WaitObserver for WaitUntil<F> {
    fn waiting(&self, message: &str) {
        let _ = writeln!(io::stderr(), "note: {message}");
    }

    fn cancelled(&self) -> bool {
        self.0()
    }
}
