//! Reading a data block's CSV file as rows of text.

use std::fs::File;
use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Serialize;

use crate::model::block::{Block, DATA_FILE, FileRecord, content_files};
use crate::model::error::{Doing, Error, Result};
use crate::model::observer::{Observer, keep_going};

/// A longer row is cut, and ends the table, so that a file without line breaks is never held whole.
const MAX_ROW_BYTES: u64 = 1 << 20;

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

/// data.csv, else the block's first CSV file.
pub(crate) fn csv_file(files: &[FileRecord]) -> Option<&FileRecord> {
    let any = || content_files(files).find(|file| file.file.to_lowercase().ends_with(".csv"));
    files
        .iter()
        .find(|file| file.file == DATA_FILE)
        .or_else(any)
}

pub(crate) fn read(
    block: &Block,
    file: &FileRecord,
    window: Window,
    observer: &dyn Observer,
) -> Result<Table> {
    let path = block.path.join(&file.file);
    // A link in a stored folder is damage, and could lead anywhere.
    let real = path.canonicalize().doing("read", &path)?;
    let store = block.path.parent().unwrap_or(&block.path);
    if real
        != store
            .canonicalize()
            .doing("read", store)?
            .join(&block.code)
            .join(&file.file)
        || !real.is_file()
    {
        return Err(Error::new(format!(
            "{} of {block} is no longer a plain file",
            file.file
        ))
        .with_hint("`fgdb verify` lists all damage"));
    }
    let text = DecodeReaderBytesBuilder::new()
        .strip_bom(true)
        .build(File::open(&real).doing("read", &path)?);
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
    let (mut row, mut index, mut kept) = (csv::ByteRecord::new(), 0, 0);
    loop {
        reader.get_mut().set_limit(MAX_ROW_BYTES);
        if !reader.read_byte_record(&mut row).doing("read", &path)? {
            table.count = Some(index);
            return Ok(table);
        }
        let is_number = |cell| str::from_utf8(cell).ok().and_then(number).is_some();
        if reader.position().record() == 1 && !row.iter().all(is_number) {
            table.columns = decode(&row, &mut table.garbled);
        } else if index < window.offset {
            index += 1;
            if index % 65_536 == 0 {
                keep_going(observer)?;
            }
        } else if table.rows.len() < window.rows && kept < window.bytes {
            kept += (row.as_slice().len() + row.len()) as u64;
            table.rows.push(decode(&row, &mut table.garbled));
            index += 1;
        } else {
            return Ok(table);
        }
        if reader.get_ref().limit() == 0 {
            return Ok(table);
        }
    }
}

fn decode(row: &csv::ByteRecord, garbled: &mut bool) -> Vec<String> {
    *garbled |= row.iter().any(|cell| str::from_utf8(cell).is_err());
    row.iter()
        .map(|cell| String::from_utf8_lossy(cell).into_owned())
        .collect()
}

pub(crate) fn number(cell: &str) -> Option<f64> {
    cell.trim()
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
}
