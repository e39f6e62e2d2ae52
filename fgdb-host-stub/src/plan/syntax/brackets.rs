//! What stands in square brackets: a result's indices, and a parameter's list.

use std::fmt::{self, Display};

use fgdb_store::model::family::PATH_COLUMN;
use fgdb_store::model::name;
use fgdb_store::references::cursor::{Cursor, Mistake, Parsed, Word};

const RANGE_FORM: &str = "a range has the form `1..200`, and includes both ends; \
                          list other numbers one by one, and quote text that has `..`";
/// A value becomes part of a name.
const LONGEST_VALUE: usize = 255;

/// One entry of a list.
#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub(crate) column: usize,
    pub(crate) values: Values,
}

#[derive(Clone, Debug)]
pub(crate) enum Values {
    One(String),
    Range { first: i128, last: i128 },
}

impl Item {
    /// How many values it stands for, or `usize::MAX` if there are more.
    pub(crate) fn count(&self) -> usize {
        match self.values {
            Values::One(_) => 1,
            Values::Range { first, last } => {
                let steps = usize::try_from(last.abs_diff(first)).unwrap_or(usize::MAX);
                steps.saturating_add(1)
            }
        }
    }

    pub(crate) fn expand(&self) -> Vec<String> {
        match self.values {
            Values::One(ref value) => vec![value.clone()],
            Values::Range { first, last } => (first..=last).map(|n| n.to_string()).collect(),
        }
    }
}

impl Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.values {
            Values::One(value) if name::checked(value).is_ok() && value.contains("..") => {
                write!(f, "\"{value}\"")
            }
            Values::One(value) => f.write_str(&name::quoted_if_needed(value)),
            Values::Range { first, last } => write!(f, "{first}..{last}"),
        }
    }
}

/// Empty unless a bracket opens next.
pub(super) fn indices(cursor: &mut Cursor) -> Parsed<Vec<Word>> {
    let hint = "name the indices, as in `x[seed]=f0(seed=[1..200])`";
    let indices = cursor.bracketed(hint, |cursor| {
        let index = cursor.name("the name of an index");
        index.map_err(|mistake| mistake.with_hint(hint))
    })?;
    for (position, Word { text, column }) in indices.iter().enumerate() {
        let problem = if !text.starts_with(|c: char| c.is_alphabetic() || c == '_') {
            "must start with a letter"
        } else if text == PATH_COLUMN {
            "has the name of the column that index.csv keeps for each member's folder"
        } else if indices[..position].iter().any(|other| other.text == *text) {
            "is named twice"
        } else {
            continue;
        };
        let message = format!("the index `{text}` {problem}");
        return Err(Mistake::new(*column, message).with_hint(hint));
    }
    Ok(indices)
}

/// Empty unless a bracket opens next.
pub(super) fn list(cursor: &mut Cursor) -> Parsed<Vec<Item>> {
    let hint = "a list holds values and ranges, as in `[10, 100]` or `[1..200]`";
    cursor.bracketed(hint, item)
}

fn item(cursor: &mut Cursor) -> Parsed<Item> {
    let is_quoted = cursor.is_at_quote();
    let column = cursor.column;
    let mut text = cursor.value_in_brackets()?;
    if !is_quoted {
        // A range may have spaces around its dots.
        if cursor.peek() == Some('.') && text.parse::<i128>().is_ok() {
            text += &format!(" {}", cursor.value_in_brackets()?);
        }
        if text.ends_with("..") && !matches!(cursor.peek(), None | Some(',' | ']')) {
            text += &cursor.value_in_brackets()?;
        }
    }
    let folded = name::fold(&text);
    let values = if !is_quoted && (folded.contains("..") || text.contains(' ')) {
        range(&text).map_err(|message| Mistake::new(column, message).with_hint(RANGE_FORM))?
    } else if folded.chars().count() > LONGEST_VALUE {
        let message = format!("a value in a list is longer than {LONGEST_VALUE} characters");
        return Err(Mistake::new(column, message).with_hint("it is part of a member's name"));
    } else if folded.contains('"') && folded.contains('\'') {
        let message = "a value in a list has both kinds of quote";
        return Err(Mistake::new(column, message).with_hint("it is part of a member's name"));
    } else {
        Values::One(text)
    };
    Ok(Item { column, values })
}

fn range(text: &str) -> Result<Values, String> {
    // `01..10` might be meant to keep its zeros, so only the plain form of a number will do.
    let end = |text: &str| text.parse().ok().filter(|n: &i128| n.to_string() == text);
    let (first, last) = text.split_once("..").unwrap_or_default();
    let (Some(first), Some(last)) = (end(first.trim()), end(last)) else {
        return Err(format!("`{text}` is not a range of integers"));
    };
    if first > last {
        return Err(format!(
            "the range `{first}..{last}` is reversed, and so empty"
        ));
    }
    Ok(Values::Range { first, last })
}
