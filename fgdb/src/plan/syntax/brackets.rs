//! What stands in square brackets: a result's indices, and a parameter's list.

use std::fmt::{self, Display};

use fgdb_store::Result;
use fgdb_store::records::PATH_COLUMN;
use fgdb_store::syntax::{Cursor, Mistake, Parsed, Word, name, number};
use rust_decimal::Decimal;

const RANGE_FORM: &str = "a range has the form `1..200` or `0.1..0.5 by 0.1`, and includes both \
                          ends; quote text that has `..`";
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
    Range(Range),
}

#[derive(Clone, Debug)]
pub(crate) struct Range {
    first: Decimal,
    last: Decimal,
    step: Decimal,
}

/// An index of a result that has its values beside it, as in `rep=1..200`, and is no parameter.
#[derive(Clone, Debug)]
pub(crate) struct Replicates {
    pub(crate) index: String,
    pub(crate) items: Vec<Item>,
}

/// What stands in a result's brackets.
#[derive(Default)]
pub(super) struct Indices {
    pub(super) names: Vec<Word>,
    pub(super) replicates: Vec<Replicates>,
}

impl Item {
    /// How many values it stands for, or `usize::MAX` if there are more.
    pub(crate) fn count(&self) -> usize {
        match &self.values {
            Values::One(_) => 1,
            Values::Range(range) => range.count().unwrap_or(usize::MAX),
        }
    }

    pub(crate) fn expand(&self) -> Vec<String> {
        match &self.values {
            Values::One(value) => vec![value.clone()],
            Values::Range(Range { first, step, .. }) => {
                let value = |position| (first + step * Decimal::from(position)).normalize();
                (0..self.count())
                    .map(|position| value(position).to_string())
                    .collect()
            }
        }
    }
}

impl Range {
    fn count(&self) -> Option<usize> {
        let steps = self.last.checked_sub(self.first)?.checked_div(self.step)?;
        usize::try_from(steps.floor()).ok()?.checked_add(1)
    }
}

impl Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.values {
            Values::One(value) if name::checked(value).is_ok() && value.contains("..") => {
                write!(f, "\"{value}\"")
            }
            Values::One(value) => f.write_str(&name::quoted_if_needed(value)),
            Values::Range(Range { first, last, step }) => {
                write!(f, "{first}..{last}")?;
                if *step != Decimal::ONE || !first.is_integer() || !last.is_integer() {
                    write!(f, " by {step}")?;
                }
                Ok(())
            }
        }
    }
}

/// Empty unless a bracket opens next.
pub(super) fn indices(cursor: &mut Cursor) -> Parsed<Indices> {
    let hint = "name the indices, as in `x[seed]=f0(seed=[1..200])` or `x[rep=1..200]=f0()`";
    let entries = cursor.bracketed(hint, |cursor| {
        let index = cursor.name("the name of an index");
        let index = index.map_err(|mistake| mistake.with_hint(hint))?;
        let mut items = Vec::new();
        if cursor.eat('=') {
            items = list(cursor)?;
            if items.is_empty() {
                items.push(item(cursor)?);
            }
        }
        Ok((index, items))
    })?;
    let mut indices = Indices::default();
    for (word, items) in entries {
        check_index(&word, &indices.names).map_err(|mistake| mistake.with_hint(hint))?;
        if !items.is_empty() {
            let index = word.text.clone();
            indices.replicates.push(Replicates { index, items });
        }
        indices.names.push(word);
    }
    Ok(indices)
}

fn check_index(Word { text, column }: &Word, earlier: &[Word]) -> Parsed<()> {
    let problem = if !text.starts_with(|c: char| c.is_alphabetic() || c == '_') {
        "must start with a letter"
    } else if text == PATH_COLUMN {
        "has the name of the column that index.csv keeps for each member's folder"
    } else if earlier.iter().any(|other| other.text == *text) {
        "is named twice"
    } else {
        return Ok(());
    };
    Err(Mistake::new(
        *column,
        format!("the index `{text}` {problem}"),
    ))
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
        if cursor.peek() == Some('.') && number::parse(&text).is_some() {
            text += &format!(" {}", cursor.value_in_brackets()?);
        }
        if text.ends_with("..") && !matches!(cursor.peek(), None | Some(',' | ']')) {
            text += &cursor.value_in_brackets()?;
        }
    }
    let folded = name::fold(&text);
    let values = if !is_quoted && (folded.contains("..") || text.contains(' ')) {
        let range = range(&text, step(cursor)?.as_deref());
        Values::Range(range.map_err(|message| Mistake::new(column, message).with_hint(RANGE_FORM))?)
    } else if let Some(problem) = problem_as_label(&text) {
        let mistake = Mistake::new(column, format!("a value in a list {problem}"));
        return Err(mistake.with_hint("it is part of a member's name"));
    } else {
        Values::One(text)
    };
    Ok(Item { column, values })
}

/// Why the value cannot be part of a member's name.
pub(crate) fn problem_as_label(value: &str) -> Option<String> {
    let folded = name::fold(value);
    if folded.chars().count() > LONGEST_VALUE {
        return Some(format!("is longer than {LONGEST_VALUE} characters"));
    }
    (folded.contains('"') && folded.contains('\'')).then(|| "has both kinds of quote".into())
}

/// What follows a `by`, if that comes next.
fn step(cursor: &mut Cursor) -> Parsed<Option<String>> {
    if cursor.peek() != Some('b') {
        return Ok(None);
    }
    let Word { text, column } = cursor.name("`by`")?;
    if text != "by" {
        let mistake = Mistake::new(column, format!("expected `by`, found `{text}`"));
        return Err(mistake.with_hint(RANGE_FORM));
    }
    cursor.value_in_brackets().map(Some)
}

fn range(text: &str, step: Option<&str>) -> Result<Range, String> {
    let (first, last) = text.split_once("..").unwrap_or_default();
    let (Some(first), Some(last)) = (number::parse(first.trim()), number::parse(last)) else {
        return Err(format!("`{text}` is not a range of numbers"));
    };
    if first > last {
        return Err(format!(
            "the range `{first}..{last}` is reversed, and so empty"
        ));
    }
    let step = match step {
        Some(step) => number::parse(step)
            .filter(|step| *step > Decimal::ZERO)
            .ok_or_else(|| format!("the step `{step}` is not a number above 0"))?,
        None if first.is_integer() && last.is_integer() => Decimal::ONE,
        None => {
            return Err(format!(
                "the range `{text}` has fractions, so it needs a `by`"
            ));
        }
    };
    Ok(Range { first, last, step })
}
