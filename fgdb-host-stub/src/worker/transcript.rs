//! What is heard from a worker. What its block prints is passed on, and the end of that is kept.

use std::collections::VecDeque;

use crate::observer::Observer;
use crate::worker::protocol::Usage;

const KEPT_BYTES: usize = 64 << 10;
/// The observer is spared the rest, since its stderr may be a file.
const SHOWN_BYTES: usize = 4 << 20;

#[derive(Default)]
pub(crate) struct Transcript {
    /// The worker's machine, once the worker has started.
    pub(crate) machine: Option<String>,
    /// What a script ran with.
    pub(crate) usage: Option<Usage>,
    /// The end of what the block printed.
    tail: VecDeque<u8>,
    /// How many bytes it printed in all.
    total: usize,
}

impl Transcript {
    pub(crate) fn text(&self) -> String {
        let bytes: Vec<u8> = self.tail.iter().copied().collect();
        let text = String::from_utf8_lossy(&bytes);
        // Each byte that is not UTF-8 has become three, so the text is cut again.
        let start = text.ceil_char_boundary(text.len().saturating_sub(KEPT_BYTES));
        text[start..].into()
    }

    pub(crate) fn push(&mut self, bytes: &[u8], observer: &dyn Observer) {
        let was_shown = !self.is_over_limit();
        self.total = self.total.saturating_add(bytes.len());
        self.tail.extend(bytes);
        let excess = self.tail.len().saturating_sub(KEPT_BYTES);
        self.tail.drain(..excess);
        if !was_shown {
            return;
        }
        observer.output(bytes);
        if self.is_over_limit() {
            observer.output(b"\n");
            observer.warning(
                "the block has printed 4 MiB; the rest is not shown, and `fgdb log` keeps its end",
            );
        }
    }

    /// Ends the last line. If the limit hid the end of a failure, that is shown first.
    pub(super) fn finish(&self, failed: bool, observer: &dyn Observer) {
        if self.is_over_limit() {
            if !failed {
                return;
            }
            observer.output(self.text().as_bytes());
        }
        if self.tail.back().is_some_and(|&last| last != b'\n') {
            observer.output(b"\n");
        }
    }

    fn is_over_limit(&self) -> bool {
        self.total > SHOWN_BYTES
    }
}
