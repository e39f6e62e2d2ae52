//! What the brackets of a reference such as `x[10,*]` mean, in a command and in an input alike.

use std::fmt::Display;

use crate::model::error::Error;
use crate::model::roster::Choice;
use crate::references::cursor::{Cursor, Word};
use crate::references::subscripts::{Subscript, subscripts};

/// The family and the values of a reference such as `x[10, 7]`.
pub fn parse_member(reference: &str) -> Option<(String, Vec<String>)> {
    let (family, subscripts) = parse(reference)?;
    let value = |subscript| match subscript {
        Subscript::All { .. } => None,
        Subscript::Bare(word) | Subscript::Quoted(word) => Some(word.text),
    };
    Some((
        family,
        subscripts.into_iter().map(value).collect::<Option<_>>()?,
    ))
}

/// The family and the subscripts of a reference that has a `*`.
pub fn parse_starred(reference: &str) -> Option<(String, Vec<Subscript>)> {
    parse(reference).filter(|(_, subscripts)| subscripts.iter().any(Subscript::is_star))
}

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

fn parse(reference: &str) -> Option<(String, Vec<Subscript>)> {
    let mut cursor = Cursor::new(reference);
    let family = cursor.name("a family").ok()?.text;
    let subscripts = subscripts(&mut cursor).ok()?;
    (!subscripts.is_empty() && cursor.peek().is_none()).then_some((family, subscripts))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn asked(reference: &str, index_count: usize) -> Option<Vec<Choice>> {
        let (_, subscripts) = parse_starred(reference)?;
        Some(choices(&for_each_index(&subscripts, index_count)?, |_| {
            false
        }))
    }

    #[test]
    fn a_member_is_the_same_however_its_brackets_are_typed() {
        for reference in ["x[10,a]", "x [ 10 , 'a' , ]", "ｘ［１０、“a”］"] {
            let values = vec!["10".to_owned(), "a".to_owned()];
            assert_eq!(
                parse_member(reference),
                Some(("x".into(), values)),
                "{reference}"
            );
        }
        for reference in ["x", "x[]", "x[1", "x[1]y", "x[1,*]"] {
            assert_eq!(parse_member(reference), None, "{reference}");
        }
    }

    #[test]
    fn a_lone_star_stands_for_every_index_and_a_quoted_one_is_a_value() {
        assert_eq!(asked("x[*]", 2), Some(vec![Choice::All; 2]));
        assert_eq!(
            asked("x['*',*]", 2),
            Some(vec![Choice::Only(vec!["*".into()]), Choice::All])
        );
        assert_eq!(asked("x[1,*]", 3), None);
    }
}
