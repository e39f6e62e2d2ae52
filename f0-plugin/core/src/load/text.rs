//! A file as UTF-8 text in which every line ends in a line feed.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

const BUFFER_BYTES: usize = 128 << 10;

/// Each `read` ends at the end of a line, so a CSV reader never holds more than the row that it
/// returns. The lines after that row can then be taken from the buffer directly.
pub(super) struct Text {
    pub(super) buffer: BufReader<Box<dyn Read + Send>>,
}

impl Text {
    pub(super) fn new(file: File) -> Self {
        let decoded = DecodeReaderBytesBuilder::new().strip_bom(true).build(file);
        let lines = LineFeeds {
            inner: decoded,
            after_return: false,
        };
        let ended = Box::new(lines.chain(&b"\n"[..]));
        Self {
            buffer: BufReader::with_capacity(BUFFER_BYTES, ended),
        }
    }
}

impl Read for Text {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let waiting = self.buffer.fill_buf()?;
        let fitting = &waiting[..waiting.len().min(out.len())];
        let length = match fitting.iter().position(|&byte| byte == b'\n') {
            Some(end) => end + 1,
            None => fitting.len(),
        };
        out[..length].copy_from_slice(&fitting[..length]);
        self.buffer.consume(length);
        Ok(length)
    }
}

/// Turns CR and CRLF into LF, the only line end that `csv` counts.
struct LineFeeds<R> {
    inner: R,
    after_return: bool,
}

impl<R> LineFeeds<R> {
    /// Converts the bytes in place, and returns how many are left.
    fn convert(&mut self, bytes: &mut [u8]) -> usize {
        if !self.after_return && memchr::memchr(b'\r', bytes).is_none() {
            return bytes.len();
        }
        let mut after_return = self.after_return;
        let mut kept = 0;
        for index in 0..bytes.len() {
            let byte = bytes[index];
            let ends_a_pair = after_return & (byte == b'\n');
            after_return = byte == b'\r';
            bytes[kept] = if after_return { b'\n' } else { byte };
            kept += usize::from(!ends_a_pair);
        }
        self.after_return = after_return;
        kept
    }
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.inner.read(out)?;
            let kept = self.convert(&mut out[..read]);
            // Returning 0 for a dropped line feed would mean the end of the file.
            if kept > 0 || read == 0 {
                return Ok(kept);
            }
        }
    }
}
