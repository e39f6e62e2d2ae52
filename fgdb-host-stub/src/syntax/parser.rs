//! The grammar of one line: `out=function(inputs, name=value)`.

use std::collections::HashSet;

use crate::syntax::cursor::{Cursor, Mistake, Parsed, Word};

/// One line of an operation file.
#[derive(Clone, Debug)]
pub(crate) struct Operation {
    /// Its number in the file, from 1.
    pub(crate) line: usize,
    pub(crate) output: String,
    pub(crate) function: Word,
    pub(crate) inputs: Vec<Word>,
    pub(crate) params: Vec<Param>,
}

#[derive(Clone, Debug)]
pub(crate) struct Param {
    pub(crate) name: Word,
    pub(crate) value: String,
}

/// `None` for a line that is blank or a comment.
pub(super) fn parse_line(line: usize, text: &str) -> Parsed<Option<Operation>> {
    let mut cursor = Cursor::new(text);
    if cursor.peek().is_none() {
        return Ok(None);
    }
    let output = cursor.name("a name for the result")?.text;
    cursor.expect('=', "`=`")?;
    let function = cursor.name("a function")?;
    cursor.expect('(', "`(`")?;
    let mut operation = Operation {
        line,
        output,
        function,
        inputs: Vec::new(),
        params: Vec::new(),
    };
    parse_arguments(&mut cursor, &mut operation)?;
    if cursor.peek().is_some() {
        let text: String = cursor.rest.trim_end().chars().take(40).collect();
        let message = format!("unexpected text after the operation: {text:?}");
        let hint = "write one operation a line; a comment starts with `#`";
        return Err(Mistake::new(cursor.column, message).with_hint(hint));
    }
    Ok(Some(operation))
}

/// Reads up to and including the closing bracket.
fn parse_arguments(cursor: &mut Cursor, operation: &mut Operation) -> Parsed<()> {
    let mut given = HashSet::new();
    while !cursor.eat(')') {
        let word = cursor.name("an input, a parameter or `)`")?;
        if cursor.eat('=') {
            check_parameter_name(&word, &mut given)?;
            let value = cursor.value()?;
            operation.params.push(Param { name: word, value });
        } else if operation.params.is_empty() {
            operation.inputs.push(word);
        } else {
            let message = format!("the input `{}` comes after a parameter", word.text);
            let hint = "put inputs first; write numbers without separators, \
                        and quote a value that has a comma";
            return Err(Mistake::new(word.column, message).with_hint(hint));
        }
        if !cursor.eat(',') {
            return cursor.expect(')', "`,` or `)`");
        }
    }
    Ok(())
}

fn check_parameter_name(word: &Word, given: &mut HashSet<String>) -> Parsed<()> {
    let Word { text, column } = word;
    if !text.starts_with(|c: char| c.is_alphabetic() || c == '_') {
        let message = format!("parameter `{text}` must start with a letter");
        return Err(Mistake::new(*column, message));
    }
    if !given.insert(text.clone()) {
        let message = format!("parameter `{text}` is given twice");
        return Err(Mistake::new(*column, message));
    }
    Ok(())
}
