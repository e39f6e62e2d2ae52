//! An input's data.csv, one row at a time.

use std::fmt::Display;
use std::fs::File;
use std::io::Seek;

use csv::{ByteRecord, ReaderBuilder};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use crate::host::{LineFeeds, Notation, is_missing_value};
use crate::table::{DATA_FILE, Error, ROWS_A_REPORT};
use crate::{Call, Result};

pub(super) struct TableReader<'a> {
    call: &'a Call<'a>,
    /// Such as "x's data.csv".
    source: String,
    /// This shares its position with the file that is being read.
    file: File,
    reader: csv::Reader<LineFeeds<DecodeReaderBytes<File, Vec<u8>>>>,
    pub(super) header: Vec<String>,
    /// The row that was read last.
    pub(super) row: ByteRecord,
    /// The line of `row`.
    line: u64,
    rows_read: u64,
    has_ended: bool,
}

impl<'a> TableReader<'a> {
    /// Reads as far as the header.
    pub(super) fn open(call: &'a Call<'a>, input: usize) -> Result<Self> {
        let names = Notation::parse(call.notation).map_or(Vec::new(), |notation| notation.inputs);
        let (Some(name), Some(folder)) = (names.get(input), call.inputs().get(input)) else {
            return Err(format!("`{}` has no input {input}, counted from 0", call.notation).into());
        };
        let source = format!("{name}'s {DATA_FILE}");
        let file = File::open(folder.join(DATA_FILE))
            .map_err(|cause| format!("cannot read {source}: {cause}"))?;
        let decoded = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(file.try_clone()?);
        let mut table = Self {
            call,
            source,
            file,
            reader: ReaderBuilder::new()
                .has_headers(false)
                .flexible(true)
                .from_reader(LineFeeds::new(decoded)),
            header: Vec::new(),
            row: ByteRecord::new(),
            line: 0,
            rows_read: 0,
            has_ended: false,
        };
        if !table.read_line()? {
            return Err(format!("{} is empty", table.source).into());
        }
        let names = table.row.iter().map(String::from_utf8_lossy);
        table.header = names.map(|name| name.trim().into()).collect();
        Ok(table)
    }

    /// Fails if the header may be a row of values, which would then be dropped.
    pub(super) fn require_header(&self) -> Result {
        if self.header.iter().all(|cell| resembles_value(cell)) {
            let first = &self.header[0];
            return Err(self.error(format!(
                "`{first}` may be a value, and a header must come first"
            )));
        }
        Ok(())
    }

    /// The next row, as `convert` gives it. Nothing follows an error.
    pub(super) fn next_as<T>(
        &mut self,
        convert: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Option<Result<T>> {
        if self.has_ended {
            return None;
        }
        let item = match self.read_row() {
            Ok(true) => Some(convert(self)),
            Ok(false) => None,
            Err(error) => Some(Err(error)),
        };
        self.has_ended = !matches!(item, Some(Ok(_)));
        item
    }

    pub(super) fn error(&self, problem: impl Display) -> Error {
        format!("{}, line {}: {problem}", self.source, self.line).into()
    }

    fn read_row(&mut self) -> Result<bool> {
        let next_line = self.line + 1;
        let has_row = self.read_line()?;
        if !has_row || self.rows_read.is_multiple_of(ROWS_A_REPORT) {
            let (done, total) = (self.file.stream_position()?, self.file.metadata()?.len());
            self.call.progress(done, total)?;
        }
        if !has_row {
            return Ok(false);
        }
        self.rows_read += 1;

        let (cells, width) = (self.row.len(), self.header.len());
        if width == 1 && self.line > next_line {
            self.line = next_line;
            return Err(self.error("it is blank, and may stand for a missing value"));
        }
        if cells != width {
            return Err(self.error(format!(
                "it has {cells} cell(s), and the header has {width}"
            )));
        }
        Ok(true)
    }

    /// Reads the next line that is not empty.
    fn read_line(&mut self) -> Result<bool> {
        let has_row = self.reader.read_byte_record(&mut self.row);
        let has_row = has_row.map_err(|cause| format!("cannot read {}: {cause}", self.source))?;
        // An open quote would take in the rows after it.
        if self.row.as_slice().contains(&b'\n') {
            self.line += 1;
            return Err(self.error("a quote is not closed on its line"));
        }
        // Every row ends in a line feed, so it ends just before the reader's line.
        self.line = self.reader.position().line() - 1;
        Ok(has_row)
    }
}

/// Whether taking this cell for a header could drop a value, such as `−5`, `12x` or `NA`.
fn resembles_value(cell: &str) -> bool {
    let first = cell.chars().find(|c| c.is_alphanumeric());
    first.is_none_or(char::is_numeric) || is_missing_value(cell) || cell.parse::<f64>().is_ok()
}
