//! What stands in the square brackets of a reference, such as `x[10,*]`.

use std::fmt::{self, Display};

use crate::model::family::in_brackets;
use crate::model::name;
use crate::references::cursor::{Cursor, Parsed, Word};

/// One entry in a reference's brackets.
#[derive(Clone, Debug)]
pub enum Subscript {
    /// `*`
    All {
        /// Where it stands in the line.
        column: usize,
    },
    /// An index if the result has one of that name, and else a value.
    Bare(Word),
    /// A value, even if an index has that name.
    Quoted(Word),
}

impl Subscript {
    /// Whether it is `*`.
    pub fn is_star(&self) -> bool {
        matches!(self, Self::All { .. })
    }

    /// Its text, unless it is `*`.
    pub(crate) fn value(&self) -> Option<String> {
        match self {
            Self::All { .. } => None,
            Self::Bare(word) | Self::Quoted(word) => Some(word.text.clone()),
        }
    }

    /// Where it starts in the line.
    pub fn column(&self) -> usize {
        match self {
            Self::All { column } => *column,
            Self::Bare(word) | Self::Quoted(word) => word.column,
        }
    }
}

impl Display for Subscript {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All { .. } => f.write_str("*"),
            Self::Bare(word) | Self::Quoted(word) => f.write_str(&in_brackets(&word.text)),
        }
    }
}

/// Empty unless a bracket opens next.
pub fn subscripts(cursor: &mut Cursor) -> Parsed<Vec<Subscript>> {
    let hint = "give an index, a value or `*` for each index of the family, as in `x[10,*]`";
    cursor.bracketed(hint, |cursor| {
        let is_quoted = cursor.is_at_quote();
        let column = cursor.column;
        let text = name::fold(&cursor.value_in_brackets()?);
        Ok(if is_quoted {
            Subscript::Quoted(Word { text, column })
        } else if text == "*" {
            Subscript::All { column }
        } else {
            Subscript::Bare(Word { text, column })
        })
    })
}
