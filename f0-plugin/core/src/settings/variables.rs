//! The parameter `variables`: `age=integer(min=18, max=90), arm=choice(values=[drug, placebo])`.

use std::sync::Arc;

use fgdb_block::{Kind, ParameterError};

use crate::settings::headers::add_name;
use crate::settings::manifest::{DECLARED, Declared};
use crate::settings::variable::{Shared, Variable};
use crate::syntax::{Cursor, in_ascii};

/// These end a word that has no quotes.
const PUNCTUATION: &str = "=,()[]";

struct Argument<'a> {
    place: Cursor<'a>,
    name: String,
    value: String,
}

/// The name and the variable of each column.
pub(super) fn read_variables(
    text: &str,
    shared: Shared,
) -> Result<(Vec<String>, Vec<Arc<Variable>>), ParameterError> {
    let mut cursor = Cursor::new("variables", text);
    let mut names = Vec::new();
    let mut variables = Vec::new();
    loop {
        let place = cursor;
        let name = cursor.item("=,")?;
        if name.contains(['(', '（']) && cursor.text_since(place).trim() == name {
            return Err(place.mistake("expected a name and `=`; a name with brackets needs quotes"));
        }
        add_name(&mut names, name).map_err(|problem| place.mistake(format!("a name {problem}")))?;
        cursor.expect('=')?;
        variables.push(read_call(&mut cursor, shared)?);
        if !cursor.eat(',') || cursor.peek().is_none() {
            cursor.expect_end()?;
            return Ok((names, variables));
        }
    }
}

/// Reads `normal(sd=2)`.
fn read_call(cursor: &mut Cursor, shared: Shared) -> Result<Arc<Variable>, ParameterError> {
    let place = *cursor;
    let Some(declared) = Declared::named(&in_ascii(&cursor.item(PUNCTUATION)?)) else {
        let known = Vec::from_iter(DECLARED.iter().map(|one| one.definition.name));
        return Err(place.mistake(format!("expected one of {}", known.join(", "))));
    };
    cursor.expect('(')?;
    let mut arguments = Vec::new();
    while !cursor.eat(')') {
        arguments.push(read_argument(cursor, declared)?);
        if !cursor.eat(',') && cursor.peek() != Some(')') {
            return Err(cursor.mistake("expected `,` or `)`"));
        }
    }
    let given = arguments
        .iter()
        .map(|one| (one.name.as_str(), one.value.as_str()));
    Variable::read(declared, given, shared).map_err(|error| {
        let blamed = arguments.iter().rfind(|one| one.name == error.name());
        blamed.map_or(place, |one| one.place).mistake(error)
    })
}

/// Reads `sd=2` or `values=[a, b]`.
fn read_argument<'a>(
    cursor: &mut Cursor<'a>,
    declared: &Declared,
) -> Result<Argument<'a>, ParameterError> {
    let place = *cursor;
    let name = in_ascii(&cursor.item(PUNCTUATION)?);
    let Some(parameter) = declared.parameter(&name) else {
        let own = Vec::from_iter(
            declared
                .own_parameters()
                .iter()
                .map(|one| one.name.as_str()),
        );
        let (distribution, own) = (declared.definition.name, own.join("=, "));
        return Err(place.mistake(format!("expected a parameter of {distribution}: {own}=")));
    };
    cursor.expect('=')?;
    let start = *cursor;
    let mut value = if cursor.eat('[') {
        cursor.bracketed_items()?;
        cursor.text_since(start).into()
    } else {
        cursor.item(PUNCTUATION)?
    };
    // Only free text stays as it was typed. Python writes `False` with a capital.
    if parameter.kind != Kind::String || !parameter.choices.is_empty() {
        value = in_ascii(&value).to_ascii_lowercase();
    }
    Ok(Argument { place, name, value })
}
