//! What the page holds of a block's table. A histogram counts every row, or else is left out.

use std::collections::{BTreeMap, HashSet};

use fgdb_store::records::{Block, FileRecord};
use fgdb_store::{Auditor, ErrorKind, Result, listed};
use serde::Serialize;

use crate::observer::Observer;
use crate::views::choice;
use crate::views::page::columns::{MOST_COLUMNS, Survey};
use crate::views::page::histogram::Histogram;
use crate::views::table::{self, Table, Window};

const SHOWN_ROWS: usize = 10;
const SHOWN_COLUMNS: usize = 6;
const SHOWN_CHARS: usize = 60;
const MOST_HISTOGRAMS: usize = 12;
/// A table within these limits is read once, into memory. The page can hold all of such a member.
const SMALL_ROWS: usize = 5000;
const SMALL_BYTES: usize = 256 << 10;
/// A member of this many rows is whole on any page.
const FEW_ROWS: usize = 20;
/// The page should stay small enough to be mailed, and quick to make.
const MEGABYTES_OF_MEMBERS: u64 = 10;
const MEGABYTES_READ_A_TABLE: u64 = 50;
const MEGABYTES_READ_A_PAGE: u64 = 250;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Preview {
    file: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    damaged: bool,
    columns: Vec<String>,
    /// The first rows. A family's plots are made from these, so a member has all if it can.
    rows: Vec<Vec<String>>,
    width: usize,
    /// How many rows the file has, if all were read.
    count: Option<usize>,
    notes: Vec<String>,
    histograms: Vec<Histogram>,
    #[serde(skip_serializing_if = "Option::is_none")]
    first_histogram: Option<usize>,
    /// By their places, the columns whose numbers have two meanings. Each has the end of a sentence.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    column_doubts: BTreeMap<usize, &'static str>,
    /// The same for all columns.
    #[serde(skip_serializing_if = "Option::is_none")]
    doubt: Option<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    why_no_histogram: Vec<String>,
}

/// Makes the previews of one page. The blocks that come first get its room.
pub(super) struct Previewer<'a> {
    observer: &'a dyn Observer,
    /// A merged table starts with such columns, whose histograms say nothing.
    index_names: HashSet<String>,
    bytes_of_members: u64,
    bytes_read: u64,
}

impl<'a> Previewer<'a> {
    pub(super) fn new(index_names: HashSet<String>, observer: &'a dyn Observer) -> Self {
        Self {
            observer,
            index_names,
            bytes_of_members: 0,
            bytes_read: 0,
        }
    }

    /// `None` for a block without a table.
    pub(super) fn preview(
        &mut self,
        auditor: &Auditor,
        block: &Block,
        files: &[FileRecord],
        is_member: bool,
    ) -> Result<Option<Preview>> {
        let Some(file) = choice::table_file(files) else {
            return Ok(None);
        };
        let checked = auditor.require_intact_file(block, file);
        match checked.and_then(|()| self.read(block, file, is_member)) {
            Err(error) if error.kind() == ErrorKind::Cancelled => Err(error),
            read => Ok(Some(read.unwrap_or_else(|_| Preview {
                file: file.file.clone(),
                damaged: true,
                ..Preview::default()
            }))),
        }
    }

    fn read(&mut self, block: &Block, file: &FileRecord, is_member: bool) -> Result<Preview> {
        let window = Window {
            offset: 0,
            rows: SMALL_ROWS,
            bytes: SMALL_BYTES,
        };
        let start = table::read(block, file, window, self.observer)?;
        let is_whole = is_member && self.has_room_for(&start);
        let mut preview = Preview::of_rows(
            &start,
            if is_whole { SMALL_ROWS } else { SHOWN_ROWS },
            if is_member {
                MOST_COLUMNS
            } else {
                SHOWN_COLUMNS
            },
        );
        match self.why_not_read(&start) {
            Some(reason) => preview.leave_out_histograms(&reason),
            None => self.add_histograms(&mut preview, block, &start)?,
        }
        Ok(preview)
    }

    /// Takes the room for all rows of a member, if there is some.
    fn has_room_for(&mut self, table: &Table) -> bool {
        if table.count.is_none() || table.rows.len() <= FEW_ROWS {
            return table.count.is_some();
        }
        // In JSON each cell has quotes, and each row has brackets.
        let marks: usize = table.rows.iter().map(|row| 2 * row.len() + 2).sum();
        let with_this = self.bytes_of_members + table.file.size + marks as u64;
        let has_room = with_this <= MEGABYTES_OF_MEMBERS * 1_000_000;
        if has_room {
            self.bytes_of_members = with_this;
        }
        has_room
    }

