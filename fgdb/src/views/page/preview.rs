//! The first rows of a block, and its histograms, from a bounded part of its file.

use std::collections::HashSet;

use fgdb_store::records::{Block, FileRecord};
use fgdb_store::{Auditor, ErrorKind, Result};
use serde_json::{Value, json};

use crate::observer::Observer;
use crate::views::choice;
use crate::views::page::histogram::{self, Histogram, Histograms};
use crate::views::table::{self, Table, Window};

const WINDOW: Window = Window {
    offset: 0,
    rows: 5000,
    bytes: 64 << 10,
};
const SHOWN_ROWS: usize = 5;
const SHOWN_COLUMNS: usize = 6;
/// A family's table and plots are made from its members' previews, so these hold more. A member
/// with more rows than this shows as few as any block.
const MEMBER_ROWS: usize = 20;
const MEMBER_COLUMNS: usize = 40;
const SHOWN_CHARS: usize = 60;

/// What a block's preview depends on, besides its table.
pub(super) struct Setting<'a> {
    pub(super) is_member: bool,
    /// A merged table starts with such columns, whose histograms say nothing.
    pub(super) index_names: &'a HashSet<String>,
}

/// `None` for a block without a table.
pub(super) fn of(
    auditor: &Auditor,
    block: &Block,
    files: &[FileRecord],
    setting: &Setting,
    observer: &dyn Observer,
) -> Result<Option<Value>> {
    let Some(file) = choice::table_file(files) else {
        return Ok(None);
    };
    let checked = auditor.require_intact_file(block, file);
    match checked.and_then(|()| table::read(block, file, WINDOW, observer)) {
        Ok(table) => Ok(Some(of_table(&table, setting))),
        Err(error) if error.kind() == ErrorKind::Cancelled => Err(error),
        Err(_) => Ok(Some(json!({ "file": file.file, "damaged": true }))),
    }
}

fn of_table(table: &Table, setting: &Setting) -> Value {
    let (row_count, column_count) = match (setting.is_member, table.rows.len()) {
        (true, ..=MEMBER_ROWS) => (MEMBER_ROWS, MEMBER_COLUMNS),
        (true, _) => (SHOWN_ROWS, MEMBER_COLUMNS),
        (false, _) => (SHOWN_ROWS, SHOWN_COLUMNS),
    };
    let shown_cells = |row: &[String]| -> Vec<String> {
        row.iter()
            .take(column_count)
            .map(|cell| clip(cell))
            .collect()
    };
    let mut rows = Vec::new();
    let mut width = table.columns.len();
    for row in table.rows.iter().take(row_count) {
        rows.push(shown_cells(row));
        width = width.max(row.len());
    }
    let Histograms { drawn, why_not } = histogram::of(table);
    let is_of_result = |histogram: &Histogram| !setting.index_names.contains(&histogram.column);
    let mut preview = json!({
        "file": table.file.file,
        "columns": shown_cells(&table.columns),
        "rows": rows,
        "width": width,
        "notes": table.notes,
        "read": table.rows.len(),
        "partial": table.count.is_none(),
        "histograms": drawn,
    });
    if let Some(position @ 1..) = drawn.iter().position(is_of_result) {
        preview["firstHistogram"] = position.into();
    }
    if let Some(why_not) = why_not {
        preview["whyNoHistogram"] = why_not.into();
    }
    preview
}

pub(super) fn clip(cell: &str) -> String {
    match cell.char_indices().nth(SHOWN_CHARS) {
        Some((end, _)) => format!("{}…", &cell[..end]),
        None => cell.into(),
    }
}
