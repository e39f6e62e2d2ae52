//! What the user sees, and how Ctrl-C reaches a running block.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use fgdb_loader::CallObserver;
use indicatif::{ProgressBar, ProgressDrawTarget};
use signal_hook::{consts, flag};

/// Prints a line on stdout. A reader that has left, as `head` does, is no failure.
pub(crate) fn print(line: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Prints a line on stderr.
pub(crate) fn note(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// The host's side of a call: the block's callbacks lead here.
pub(crate) struct Console {
    is_interrupted: Arc<AtomicBool>,
    /// It is drawn only on a terminal.
    bar: ProgressBar,
}

impl Console {
    /// From now on, Ctrl-C asks the block to stop, and a second one ends the process.
    pub(crate) fn new() -> Result<Self> {
        let is_interrupted = Arc::default();
        for signal in [consts::SIGINT, consts::SIGTERM] {
            flag::register_conditional_default(signal, Arc::clone(&is_interrupted))?;
            flag::register(signal, Arc::clone(&is_interrupted))?;
        }
        let bar = ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr());
        Ok(Self {
            is_interrupted,
            bar,
        })
    }

    pub(crate) fn clear_progress(&self) {
        self.bar.finish_and_clear();
    }
}

impl CallObserver for Console {
    fn progress(&self, done: u64, total: u64) {
        if self.bar.is_finished() {
            self.bar.reset();
        }
        self.bar.set_length(total);
        self.bar.set_position(done);
    }

    fn log(&self, line: &str) {
        self.bar.suspend(|| note(line.trim_end()));
    }

    fn cancelled(&self) -> bool {
        self.is_interrupted.load(Ordering::Relaxed)
    }
}
