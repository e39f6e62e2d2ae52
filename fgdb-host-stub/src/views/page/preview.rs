//! The first rows of a block, and a histogram, from a bounded part of its file.

use fgdb_store::integrity::auditor::Auditor;
use fgdb_store::model::block::{Block, FileRecord};

pub(crate) use fgdb_store::model::error::{ErrorKind, Result};
use serde_json::{Value, json};

use crate::observer::Observer;
use crate::views::choice;
use crate::views::page::histogram;
use crate::views::table::{self, Table, Window};

const WINDOW: Window = Window {
    offset: 0,
    rows: 5000,
    bytes: 64 << 10,
};
const SHOWN_ROWS: usize = 5;
const SHOWN_COLUMNS: usize = 6;
const SHOWN_CHARS: usize = 60;

/// `None` for a block without a table.
pub(super) fn of(
    auditor: &Auditor,
    block: &Block,
    files: &[FileRecord],
    observer: &dyn Observer,
) -> Result<Option<Value>> {
    let Some(file) = choice::table_file(files) else {
        return Ok(None);
    };
    let checked = auditor.require_intact_file(block, file);
    match checked.and_then(|()| table::read(block, file, WINDOW, observer)) {
        Ok(table) => Ok(Some(of_table(&table))),
        Err(error) if error.kind() == ErrorKind::Cancelled => Err(error),
        Err(_) => Ok(Some(json!({ "file": file.file, "damaged": true }))),
    }
}

fn of_table(table: &Table) -> Value {
    let mut rows = Vec::new();
    let mut width = table.columns.len();
    for row in table.rows.iter().take(SHOWN_ROWS) {
        rows.push(shown_cells(row));
        width = width.max(row.len());
    }
    let mut preview = json!({
        "file": table.file.file,
        "columns": shown_cells(&table.columns),
        "rows": rows,
        "width": width,
        "notes": table.notes,
        "read": table.rows.len(),
        "partial": table.count.is_none(),
    });
    match histogram::of(table) {
        Ok(histogram) => preview["histogram"] = json!(histogram),
        Err(reason) => preview["whyNoHistogram"] = reason.into(),
    }
    preview
}

fn shown_cells(row: &[String]) -> Vec<String> {
    row.iter()
        .take(SHOWN_COLUMNS)
        .map(|cell| clip(cell))
        .collect()
}

pub(super) fn clip(cell: &str) -> String {
    match cell.char_indices().nth(SHOWN_CHARS) {
        Some((end, _)) => format!("{}…", &cell[..end]),
        None => cell.into(),
    }
}
