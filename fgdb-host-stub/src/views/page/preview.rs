//! The first rows of a block, and a histogram, from a bounded part of its file.

use serde_json::{Value, json};

use crate::model::block::{Block, FileRecord};
use crate::model::error::{ErrorKind, Result};
use crate::model::observer::Observer;
use crate::store::Store;
use crate::store::integrity::Auditor;
use crate::views::choice;
use crate::views::table::{self, Table, Window};

const WINDOW: Window = Window {
    offset: 0,
    rows: 5000,
    bytes: 64 << 10,
};
const SHOWN_ROWS: usize = 5;
const SHOWN_COLUMNS: usize = 6;
const SHOWN_CHARS: usize = 60;
const BINS: usize = 20;

/// `None` for a block without a table, or a dropped one.
pub(super) fn of(
    store: &Store,
    block: &Block,
    files: &[FileRecord],
    observer: &dyn Observer,
) -> Result<Option<Value>> {
    let Some(file) = choice::table_file(files).filter(|_| !block.dropped) else {
        return Ok(None);
    };
    let checked = Auditor::new(store, observer).require_intact_file(block, file);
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
    json!({
        "file": table.file.file,
        "columns": shown_cells(&table.columns),
        "rows": rows,
        "width": width,
        "garbled": table.garbled,
        "read": table.rows.len(),
        "partial": table.count.is_none(),
        "histogram": (0..SHOWN_COLUMNS).find_map(|column| histogram(table, column)),
    })
}

fn shown_cells(row: &[String]) -> Vec<String> {
    row.iter()
        .take(SHOWN_COLUMNS)
        .map(|cell| clip(cell))
        .collect()
}

fn clip(cell: &str) -> String {
    match cell.char_indices().nth(SHOWN_CHARS) {
        Some((end, _)) => format!("{}…", &cell[..end]),
        None => cell.into(),
    }
}

/// A cell that holds a number. Its text is what is shown, since a float rounds a large integer.
struct Sample<'a> {
    value: f64,
    text: &'a str,
}

/// `None` unless the column is mostly numbers.
fn histogram(table: &Table, column: usize) -> Option<Value> {
    let name = table.columns.get(column);
    // A column without a name is the row index that pandas writes.
    if name.is_some_and(String::is_empty) {
        return None;
    }
    let mut samples = Vec::new();
    for cell in table.rows.iter().filter_map(|row| row.get(column)) {
        if let Some(value) = table::number(cell) {
            let text = cell.trim();
            samples.push(Sample { value, text });
        }
    }
    if samples.len() * 2 <= table.rows.len() {
        return None;
    }
    let by_value = |a: &&Sample, b: &&Sample| a.value.total_cmp(&b.value);
    let least = samples.iter().min_by(by_value)?;
    let greatest = samples.iter().max_by(by_value)?;
    Some(json!({
        "column": name.map(|name| clip(name)),
        "min": clip(least.text),
        "max": clip(greatest.text),
        "bins": count_in_bins(&samples, least.value, greatest.value),
    }))
}

fn count_in_bins(samples: &[Sample], min: f64, max: f64) -> Vec<usize> {
    // Whole numbers get bins of a whole width, or some bins would hold more of them than others.
    let are_whole = max - min < 1e15 && samples.iter().all(|sample| sample.value.fract() == 0.0);
    let width = if are_whole {
        ((max - min + 1.0) / BINS as f64).ceil()
    } else {
        max / BINS as f64 - min / BINS as f64
    };
    let bin_of = |value: f64| {
        // The difference of two halves cannot overflow.
        let bin = (value / 2.0 - min / 2.0) / (width / 2.0);
        (bin as usize).min(BINS - 1)
    };
    let mut bins = vec![0; bin_of(max) + 1];
    for sample in samples {
        bins[bin_of(sample.value)] += 1;
    }
    bins
}
