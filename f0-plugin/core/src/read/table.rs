//! The CSV files of f0 that are not one column of integers. Their cells are printed as they are.

use std::io::{BufWriter, Write};

use crate::cell::{
    header_line, header_problem, is_number, is_plain_number, quoted, text_problem, whole_number,
};
use crate::error::Error;
use crate::read::plain;
use crate::read::rows::Rows;

/// What the start of a file shows it to be.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Start {
    /// Or else title lines with commas, above a column of integers.
    SeveralColumns,
    /// One column that has a label or a fraction.
    OtherValues,
    /// One column of whole numbers that f0 may have written, so a later value may be any other.
    WholeNumbersSoFar,
    NotOfF0,
}

/// What a column has held so far. f0 quotes any text in a column that can have numbers.
#[derive(Clone, Copy, Default)]
struct Seen {
    number: bool,
    unquoted_text: bool,
}

pub(super) fn start_of(mut rows: Rows) -> Start {
    let has_header = matches!(rows.advance(), Ok(true));
    if !has_header || rows.cells().any(|name| header_problem(name).is_some()) {
        return Start::NotOfF0;
    }
    if rows.width() > 1 {
        return Start::SeveralColumns;
    }
    let mut column = [Seen::default()];
    let mut start = Start::WholeNumbersSoFar;
    while let Ok(true) = rows.advance() {
        if check_row(&rows, &mut column).is_err() {
            // Text above a number may be title lines. Any other table goes on to its own error.
            let is_table = start == Start::OtherValues && !column[0].unquoted_text;
            return if is_table { start } else { Start::NotOfF0 };
        }
        let is_other = |(cell, is_quoted)| {
            whole_number(cell).is_err() || (is_quoted && !is_plain_number(cell))
        };
        if rows.cells_with_quoting().any(is_other) {
            start = Start::OtherValues;
        }
        if column[0].number {
            rows.take_plain_lines(|text| plain::scan(text, None));
        }
    }
    start
}

pub(super) fn display(mut rows: Rows, out: &mut dyn Write) -> Result<(), Error> {
    let mut out = BufWriter::new(out);
    rows.advance()?;
    let names = Vec::from_iter(rows.cells());
    let mut columns = vec![Seen::default(); names.len()];
    let mut line = header_line(&names);
    loop {
        out.write_all(line.as_bytes()).map_err(Error::Display)?;
        if !rows.next_row_of(columns.len())? {
            return out.flush().map_err(Error::Display);
        }
        check_row(&rows, &mut columns)?;
        write_row(&rows, &mut line);
    }
}

/// The line of a row that f0 could have written below numbers in a single column.
pub(super) fn line_below_numbers(rows: &Rows) -> Option<String> {
    let seen = Seen {
        number: true,
        unquoted_text: false,
    };
    check_row(rows, &mut [seen]).ok()?;
    let mut line = String::new();
    write_row(rows, &mut line);
    Some(line)
}

fn write_row(rows: &Rows, line: &mut String) {
    line.clear();
    for (cell, is_quoted) in rows.cells_with_quoting() {
        if is_quoted {
            line.push_str(&quoted(cell));
        } else {
            line.push_str(cell);
        }
        line.push(',');
    }
    line.pop();
    line.push('\n');
}

/// Fails unless f0 could have written the row below those that `columns` have seen.
fn check_row(rows: &Rows, columns: &mut [Seen]) -> Result<(), Error> {
    let (cells, width) = (rows.width(), columns.len());
    if cells != width {
        return Err(rows.problem(format!(
            "it has {cells} cell(s), and the header has {width}"
        )));
    }
    for ((cell, is_quoted), seen) in rows.cells_with_quoting().zip(columns) {
        if cell.is_empty() {
            return Err(rows.problem("the value is missing"));
        }
        let is_plain = is_plain_number(cell);
        let is_number = is_plain || is_number(cell);
        let is_writable = if is_number {
            is_plain || is_quoted
        } else {
            text_problem(cell).is_none()
        };
        let is_unquoted_text = !is_number && !is_quoted;
        let problem = if !is_writable {
            "is not a value as f0 writes it"
        } else if is_unquoted_text && seen.number {
            "is not a number"
        } else if is_number && seen.unquoted_text {
            "is a number, and the cells above it are not"
        } else {
            seen.number |= is_number;
            seen.unquoted_text |= is_unquoted_text;
            continue;
        };
        return Err(rows.problem(format!("`{cell:.60}` {problem}")));
    }
    Ok(())
}
