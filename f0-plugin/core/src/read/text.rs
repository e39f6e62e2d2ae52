//! A file as UTF-8 text in which every line ends in a line feed.

use std::fs::File;
use std::io::{self, BufRead, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use fgdb_block::host::LineFeeds;

/// Each `read` ends at the end of a line, so a CSV reader never holds more than the row that it
/// returns. The lines after that row can then be taken from the buffer directly.
pub(super) struct Text {
    pub(super) buffer: LineFeeds<DecodeReaderBytes<File, Vec<u8>>>,
}

impl Text {
    pub(super) fn new(file: File) -> Self {
        let decoded = DecodeReaderBytesBuilder::new().strip_bom(true).build(file);
        Self {
            buffer: LineFeeds::new(decoded),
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
