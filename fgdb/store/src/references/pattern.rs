//! What the brackets of a reference such as `x[10,*]` mean, in a command and in an input alike.

use std::fmt::Display;

use crate::model::error::Error;
use crate::model::roster::Choice;
use crate::references::cursor::Word;
use crate::references::subscripts::Subscript;

/// One subscript for each index of a family, unless their number is wrong. A lone `*` stands for
/// every index.
pub fn for_each_index(subscripts: &[Subscript], count: usize) -> Option<Vec<Subscript>> {
    match subscripts {
        [star] if star.is_star() => Some(vec![star.clone(); count]),
        _ => (subscripts.len() == count).then(|| subscripts.to_vec()),
    }
}

/// The error of a reference that has too few or too many subscripts.
pub fn misfit(reference: impl Display, family: impl Display) -> Error {
    Error::new(format!(
        "`{reference}` does not fit the indices of `{family}`"
    ))
    .with_hint("give a value or `*` for each of them, in that order; an input may give an index")
}

/// What the subscripts ask for. A word that `is_index` asks for all values, as a `*` does.
pub fn choices(subscripts: &[Subscript], is_index: impl Fn(&Word) -> bool) -> Vec<Choice> {
    let choice = |subscript: &Subscript| match subscript {
        Subscript::All { .. } => Choice::All,
        Subscript::Bare(word) if is_index(word) => Choice::All,
        Subscript::Bare(word) | Subscript::Quoted(word) => Choice::Only(vec![word.text.clone()]),
    };
    subscripts.iter().map(choice).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::references::cursor::Cursor;
    use crate::references::subscripts::subscripts;

    fn asked(brackets: &str, index_count: usize) -> Option<Vec<Choice>> {
        let subscripts = subscripts(&mut Cursor::new(brackets)).ok()?;
        let is_index = |_: &Word| false;
        Some(choices(
            &for_each_index(&subscripts, index_count)?,
            is_index,
        ))
    }

    #[test]
    fn a_lone_star_stands_for_every_index_and_a_quoted_one_is_a_value() {
        assert_eq!(asked("[*]", 2), Some(vec![Choice::All; 2]));
        assert_eq!(
            asked("['*',*]", 2),
            Some(vec![Choice::Only(vec!["*".into()]), Choice::All])
        );
        assert_eq!(asked("[1,*]", 3), None);
    }
}
