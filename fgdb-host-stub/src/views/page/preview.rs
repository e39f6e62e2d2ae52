//! The first rows of a block, and a histogram, from a bounded part of its file.

use serde_json::{Value, json};

use crate::model::block::{Block, FileRecord};
use crate::model::observer::Observer;
use crate::views::table::{self, Table, Window};

const READ_ROWS: usize = 5000;
const READ_BYTES: u64 = 64 << 10;
const SHOWN_ROWS: usize = 5;
const SHOWN_COLUMNS: usize = 6;
const SHOWN_CHARS: usize = 60;
const BINS: usize = 20;

pub(super) fn of(block: &Block, files: &[FileRecord], observer: &dyn Observer) -> Option<Value> {
    let file = table::csv_file(files)?;
    let Ok(table) = table::read(
        block,
        file,
        Window {
            offset: 0,
            rows: READ_ROWS,
            bytes: READ_BYTES,
        },
        observer,
    ) else {
        return Some(json!({ "file": file.file, "unreadable": true }));
    };
    let shown = |row: &Vec<String>| {
        row.iter()
            .take(SHOWN_COLUMNS)
            .map(|cell| clip(cell))
            .collect::<Vec<_>>()
    };
    Some(json!({
        "file": file.file,
        "columns": shown(&table.columns),
        "rows": table.rows.iter().take(SHOWN_ROWS).map(shown).collect::<Vec<_>>(),
        "width": table.rows.iter().take(SHOWN_ROWS).chain([&table.columns]).map(Vec::len).max(),
        "garbled": table.garbled,
        "read": table.rows.len(),
        "partial": table.count.is_none(),
        "histogram": (0..SHOWN_COLUMNS).find_map(|column| histogram(&table, column)),
    }))
}

fn clip(cell: &str) -> String {
    cell.char_indices()
        .nth(SHOWN_CHARS)
        .map_or_else(|| cell.into(), |(end, _)| format!("{}…", &cell[..end]))
}

/// Of a column that is mostly numbers. A column without a name is the row index that pandas writes.
fn histogram(table: &Table, column: usize) -> Option<Value> {
    let name = table.columns.get(column);
    let cells = table.rows.iter().filter_map(|row| row.get(column));
    let values: Vec<_> = cells
        .filter_map(|cell| Some((table::number(cell)?, cell.trim())))
        .collect();
    if values.len() * 2 <= table.rows.len() || name.is_some_and(String::is_empty) {
        return None;
    }
    // The ends are shown as the file has them, since a float rounds a large integer.
    let &(min, min_text) = values.iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
    let &(max, max_text) = values.iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
    // Whole numbers get bins of a whole width, or some bins would hold more of them than others.
    let whole = max - min < 1e15 && values.iter().all(|(value, _)| value.fract() == 0.0);
    let width = if whole {
        ((max - min + 1.0) / BINS as f64).ceil()
    } else {
        max / BINS as f64 - min / BINS as f64
    };
    let bin = |value: f64| (((value / 2.0 - min / 2.0) / (width / 2.0)) as usize).min(BINS - 1);
    let mut bins = vec![0; bin(max) + 1];
    values.iter().for_each(|&(value, _)| bins[bin(value)] += 1);
    Some(
        json!({ "column": name.map(|name| clip(name)), "min": clip(min_text), "max": clip(max_text), "bins": bins }),
    )
}
