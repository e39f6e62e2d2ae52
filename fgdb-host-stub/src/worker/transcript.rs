//! What a block prints: passed on to the observer, with its end kept for the log.

use crate::model::observer::Observer;
use std::collections::VecDeque;

pub(super) const KEPT_BYTES: usize = 64 << 10;

/// The observer is spared the rest, since its stderr may be a file.
pub(super) const SHOWN_BYTES: usize = 4 << 20;

/// The end of what a block printed.
#[derive(Default)]
pub(crate) struct Transcript {
    tail: VecDeque<u8>,
    total: usize,
}

impl Transcript {
    pub(crate) fn text(&self) -> String {
        let (front, back) = self.tail.as_slices();
        let text = String::from_utf8_lossy(&[front, back].concat()).into_owned();
        // Each byte that is not UTF-8 has become three.
        text[text.ceil_char_boundary(text.len().saturating_sub(KEPT_BYTES))..].into()
    }

    pub(super) fn push(&mut self, bytes: &[u8], observer: &dyn Observer) {
        if self.total <= SHOWN_BYTES {
            observer.output(bytes);
            if self.total + bytes.len() > SHOWN_BYTES {
                observer.output(b"\n");
                observer.warning(
                    "the block has printed 4 MiB; the rest is not shown, and `fgdb log` keeps its end",
                );
            }
        }
        self.total = self.total.saturating_add(bytes.len());
        self.tail.extend(bytes);
        self.tail
            .drain(..self.tail.len().saturating_sub(KEPT_BYTES));
    }

    /// Ends the last line, after showing the end of a failure that the limit hid.
    pub(super) fn finish(&self, failed: bool, observer: &dyn Observer) {
        let hidden = self.total > SHOWN_BYTES;
        if hidden && failed {
            observer.output(self.text().as_bytes());
        }
        if (failed || !hidden) && self.tail.back().is_some_and(|&last| last != b'\n') {
            observer.output(b"\n");
        }
    }
}
