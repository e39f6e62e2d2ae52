//! Reading a data block's CSV file as rows of text.

use std::fs::File;
use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Serialize;

use crate::model::block::{Block, FileRecord};
use crate::model::error::{Error, Result, WithPath};
use crate::model::observer::{Observer, stop_if_cancelled};

/// A longer row is cut, and ends the table, so that a file without line breaks is never held whole.
const MAX_ROW_BYTES: u64 = 1 << 20;
/// While rows are skipped, the observer is asked once in so many.
const ROWS_BETWEEN_QUESTIONS: u64 = 65_536;

/// Some rows of a CSV file.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Table {
    /// The file.
    #[serde(flatten)]
    pub file: FileRecord,
    /// Its first row; empty if that is all numbers, and so no header.
    pub columns: Vec<String>,
    /// The rows that were asked for.
    pub rows: Vec<Vec<String>>,
    /// How many rows the file has below its header, if the reading reached its end.
    pub count: Option<u64>,
    /// Some of these cells were not UTF-8, and have U+FFFD in place of those bytes.
    pub garbled: bool,
}

/// The part of a file to read.
pub(crate) struct Window {
    pub(crate) offset: u64,
    pub(crate) rows: usize,
    /// Once the rows that were kept come to this many bytes, no more are read.
    pub(crate) bytes: u64,
}

pub(crate) fn read(
    block: &Block,
    file: &FileRecord,
    window: Window,
    observer: &dyn Observer,
) -> Result<Table> {
    let path = block.path.join(&file.file);
    let text = DecodeReaderBytesBuilder::new()
        .strip_bom(true)
        .build(open_plain_file(block, file)?);
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .from_reader(text.take(0));
    let mut table = Table {
        file: file.clone(),
        columns: Vec::new(),
        rows: Vec::new(),
        count: None,
        garbled: false,
    };
    let mut row = csv::ByteRecord::new();
    let mut rows_passed = 0;
    let mut bytes_kept = 0;
    loop {
        reader.get_mut().set_limit(MAX_ROW_BYTES);
        if !reader.read_byte_record(&mut row).with_path("read", &path)? {
            table.count = Some(rows_passed);
            return Ok(table);
        }
        let is_first = reader.position().record() == 1;
        if is_first && !is_all_numbers(&row) {
            table.columns = table.decode(&row);
        } else if rows_passed < window.offset {
            rows_passed += 1;
            if rows_passed % ROWS_BETWEEN_QUESTIONS == 0 {
                stop_if_cancelled(observer)?;
            }
        } else if table.rows.len() < window.rows && bytes_kept < window.bytes {
            rows_passed += 1;
            bytes_kept += (row.as_slice().len() + row.len()) as u64;
            let cells = table.decode(&row);
            table.rows.push(cells);
        } else {
            return Ok(table);
        }
        let was_cut = reader.get_ref().limit() == 0;
        if was_cut {
            return Ok(table);
        }
    }
}

impl Table {
    /// The cells as text. It notes whether any was garbled.
    fn decode(&mut self, row: &csv::ByteRecord) -> Vec<String> {
        let mut cells = Vec::new();
        for cell in row {
            self.garbled |= str::from_utf8(cell).is_err();
            cells.push(String::from_utf8_lossy(cell).into_owned());
        }
        cells
    }
}

/// A link in a stored folder is damage, and could lead anywhere.
fn open_plain_file(block: &Block, file: &FileRecord) -> Result<File> {
    let path = block.path.join(&file.file);
    let real = path.canonicalize().with_path("read", &path)?;
    let store = block.path.parent().unwrap_or(&block.path);
    let store = store.canonicalize().with_path("read", store)?;
    if real != store.join(&block.code).join(&file.file) || !real.is_file() {
        let message = format!("{} of {block} is no longer a plain file", file.file);
        return Err(Error::new(message).with_hint("`fgdb verify` lists all damage"));
    }
    File::open(&real).with_path("read", &path)
}

fn is_all_numbers(row: &csv::ByteRecord) -> bool {
    row.iter()
        .all(|cell| number(&String::from_utf8_lossy(cell)).is_some())
}

pub(crate) fn number(cell: &str) -> Option<f64> {
    let number: f64 = cell.trim().parse().ok()?;
    number.is_finite().then_some(number)
}
