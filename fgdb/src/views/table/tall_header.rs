//! A header of several lines, as pandas writes one after `groupby(...).agg(...)` or `pivot_table`:
//!
//! ```text
//! ,mass,mass
//! ,mean,std
//! group,,
//! a,1.5,0.71
//! ```

use std::collections::{HashMap, HashSet};
use std::mem;

use crate::views::table::cell::Cell;
use crate::views::table::layout::SampleRow;

const MOST_LINES: usize = 4;

/// The rows after the first of `table` that belong to its header. A row that only may do so stays
/// data, and gets a note.
pub(super) fn lower_rows(table: &[SampleRow], notes: &mut Vec<String>) -> Vec<Vec<String>> {
    let [_, second, below @ ..] = table else {
        return Vec::new();
    };
    let height = height_by_pandas(table);
    if height > 1 {
        notes.push(format!(
            "The first {height} lines are read as one header, as pandas writes it."
        ));
    } else if has_text_above_numbers(second, below) {
        let text = format!("{:.40}", second.cells.join(","));
        notes.push(format!(
            "The line `{text}` is read as data, but it may be units or a part of the header."
        ));
    }
    let mut lower: Vec<_> = table[1..height]
        .iter()
        .map(|row| row.cells.clone())
        .collect();
    if let [levels @ .., _index_names] = &mut lower[..] {
        for row in levels {
            spread_level_name(row);
        }
    }
    lower
}

/// Whether the header's second line may be one of numbers, as in `mass,mass` above `10,20`. Then each
/// name is repeated, and nothing tells that line from data.
pub(super) fn may_go_on_in_numbers(table: &[SampleRow], notes: &mut Vec<String>) -> bool {
    let [first, _, _, ..] = table else {
        return false;
    };
    let mut counts = HashMap::new();
    for name in &first.cells {
        *counts.entry(name).or_insert(0) += 1;
    }
    let is_in_doubt = first.width() > 0 && counts.values().all(|&count| count > 1);
    if is_in_doubt {
        notes.push(
            "Line 2 is read as data, but it may be a part of the header, whose names repeat."
                .into(),
        );
    }
    is_in_doubt
}

/// In `dose,1,2`, the first cell does not name its column, but says what the others are.
fn spread_level_name(row: &mut [String]) {
    let level = mem::take(&mut row[0]);
    for cell in row
        .iter_mut()
        .filter(|cell| !level.is_empty() && !cell.is_empty())
    {
        *cell = format!("{level}={cell}");
    }
}

/// Gives each column one name, from all lines of the header.
pub(super) fn joined(mut names: Vec<String>, lower_rows: &[Vec<String>]) -> Vec<String> {
    for row in lower_rows {
        for (name, part) in names.iter_mut().zip(row) {
            *name = format!("{} {}", name.trim(), part.trim()).trim().into();
        }
    }
    names
}

/// 1 unless the top of the table has the marks of such a header. It has two rows or more.
fn height_by_pandas(table: &[SampleRow]) -> usize {
    let (first, second) = (&table[0], &table[1]);
    let mut seen = HashSet::new();
    let mut names = first.cells.iter().filter(|name| !name.is_empty());
    let repeats_a_name = names.any(|name| !seen.insert(name));
    let has_index = first.cells[0].is_empty();
    let has_empty_corner = has_index && second.cells[0].is_empty() && second.width() > 0;
    if !repeats_a_name && !has_empty_corner {
        return 1;
    }

    let top = &table[..table.len().min(MOST_LINES)];
    let index_count = first
        .cells
        .iter()
        .take_while(|name| name.is_empty())
        .count();
    let names_the_index =
        |row: &SampleRow| (1..=index_count).contains(&row.width()) && !row.has_number();
    if let Some(position) = top.iter().skip(2).position(names_the_index) {
        return position + 3;
    }
    if repeats_a_name && has_empty_corner {
        return top.iter().take_while(|row| row.cells[0].is_empty()).count();
    }
    if has_text_above_numbers(second, &table[2..]) {
        return 2;
    }
    1
}

/// Whether `row` has no number, and text in a column where the rows below have numbers and no text.
fn has_text_above_numbers(row: &SampleRow, below: &[SampleRow]) -> bool {
    let is_of_numbers = |column: usize| {
        let cells = || below.iter().filter_map(|row| row.value(column));
        cells().any(|cell| matches!(cell, Cell::Number(_)))
            && cells().all(|cell| cell != Cell::Text)
    };
    let mut cells = row.values().enumerate();
    !row.has_number() && cells.any(|(column, cell)| cell == Cell::Text && is_of_numbers(column))
}
