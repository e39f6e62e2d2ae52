//! The files of f0 that are not one column of integers: they have real numbers, or several columns.

use std::io::{BufWriter, Write};
use std::path::Path;

use crate::cell::whole_number;
use crate::destination::folder::write_header;
use crate::error::Error;
use crate::read::rows::Rows;
use crate::settings::names::column_problem;

/// How f0 writes a number.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Integer,
    /// With a point, or an exponent as in `1e-07`.
    Real,
}

/// Whether the file starts as such a table. A single column of `135.0` and the like is left to the
/// reader of integers. So is a pipe, which could not be read again.
pub(super) fn is_table(path: &Path) -> bool {
    let is_pipe = !path.is_file() && !path.is_dir();
    !is_pipe && starts_as_table(path).unwrap_or(false)
}

fn starts_as_table(path: &Path) -> Result<bool, Error> {
    let mut rows = Rows::open(path)?;
    if !rows.advance()? || rows.cells().any(|name| column_problem(name).is_some()) {
        return Ok(false);
    }
    let width = rows.cells().count();
    while rows.advance()? && rows.cells().count() == width {
        if width > 1 {
            return Ok(rows.cells().all(|cell| form_of(cell).is_some()));
        }
        if rows.cells().any(|cell| form_of(cell) != Some(Form::Real)) {
            break;
        }
        if rows.cells().any(|cell| whole_number(cell).is_err()) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Prints each cell as it is. All the cells of a column must have the form of its first.
pub(super) fn display(mut rows: Rows, out: &mut dyn Write) -> Result<(), Error> {
    let mut out = BufWriter::new(out);
    rows.advance()?;
    let names: Vec<String> = rows.cells().map(String::from).collect();
    write_header(&names, &mut out).map_err(Error::Display)?;
    let mut first_forms = vec![None; names.len()];
    let mut line = String::new();
    while rows.next_row_of(names.len())? {
        let (cells, width) = (rows.cells().count(), names.len());
        if cells != width {
            return Err(rows.problem(format!(
                "it has {cells} cell(s), and the header has {width}"
            )));
        }
        line.clear();
        for (cell, first_form) in rows.cells().zip(&mut first_forms) {
            if cell.is_empty() {
                return Err(rows.problem("the value is missing"));
            }
            let Some(form) = form_of(cell) else {
                return Err(rows.problem(format!("`{cell:.60}` is not a number as f0 writes it")));
            };
            if *first_form.get_or_insert(form) != form {
                let problem = format!(
                    "`{cell:.60}` and the first value of its column are not both integers, nor both real"
                );
                return Err(rows.problem(problem));
            }
            line.push_str(cell);
            line.push(',');
        }
        writeln!(out, "{}", line.trim_end_matches(',')).map_err(Error::Display)?;
    }
    out.flush().map_err(Error::Display)
}

fn form_of(cell: &str) -> Option<Form> {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let mut number = cell.strip_prefix('-').unwrap_or(cell);
    let mut form = Form::Integer;
    if let Some((digits, exponent)) = number.split_once('e') {
        exponent
            .strip_prefix(['+', '-'])
            .filter(|rest| is_digits(rest))?;
        number = digits;
        form = Form::Real;
    }
    match number.split_once('.') {
        Some((whole, fraction)) => (is_digits(whole) && is_digits(fraction)).then_some(Form::Real),
        None => is_digits(number).then_some(form),
    }
}
