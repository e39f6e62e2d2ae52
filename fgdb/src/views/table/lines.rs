//! Splits text into rows. Unlike the `csv` crate, it counts blank lines and bounds a row's memory.

use std::io::{self, BufRead, Read};

use csv_core::ReadRecordResult;
use fgdb_block::host::LineFeeds;

/// The rest of a longer row is passed over, so that a file without line breaks is never held whole.
pub(super) const MAX_ROW_BYTES: usize = 1 << 20;

/// One row, whose buffers the next one uses again.
#[derive(Default)]
pub(super) struct Row {
    bytes: Vec<u8>,
    /// Where each cell ends in `bytes`.
    ends: Vec<usize>,
    /// How many blank lines stand right above it.
    pub(super) blank_lines_above: u64,
    /// Only its start was read.
    pub(super) is_cut: bool,
    /// The file ends within one of its quotes.
    pub(super) has_open_quote: bool,
}

impl Row {
    pub(super) fn cells(&self) -> impl Iterator<Item = &[u8]> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts
            .zip(&self.ends)
            .map(|(start, &end)| &self.bytes[start..end])
    }

    pub(super) fn texts(&self) -> Vec<String> {
        let text = |cell| String::from_utf8_lossy(cell).into_owned();
        self.cells().map(text).collect()
    }

    pub(super) fn has_only_spaces(&self) -> bool {
        self.ends.len() == 1 && self.bytes.trim_ascii().is_empty()
    }

    /// About as many bytes as it has in the file.
    pub(super) fn size(&self) -> usize {
        self.bytes.len() + self.ends.len()
    }
}

pub(super) struct Rows<R> {
    input: LineFeeds<R>,
    parser: csv_core::Reader,
    /// Several spaces in a row are one separator.
    is_spaced: bool,
    /// The rest of a row that was cut is still to be passed over.
    is_within_row: bool,
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl<R: Read> Rows<R> {
    pub(super) fn new(input: R, separator: u8) -> Self {
        Self {
            input: LineFeeds::new(input),
            parser: csv_core::ReaderBuilder::new().delimiter(separator).build(),
            is_spaced: separator == b' ',
            is_within_row: false,
            bytes: vec![0; 4096],
            ends: vec![0; 256],
        }
    }

    /// Fills `row` with the next one, or returns false at the end of the text.
    pub(super) fn read(&mut self, row: &mut Row) -> io::Result<bool> {
        while self.is_within_row {
            row.bytes.clear();
            row.ends.clear();
            self.parse_some(row)?;
        }
        row.bytes.clear();
        row.ends.clear();
        row.blank_lines_above = self.pass_blank_lines()?;
        if self.input.fill_buf()?.is_empty() {
            return Ok(false);
        }
        self.is_within_row = true;
        while self.is_within_row && row.size() < MAX_ROW_BYTES {
            self.parse_some(row)?;
        }
        row.is_cut = self.is_within_row;
        if row.is_cut {
            // A cut within a letter would look like a wrong encoding.
            let start = row.ends.last().copied().unwrap_or(0);
            let is_within_letter = |byte: &u8| !byte.is_ascii() && *byte < 0xC0;
            let whole = row.bytes[start..]
                .iter()
                .rposition(|byte| !is_within_letter(byte));
            row.bytes.truncate(start + whole.unwrap_or(0));
            row.bytes.extend("…".as_bytes());
            row.ends.push(row.bytes.len());
        }
        if self.is_spaced && !row.bytes.is_empty() {
            row.ends.retain(|&end| end > 0);
            row.ends.dedup();
        }
        Ok(true)
    }

    /// Adds a buffer's worth to `row`.
    fn parse_some(&mut self, row: &mut Row) -> io::Result<()> {
        let input = self.input.fill_buf()?;
        let (result, read, written, ended) =
            self.parser
                .read_record(input, &mut self.bytes, &mut self.ends);
        row.bytes.extend(&self.bytes[..written]);
        row.ends.extend(&self.ends[..ended]);
        // `LineFeeds` ends the text with a line feed, so only an open quote runs into its end.
        row.has_open_quote = input.is_empty();
        if row.has_open_quote {
            row.bytes.pop();
            row.ends.pop();
            row.ends.push(row.bytes.len());
        }
        if matches!(result, ReadRecordResult::Record | ReadRecordResult::End) {
            self.is_within_row = false;
        }
        self.input.consume(read);
        Ok(())
    }

    /// Returns how many there were.
    fn pass_blank_lines(&mut self) -> io::Result<u64> {
        let mut count = 0;
        while self.input.fill_buf()?.first() == Some(&b'\n') {
            self.input.consume(1);
            count += 1;
        }
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The cells of each row, after the number of blank lines above it.
    fn rows_of(text: &str) -> Vec<(u64, Vec<String>)> {
        let mut rows = Rows::new(text.as_bytes(), b',');
        let mut row = Row::default();
        let mut read = Vec::new();
        while rows.read(&mut row).unwrap() {
            read.push((row.blank_lines_above, row.texts()));
        }
        read
    }

    #[test]
    fn rows_and_blank_lines_are_the_same_with_every_line_end() {
        let expected = [(0, vec!["a".to_owned()]), (2, vec!["1".to_owned()])];
        for end in ["\n", "\r\n", "\r", "\r\r\n"] {
            assert_eq!(
                rows_of(&"a\n\n\n1\n".replace('\n', end)),
                expected,
                "{end:?}"
            );
            assert_eq!(rows_of(&"a\n\n\n1".replace('\n', end)), expected, "{end:?}");
        }
    }

    #[test]
    fn a_quote_that_is_never_closed_is_noticed_and_takes_the_rest() {
        for text in ["\"a\nb", "\"a\nb\n"] {
            let mut row = Row::default();
            Rows::new(text.as_bytes(), b',').read(&mut row).unwrap();
            assert!(row.has_open_quote);
            assert_eq!(row.texts(), [&text[1..]]);
        }
    }
}
