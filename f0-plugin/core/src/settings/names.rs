//! The names of the columns.

use fgdb_block::{ParameterError, Params};

use crate::cell::{resembles_value, trim_cell};
use crate::stream::words::RUN;

/// A row is rendered in one go.
const MAX_COLUMNS: usize = RUN;
const MAX_COLUMN_CHARS: usize = 255;
/// A spreadsheet runs a cell that starts with one of these.
const FORMULA_SIGNS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
/// A Japanese keyboard types the others.
const COMMAS: [char; 3] = [',', '，', '、'];

/// The names that `columns` or else `column` gives.
pub(crate) fn names(params: &Params) -> Result<Vec<String>, ParameterError> {
    let Some(list) = params.optional::<String>("columns")? else {
        return Ok(vec![checked("column", &params.get::<String>("column")?)?]);
    };
    let refusal = |problem: String| Err(ParameterError::new("columns", problem));
    if params.is_given("column") {
        return refusal("takes the place of `column`, so give only one of them".into());
    }
    let mut names = Vec::new();
    for name in list.split(COMMAS) {
        let name = checked("columns", name.trim())?;
        if names.contains(&name) {
            return refusal(format!("has {name:?} twice"));
        }
        if names.len() == MAX_COLUMNS {
            return refusal(format!("has more than {MAX_COLUMNS} names"));
        }
        names.push(name);
    }
    Ok(names)
}

fn checked(parameter: &str, name: &str) -> Result<String, ParameterError> {
    match column_problem(name) {
        None => Ok(name.into()),
        Some(reason) => Err(ParameterError::new(
            parameter,
            format!("cannot be {name:?}: {reason}"),
        )),
    }
}

pub(crate) fn column_problem(column: &str) -> Option<&'static str> {
    // Where the list separator is `;`, a spreadsheet starts a new cell after each one.
    if column.split([';', '\t']).any(is_formula) {
        Some("a spreadsheet would run it as a formula")
    } else if column.contains(char::is_control) {
        Some("it holds a control character")
    } else if column.is_empty() || trim_cell(column) != column {
        Some("it is empty, or starts or ends with a space, a quote or a separator")
    } else if resembles_value(column) {
        Some("it would be read back as a value; start it with a letter")
    } else if column.chars().count() > MAX_COLUMN_CHARS {
        Some("it is longer than 255 characters")
    } else {
        None
    }
}

fn is_formula(cell: &str) -> bool {
    let text = cell.trim_start().trim_start_matches([' ', '"']);
    text.starts_with(FORMULA_SIGNS)
}
