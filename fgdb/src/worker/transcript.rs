//! What is heard from a worker. What its block prints is passed on, and the end of that is kept.

use std::collections::VecDeque;

use crate::observer::Observer;
use crate::platform;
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
    /// What is printed is in the console's code page, and not in UTF-8.
    pub(crate) is_of_console: bool,
    /// The last bytes of such output, which may end within a letter.
    undecoded: Vec<u8>,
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
        if !self.is_of_console {
            return self.keep_and_show(bytes, observer);
        }
        self.undecoded.extend(bytes);
        self.decode(length_of_whole_letters(&self.undecoded), observer);
    }

    fn decode(&mut self, length: usize, observer: &dyn Observer) {
        if length > 0 {
            let text = platform::console_text(&self.undecoded[..length]);
            self.undecoded.drain(..length);
            self.keep_and_show(&text, observer);
        }
    }

    fn keep_and_show(&mut self, bytes: &[u8], observer: &dyn Observer) {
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
    pub(super) fn finish(&mut self, failed: bool, observer: &dyn Observer) {
        self.decode(self.undecoded.len(), observer);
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

/// In no code page of a console is a byte below `0` part of a longer letter. Output without such a
/// byte is not held back for ever.
fn length_of_whole_letters(bytes: &[u8]) -> usize {
    match bytes.iter().rposition(|&byte| byte < b'0') {
        Some(last) => last + 1,
        None if bytes.len() > KEPT_BYTES => bytes.len(),
        None => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_letter_of_shift_jis_is_not_cut_between_two_reads() {
        // The second byte of 表 is that of a backslash.
        assert_eq!(length_of_whole_letters(b"a \x95"), 2);
        assert_eq!(length_of_whole_letters(b"\x95\x5c"), 0);
        assert_eq!(length_of_whole_letters(b"\x95\x5c\r\n"), 4);
    }
}
