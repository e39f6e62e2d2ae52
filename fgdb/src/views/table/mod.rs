//! Reading a data block's table as rows of text, for a run's summary, the page and MCP.

pub(crate) mod cell;
pub(crate) mod family;
mod layout;
mod lines;
mod open;
mod tall_header;

use fgdb_store::records::{Block, FileRecord};
use fgdb_store::{Result, WithPath, stop_if_cancelled};
use serde::Serialize;

use crate::observer::Observer;
use crate::views::table::layout::Layout;
use crate::views::table::lines::{MAX_ROW_BYTES, Row};
use crate::views::table::open::OpenTable;

/// While rows are skipped, the observer is asked once in so many bytes.
const BYTES_BETWEEN_QUESTIONS: usize = 1 << 20;

/// Some rows of a CSV or TSV file.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Table {
    /// The file.
    #[serde(flatten)]
    pub file: FileRecord,
    /// Its header; empty if it has none.
    pub columns: Vec<String>,
    /// The rows that were asked for.
    pub rows: Vec<Vec<String>>,
    /// How many rows the file has below its header, if the reading reached its end.
    pub count: Option<u64>,
    /// Some of these cells were not UTF-8, and have U+FFFD in place of those bytes.
    pub garbled: bool,
    /// A sentence for each thing that was guessed or left out.
    pub notes: Vec<String>,
    #[serde(skip)]
    pub(crate) doubts: Doubts,
}

/// What may have been misread, so that a plot could be wrong.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Doubts {
    /// The first row may belong to the header.
    pub(crate) about_first_row: bool,
    /// The file has semicolons between its cells, as where a point marks the thousands.
    pub(crate) about_points: bool,
}

/// The part of a file to read.
pub(crate) struct Window {
    pub(crate) offset: u64,
    pub(crate) rows: usize,
    /// Once the rows that were kept come to this many bytes, no more are read.
    pub(crate) bytes: usize,
}

pub(crate) fn read(
    block: &Block,
    file: &FileRecord,
    window: Window,
    observer: &dyn Observer,
) -> Result<Table> {
    read_rows(block, file, window, None, observer)
}

/// Hands each row of the file to `each`, and keeps none. The table that it returns has the notes.
pub(crate) fn read_each_row(
    block: &Block,
    file: &FileRecord,
    each: &mut dyn FnMut(&[String]),
    observer: &dyn Observer,
) -> Result<Table> {
    let whole = Window {
        offset: 0,
        rows: usize::MAX,
        bytes: usize::MAX,
    };
    read_rows(block, file, whole, Some(each), observer)
}

fn read_rows(
    block: &Block,
    file: &FileRecord,
    window: Window,
    each: Option<RowTaker>,
    observer: &dyn Observer,
) -> Result<Table> {
    let mut opened = OpenTable::new(block, file)?;
    let mut reading = Reading {
        table: Table {
            file: file.clone(),
            columns: Vec::new(),
            rows: Vec::new(),
            count: None,
            garbled: false,
            notes: opened.layout.notes.clone(),
            doubts: Doubts {
                about_first_row: opened.layout.is_first_row_in_doubt,
                about_points: opened.layout.separator == b';',
            },
        },
        window,
        each,
        rows_passed: 0,
        bytes_kept: 0,
    };
    reading.read(&mut opened, observer)?;
    Ok(reading.finish(&opened.layout))
}

impl Table {
    /// Whether each row has as many cells as the header, or else as the first row. An empty cell at
    /// the end may be there or not.
    fn is_regular(&self) -> bool {
        let mut rows = [&self.columns].into_iter().chain(&self.rows);
        let width = rows.find(|row| !row.is_empty()).map_or(0, Vec::len);
        let fits = |row: &Vec<String>| row.iter().skip(width).all(String::is_empty);
        self.rows.iter().all(fits)
    }
}

type RowTaker<'a> = &'a mut dyn FnMut(&[String]);

struct Reading<'a> {
    table: Table,
    window: Window,
    /// It gets the rows in place of the table.
    each: Option<RowTaker<'a>>,
    rows_passed: u64,
    bytes_kept: usize,
}

impl Reading<'_> {
    fn read(&mut self, opened: &mut OpenTable, observer: &dyn Observer) -> Result {
        let OpenTable {
            rows,
            layout,
            path,
            header,
        } = opened;
        if let Some(header) = header {
            self.table.columns = layout.aligned(self.decode(header));
        }
        let mut row = Row::default();
        let mut bytes_unasked = 0;
        while rows.read(&mut row).with_path("read", path)? {
            let is_below_start = layout.header.is_some() || self.rows_passed > 0;
            if is_below_start && !self.pass_blank_lines(row.blank_lines_above, layout) {
                return Ok(());
            }
            if !self.pass(|reading| reading.decode(&row), row.size()) {
                return Ok(());
            }
            bytes_unasked += row.size();
            if bytes_unasked >= BYTES_BETWEEN_QUESTIONS {
                bytes_unasked = 0;
                stop_if_cancelled(&observer)?;
            }
        }
        self.table.count = Some(self.rows_passed);
        Ok(())
    }

    /// Returns false once the window is full.
    fn pass_blank_lines(&mut self, count: u64, layout: &Layout) -> bool {
        for _ in 0..count {
            if !layout.has_one_column {
                self.note("Blank lines are skipped.".into());
                break;
            }
            self.note("A blank line is read as a missing value.".into());
            if !self.pass(|_| vec![String::new()], 1) {
                return false;
            }
        }
        true
    }

    /// Counts a row, and keeps its cells if it is in the window. Returns false if that is full.
    fn pass(&mut self, cells: impl FnOnce(&mut Self) -> Vec<String>, size: usize) -> bool {
        if self.rows_passed >= self.window.offset {
            if self.table.rows.len() >= self.window.rows || self.bytes_kept >= self.window.bytes {
                return false;
            }
            let cells = cells(self);
            match &mut self.each {
                Some(each) => each(&cells),
                None => self.table.rows.push(cells),
            }
            self.bytes_kept += size;
        }
        self.rows_passed += 1;
        true
    }

    /// The cells as text. It notes what is wrong with them.
    fn decode(&mut self, row: &Row) -> Vec<String> {
        self.table.garbled |= row.cells().any(|cell| str::from_utf8(cell).is_err());
        if row.is_cut {
            self.note(format!("A row is cut after {} MiB.", MAX_ROW_BYTES >> 20));
        }
        if row.has_open_quote {
            self.note("A quote is never closed, so the last cell has the rest of the file.".into());
        }
        row.texts()
    }

    fn note(&mut self, note: String) {
        if !self.table.notes.contains(&note) {
            self.table.notes.push(note);
        }
    }

    fn finish(mut self, layout: &Layout) -> Table {
        if !self.table.is_regular() {
            let mut note = String::from("Some rows have more cells than the first.");
            if layout.separator == b',' {
                note += " Are there decimal commas?";
            }
            self.note(note);
        }
        if self.table.garbled {
            let note = "The file is not UTF-8 (is it Shift_JIS?), so some letters read as U+FFFD. \
                        To mend that in Excel, use Save As with the file type `CSV UTF-8`.";
            self.note(note.into());
        }
        self.table
    }
}
