//! The text by which a user refers to blocks: `y`, `y~1`, `x[10,7]`, `x[10,*]`, or a code.

use crate::model::block::Block;
use crate::model::family::member_name;
use crate::model::{name, number};
use crate::references::cursor::{Cursor, meaning};
use crate::references::subscripts::{Subscript, subscripts};

/// A reference, taken apart. What it means in a store is a `Selection`.
pub struct Reference {
    /// The folded text, without `~N`.
    pub(crate) text: String,
    pub(crate) form: ReferenceForm,
    /// The N of `~N`, which asks for an earlier version.
    pub(crate) steps_back: Option<usize>,
}

pub(crate) enum ReferenceForm {
    /// A name, a code, or the start of a code.
    Word,
    Member {
        family: String,
        values: Vec<String>,
    },
    /// At least one of the subscripts is a `*`.
    Members {
        family: String,
        subscripts: Vec<Subscript>,
    },
}

impl Reference {
    /// Any text is a reference, since the Python FGDB allowed any name.
    pub fn parse(text: &str) -> Self {
        let mut text = name::fold(text);
        let mut steps_back = None;
        if let Some((before, steps)) = text.rsplit_once('~')
            && let Ok(steps) = steps.parse()
        {
            steps_back = Some(steps);
            text.truncate(before.len());
        }
        Self {
            form: ReferenceForm::of(&text),
            text,
            steps_back,
        }
    }

    /// Whether it has a `*`, and so stands for several members of a family.
    pub fn has_star(&self) -> bool {
        matches!(self.form, ReferenceForm::Members { .. }) && self.steps_back.is_none()
    }

    /// Whether it is the name under which the block was made, or 8 or more digits of its code. A
    /// name that has reused the block is neither.
    pub fn is_own_name_or_code_of(&self, block: &Block) -> bool {
        self.is_code_of(block) || self.names().contains(&name::fold(&block.name))
    }

    pub(crate) fn is_code_of(&self, block: &Block) -> bool {
        name::is_start_of(&self.text, &block.code)
    }

    /// The names that it may spell, the likelier first.
    pub(crate) fn names(&self) -> Vec<String> {
        match &self.form {
            ReferenceForm::Member { family, values } => member_spellings(family, values).into(),
            _ => vec![self.text.clone()],
        }
    }
}

impl ReferenceForm {
    fn of(text: &str) -> Self {
        let mut cursor = Cursor::new(text);
        let (Ok(family), Ok(subscripts)) = (cursor.name("a family"), subscripts(&mut cursor))
        else {
            return Self::Word;
        };
        if subscripts.is_empty() || cursor.peek().is_some() {
            return Self::Word;
        }
        let family = family.text;
        match subscripts.iter().map(Subscript::value).collect() {
            Some(values) => Self::Member { family, values },
            None => Self::Members { family, subscripts },
        }
    }
}

/// The family and the values in the name of a member, such as `x[10,7]`.
pub fn parse_member(name: &str) -> Option<(String, Vec<String>)> {
    match ReferenceForm::of(name) {
        ReferenceForm::Member { family, values } => Some((family, values)),
        _ => None,
    }
}

/// A member's name as it was typed, and with its numbers spelled out. An integer parameter that was
/// given `1e3` has the label `1000`.
pub(crate) fn member_spellings(family: &str, values: &[String]) -> [String; 2] {
    let digits = |value: &String| number::spelled_out(value).unwrap_or_else(|| value.clone());
    let spelled_out: Vec<_> = values.iter().map(digits).collect();
    [values, &spelled_out].map(|values| member_name(family, values.iter().map(String::as_str)))
}

/// Splits `REF/FILE` at the first slash outside a member's brackets. The file is empty if there is none.
pub(crate) fn split_file(text: &str) -> (&str, String) {
    let mut is_in_brackets = false;
    let mut open_quote = None;
    for (offset, c) in text.char_indices() {
        match meaning(c) {
            sign if open_quote == Some(sign) => open_quote = None,
            _ if open_quote.is_some() => {}
            sign @ ('"' | '\'') if is_in_brackets => open_quote = Some(sign),
            '[' => is_in_brackets = true,
            ']' => is_in_brackets = false,
            '/' | '\\' if !is_in_brackets => {
                let mut file = text[offset + c.len_utf8()..].to_owned();
                if cfg!(windows) {
                    file = file.replace('\\', "/");
                }
                return (&text[..offset], file.trim_end_matches('/').into());
            }
            _ => {}
        }
    }
    (text, String::new())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_member_is_the_same_however_its_brackets_are_typed() {
        for text in [
            "x[10,a]",
            "x [ 10 , 'a' , ]",
            "ｘ［１０、“a”］",
            "x[10,a]~2",
        ] {
            assert_eq!(Reference::parse(text).names()[0], "x[10,a]", "{text}");
        }
        for text in ["x", "x[]", "x[1", "x[1]y", "x[1,*]"] {
            assert_eq!(parse_member(text), None, "{text}");
        }
    }

    #[test]
    fn only_a_bare_star_stands_for_several_members() {
        assert!(Reference::parse("x[1,*]").has_star());
        assert!(!Reference::parse("x[1,'*']").has_star());
    }

    #[test]
    fn only_a_number_after_a_tilde_asks_for_an_earlier_version() {
        for (text, name, steps_back) in [("y~2", "y", Some(2)), ("y~a", "y~a", None)] {
            let reference = Reference::parse(text);
            assert_eq!((&*reference.text, reference.steps_back), (name, steps_back));
        }
    }

    #[test]
    fn only_a_slash_outside_brackets_starts_the_file() {
        for (text, block, file) in [
            ("y", "y", ""),
            ("y/plots/", "y", "plots"),
            ("x[1/2]/a/b.csv", "x[1/2]", "a/b.csv"),
            ("x[']/']/b.csv", "x[']/']", "b.csv"),
        ] {
            assert_eq!(split_file(text), (block, file.into()));
        }
    }
}
