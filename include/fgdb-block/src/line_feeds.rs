//! Text in which every line ends in a line feed, the only line end that the `csv` crate counts.

use std::io::{self, BufRead, Read};
use std::ops::Range;

const BUFFER_BYTES: usize = 128 << 10;
/// No program writes more carriage returns than this within one line end.
const MOST_RETURNS: usize = 8;

/// Reads CR, CR LF and CR CR LF as one line feed each. Python's `csv` module writes the last on
/// Windows. One more line feed follows the text, so that its last line has an end too.
pub struct LineFeeds<R> {
    inner: io::Chain<R, &'static [u8]>,
    buffer: Box<[u8]>,
    unread: Range<usize>,
    /// The carriage returns that ended the last read. What follows them decides what they mean.
    held_returns: usize,
}

impl<R: Read> LineFeeds<R> {
    /// `inner` gives UTF-8, or another encoding in which these two bytes mean the same.
    pub fn new(inner: R) -> Self {
        Self {
            inner: inner.chain(&b"\n"[..]),
            buffer: vec![0; BUFFER_BYTES].into(),
            unread: 0..0,
            held_returns: 0,
        }
    }

    /// The text that is converted already, and not consumed yet.
    pub fn buffer(&self) -> &[u8] {
        &self.buffer[self.unread.clone()]
    }
}

impl<R: Read> BufRead for LineFeeds<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.unread.is_empty() {
            let held = self.held_returns;
            self.buffer[..held].fill(b'\r');
            let read = self.inner.read(&mut self.buffer[held..])?;
            if read == 0 {
                break;
            }
            let text = &mut self.buffer[..held + read];
            let last_bytes = text.iter().rev().take(MOST_RETURNS);
            self.held_returns = last_bytes.take_while(|&&byte| byte == b'\r').count();
            let decided = text.len() - self.held_returns;
            self.unread = 0..convert(&mut text[..decided]);
        }
        Ok(self.buffer())
    }

    fn consume(&mut self, bytes: usize) {
        self.unread.start += bytes;
    }
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(out)?;
        self.consume(length);
        Ok(length)
    }
}

/// Converts the line ends in place, and returns how many bytes are left. It is inlined so that it
/// is compiled with the optimisation of the crate that uses it.
#[inline]
fn convert(text: &mut [u8]) -> usize {
    if memchr::memchr(b'\r', text).is_none() {
        return text.len();
    }
    let mut kept = 0;
    let mut returns_before = 0;
    for index in 0..text.len() {
        let byte = text[index];
        // A line feed takes the place of the carriage returns before it.
        kept -= if byte == b'\n' { returns_before } else { 0 };
        returns_before = if byte == b'\r' { returns_before + 1 } else { 0 };
        text[kept] = if byte == b'\r' { b'\n' } else { byte };
        kept += 1;
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_line_end_is_one_line_feed_wherever_a_read_ends() {
        let text = b"a\nb\r\nc\r\r\nd\re\r\rf\r\n\r\ng";
        for cut in 0..text.len() {
            let (first, second) = text.split_at(cut);
            let converted = io::read_to_string(LineFeeds::new(first.chain(second)));
            assert_eq!(converted.unwrap(), "a\nb\nc\nd\ne\n\nf\n\ng\n", "{cut}");
        }
    }
}