    /// Takes the time for reading a large table to its end, or says why there is none.
    fn why_not_read(&mut self, start: &Table) -> Option<String> {
        let size = start.file.size;
        if start.count.is_some() {
            return None;
        }
        if size > MEGABYTES_READ_A_TABLE * 1_000_000 {
            return Some(format!(
                "the file is larger than {MEGABYTES_READ_A_TABLE} MB"
            ));
        }
        if self.bytes_read + size > MEGABYTES_READ_A_PAGE * 1_000_000 {
            return Some(format!(
                "a page reads {MEGABYTES_READ_A_PAGE} MB, and newer tables have used that"
            ));
        }
        self.bytes_read += size;
        None
    }

    /// Goes through all rows twice: to find each column's ends, and to count.
    fn add_histograms(&self, preview: &mut Preview, block: &Block, start: &Table) -> Result {
        let for_each_row = |each: &mut dyn FnMut(&[String])| -> Result<Vec<String>> {
            if start.count.is_none() {
                return Ok(table::read_each_row(block, &start.file, each, self.observer)?.notes);
            }
            start.rows.iter().for_each(|row| each(row));
            Ok(Vec::new())
        };
        let mut survey = Survey::new(&start.columns);
        for note in for_each_row(&mut |row| survey.add(row))? {
            if !preview.notes.contains(&note) {
                preview.notes.push(note);
            }
        }
        preview.count = Some(survey.row_count);
        let mut histograms = preview.choose_histograms(&survey, start);
        if !histograms.is_empty() {
            for_each_row(&mut |row| {
                for (place, histogram) in &mut histograms {
                    histogram.count(row.get(*place).map_or("", String::as_str));
                }
            })?;
        }
        preview.histograms = histograms
            .into_iter()
            .map(|(_, histogram)| histogram)
            .collect();
        let is_of_result = |histogram: &Histogram| !self.index_names.contains(&histogram.column);
        let first = preview.histograms.iter().position(is_of_result);
        preview.first_histogram = first.filter(|&place| place > 0);
        Ok(())
    }
}

impl Preview {
    fn of_rows(table: &Table, row_count: usize, column_count: usize) -> Self {
        let shown = |row: &Vec<String>| {
            row.iter()
                .take(column_count)
                .map(|cell| clip(cell))
                .collect()
        };
        let rows = &table.rows[..table.rows.len().min(row_count)];
        Self {
            file: table.file.file.clone(),
            columns: shown(&table.columns),
            rows: rows.iter().map(shown).collect(),
            width: rows
                .iter()
                .map(Vec::len)
                .fold(table.columns.len(), usize::max),
            notes: table.notes.clone(),
            ..Self::default()
        }
    }

    /// An empty histogram for each column that gets one, with its place. It notes why others get none.
    fn choose_histograms(&mut self, survey: &Survey, table: &Table) -> Vec<(usize, Histogram)> {
        self.doubt = survey.doubt(table.doubts);
        if let Some(reason) = self.doubt {
            self.leave_out_histograms(reason);
            return Vec::new();
        }
        let mut histograms = Vec::new();
        let mut names_in_doubt: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (place, column) in survey.columns.iter().enumerate() {
            let name = table.columns.get(place);
            // pandas writes its row index first, and gives it no name.
            if place == 0 && survey.columns.len() > 1 && name.is_some_and(String::is_empty) {
                continue;
            }
            let name = name.filter(|name| !name.is_empty());
            let name = name.map_or_else(|| format!("column {}", place + 1), |name| clip(name));
            if let Some(reason) = column.doubt(table.doubts) {
                self.column_doubts.insert(place, reason);
                names_in_doubt.entry(reason).or_default().push(name);
            } else if let Some(histogram) = Histogram::of(name, column, survey.row_count) {
                histograms.push((place, histogram));
            }
        }
        if histograms.is_empty() && names_in_doubt.is_empty() {
            self.leave_out_histograms("no column is mostly finite numbers");
        }
        for (reason, names) in names_in_doubt {
            let sentence = format!(
                "There is no histogram of {}, since {reason}.",
                listed(names)
            );
            self.why_no_histogram.push(sentence);
        }
        // One row is seen whole in the table.
        histograms.truncate(if survey.row_count > 1 {
            MOST_HISTOGRAMS
        } else {
            0
        });
        histograms
    }

    fn leave_out_histograms(&mut self, reason: &str) {
        self.why_no_histogram
            .push(format!("There is no histogram, since {reason}."));
    }
}

fn clip(cell: &str) -> String {
    match cell.char_indices().nth(SHOWN_CHARS) {
        Some((end, _)) => format!("{}…", &cell[..end]),
        None => cell.into(),
    }
}
