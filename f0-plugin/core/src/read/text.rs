//! A file as UTF-8 text in which every line ends in a line feed.

use std::io::{self, BufRead, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use fgdb_block::host::LineFeeds;

/// Each `read` ends at the end of a line, so a CSV reader never holds more than the row that it
/// returns. The lines after that row can then be taken from the buffer directly.
pub(super) struct Text {
    pub(super) buffer: LineFeeds<DecodeReaderBytes<Box<dyn Read + Send>, Vec<u8>>>,
    /// What has been read of the current line.
    pub(super) last_line: Vec<u8>,
}

impl Text {
    pub(super) fn new(file: Box<dyn Read + Send>) -> Self {
        let decoded = DecodeReaderBytesBuilder::new().strip_bom(true).build(file);
        Self {
            buffer: LineFeeds::new(decoded),
            last_line: Vec::new(),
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
        if self.last_line.ends_with(b"\n") && length > 0 {
            self.last_line.clear();
        }
        self.last_line.extend_from_slice(&out[..length]);
        self.buffer.consume(length);
        Ok(length)
    }
}
