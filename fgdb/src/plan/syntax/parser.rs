//! The grammar of one line: `out=function(inputs, name=value)`, with brackets in a sweep.

use std::collections::HashSet;
use std::fmt::{self, Display};

use fgdb_store::listed;
use fgdb_store::records::LONGEST_NOTE;
use fgdb_store::syntax::{Cursor, Mistake, Parsed, Subscript, Word, name, subscripts};

use crate::plan::syntax::brackets;
use crate::plan::syntax::brackets::{Item, Replicates};
use crate::plan::syntax::study::{self, SourceLine};

/// A line that is not blank.
pub(super) enum Statement {
    Operation(Operation),
    Source(SourceLine),
    Seed { seed: u64, column: usize },
}

/// A line that calls a function.
#[derive(Clone, Debug)]
pub(crate) struct Operation {
    /// Its number in the file, from 1.
    pub(crate) line: usize,
    pub(crate) output: String,
    /// Only a sweep has any.
    pub(crate) indices: Vec<Word>,
    pub(crate) replicates: Vec<Replicates>,
    pub(crate) function: Word,
    pub(crate) inputs: Vec<Reference>,
    pub(crate) params: Vec<Param>,
    pub(crate) comment: Option<String>,
}

/// An input. With subscripts it refers to members of a family.
#[derive(Clone, Debug)]
pub(crate) struct Reference {
    pub(crate) name: Word,
    pub(crate) subscripts: Vec<Subscript>,
}

#[derive(Clone, Debug)]
pub(crate) struct Param {
    pub(crate) name: Word,
    pub(crate) value: Value,
}

#[derive(Clone, Debug)]
pub(crate) enum Value {
    One(String),
    List(Vec<Item>),
}

impl Operation {
    /// The values that stand beside that index in the result's brackets.
    pub(crate) fn replicates_of(&self, index: &str) -> Option<&[Item]> {
        let found = self.replicates.iter().find(|one| one.index == index)?;
        Some(&found.items)
    }
}

/// Reads as the line would be written. Long lists are cut short, except by `{:#}`.
impl Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list_text = |items: &[Item]| {
            let items = Vec::from_iter(items.iter().map(Item::to_string));
            match f.alternate() {
                true => format!("[{}]", items.join(", ")),
                false => format!("[{}]", listed(items)),
            }
        };
        let mut arguments: Vec<_> = self.inputs.iter().map(Reference::to_string).collect();
        for Param { name, value } in &self.params {
            let value = match value {
                Value::One(value) => name::quoted_if_needed(value),
                Value::List(items) => list_text(items),
            };
            arguments.push(format!("{}={value}", name.text));
        }
        let indices = self
            .indices
            .iter()
            .map(|Word { text, .. }| match self.replicates_of(text) {
                None => text.clone(),
                Some([only]) => format!("{text}={only}"),
                Some(items) => format!("{text}={}", list_text(items)),
            });
        let result = with_brackets(&self.output, indices.collect());
        write!(
            f,
            "{result}={}({})",
            self.function.text,
            arguments.join(", ")
        )
    }
}

impl Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subscripts = self.subscripts.iter().map(Subscript::to_string);
        f.write_str(&with_brackets(&self.name.text, subscripts.collect()))
    }
}

fn with_brackets(name: &str, entries: Vec<String>) -> String {
    if entries.is_empty() {
        return name.into();
    }
    format!("{name}[{}]", entries.join(","))
}

/// For a line that has a list, but no index.
pub(crate) fn way_to_sweep(parameter: &str) -> String {
    format!("a list is read only if the result has it as an index, as in `y[{parameter}]=...`")
}

/// `None` for a line that is blank or a comment.
pub(super) fn parse_line(line: usize, text: &str) -> Parsed<Option<Statement>> {
    let mut cursor = Cursor::new(text);
    if cursor.peek().is_none() {
        return Ok(None);
    }
    let output = cursor.name("a name for the result")?;
    if let Some(statement) = study::parse_rest(line, &output, &mut cursor)? {
        return Ok(Some(statement));
    }
    let indices = brackets::indices(&mut cursor)?;
    cursor.expect('=', "`=`")?;
    let function = cursor.name("a function")?;
    cursor.expect('(', "`(`")?;
    let mut operation = Operation {
        line,
        output: output.text,
        indices: indices.names,
        replicates: indices.replicates,
        function,
        inputs: Vec::new(),
        params: Vec::new(),
        comment: None,
    };
    if let Err(mistake) = parse_arguments(&mut cursor, &mut operation) {
        return Err(match operation.params.last() {
            Some(Param {
                name,
                value: Value::One(value),
            }) if value.starts_with('[') && !value.ends_with(']') => {
                mistake.with_hint(&way_to_sweep(&name.text))
            }
            _ => mistake,
        });
    }
    operation.inputs.shrink_to_fit();
    operation.params.shrink_to_fit();
    require_end(&mut cursor)?;
    // What is left is empty, or starts with the comment's sign.
    let comment: String = cursor.rest.chars().skip(1).take(LONGEST_NOTE).collect();
    operation.comment = Some(comment.trim().to_owned()).filter(|text| !text.is_empty());
    Ok(Some(Statement::Operation(operation)))
}

pub(super) fn require_end(cursor: &mut Cursor) -> Parsed<()> {
    if cursor.peek().is_none() {
        return Ok(());
    }
    let text: String = cursor.rest.trim_end().chars().take(40).collect();
    let message = format!("unexpected text after the operation: {text:?}");
    let hint = "write one operation a line; a comment starts with `#`";
    Err(Mistake::new(cursor.column, message).with_hint(hint))
}

/// Reads up to and including the closing bracket.
fn parse_arguments(cursor: &mut Cursor, operation: &mut Operation) -> Parsed<()> {
    let mut given = HashSet::new();
    while !cursor.eat(')') {
        let word = cursor.name("an input, a parameter or `)`")?;
        if cursor.eat('=') {
            check_parameter_name(&word, &mut given)?;
            let is_sweep = !operation.indices.is_empty();
            let value = if is_sweep && cursor.peek() == Some('[') {
                Value::List(brackets::list(cursor)?)
            } else {
                Value::One(cursor.value()?)
            };
            operation.params.push(Param { name: word, value });
        } else if operation.params.is_empty() {
            operation.inputs.push(Reference {
                name: word,
                subscripts: subscripts(cursor)?,
            });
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
