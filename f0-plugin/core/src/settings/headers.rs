//! The names of the columns.

use fgdb_block::{ParameterError, Params};

use crate::cell::header_problem;

const MAX_COLUMNS: usize = 256;
/// A Japanese keyboard types the others.
const COMMAS: [char; 3] = [',', '，', '、'];

/// The names that `columns` or else `column` gives.
pub(super) fn read_names(params: &Params) -> Result<Vec<String>, ParameterError> {
    let (parameter, given) = match params.optional::<String>("columns")? {
        None => ("column", vec![params.get("column")?]),
        Some(_) if params.is_given("column") => return Err(replaces("columns", "column")),
        Some(list) => ("columns", split_names(&list)?),
    };
    let mut names = Vec::new();
    for name in given {
        add_name(&mut names, name).map_err(|problem| ParameterError::new(parameter, problem))?;
    }
    Ok(names)
}

/// Quotes mean nothing in this list, so one that would hold a comma is a mistake.
fn split_names(list: &str) -> Result<Vec<String>, ParameterError> {
    let names = Vec::from_iter(list.split(COMMAS).map(|name| name.trim().to_owned()));
    if names
        .iter()
        .any(|name| name.starts_with('"') && name.matches('"').count() % 2 == 1)
    {
        let problem = "cannot have a name with a comma; `column` and `variables` can";
        return Err(ParameterError::new("columns", problem));
    }
    Ok(names)
}

/// The error reads on from the name of a parameter.
pub(super) fn add_name(names: &mut Vec<String>, name: String) -> Result<(), String> {
    if let Some(reason) = header_problem(&name) {
        return Err(format!("cannot be {name:?}: {reason}"));
    }
    if names.contains(&name) {
        return Err(format!("cannot be {name:?} twice"));
    }
    if names.len() == MAX_COLUMNS {
        return Err(format!("cannot be for more than {MAX_COLUMNS} columns"));
    }
    names.push(name);
    Ok(())
}

pub(super) fn replaces(parameter: &str, other: &str) -> ParameterError {
    let problem = format!("takes the place of `{other}`, so give only one of them");
    ParameterError::new(parameter, problem)
}
