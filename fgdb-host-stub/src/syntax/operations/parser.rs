//! The grammar of one line. Outside quotes, full-width characters count as their ASCII forms.

use std::collections::HashSet;

use unicode_normalization::UnicodeNormalization;

use super::{Operation, Word};
use crate::model::error::Error;
use crate::model::name;

/// An error, and its column.
type Parsed<T> = Result<T, (usize, Error)>;

const FORM: &str = "a line has the form `y=f(x, n=3)`";

/// `None` for a line that is blank or a comment.
pub(super) fn line(number: usize, text: &str) -> Parsed<Option<Operation>> {
    let mut cursor = Cursor {
        rest: text,
        column: 1,
    };
    if cursor.peek().is_none() {
        return Ok(None);
    }
    let output = cursor.name("a name for the result")?.text;
    cursor.expect('=', "`=`")?;
    let function = cursor.name("a function")?;
    cursor.expect('(', "`(`")?;
    let mut operation = Operation {
        line: number,
        output,
        function,
        inputs: Vec::new(),
        params: Vec::new(),
    };
    let mut given = HashSet::new();
    while !cursor.eat(')') {
        let word = cursor.name("an input, a parameter or `)`")?;
        if cursor.eat('=') {
            if !word
                .text
                .starts_with(|c: char| c.is_alphabetic() || c == '_')
            {
                return Err((
                    word.column,
                    Error::new(format!(
                        "parameter `{}` must start with a letter",
                        word.text
                    )),
                ));
            }
            if !given.insert(word.text.clone()) {
                return Err((
                    word.column,
                    Error::new(format!("parameter `{}` is given twice", word.text)),
                ));
            }
            operation.params.push((word, cursor.value()?));
        } else if operation.params.is_empty() {
            operation.inputs.push(word);
        } else {
            let error = Error::new(format!("the input `{}` comes after a parameter", word.text)).with_hint(
                "put inputs first; write numbers without separators, and quote a value that has a comma",
            );
            return Err((word.column, error));
        }
        if !cursor.eat(',') {
            cursor.expect(')', "`,` or `)`")?;
            break;
        }
    }
    if cursor.peek().is_some() {
        let text: String = cursor.rest.trim_end().chars().take(40).collect();
        let error = Error::new(format!("unexpected text after the operation: {text:?}"));
        return Err((
            cursor.column,
            error.with_hint("write one operation a line; a comment starts with `#`"),
        ));
    }
    Ok(Some(operation))
}

/// What a character means outside quotes.
fn meaning(c: char) -> char {
    match c {
        _ if c.is_ascii() => c,
        '\u{feff}' | '\u{200b}' => ' ',
        '、' | '､' => ',',
        '“' | '”' => '"',
        '‘' | '’' => '\'',
        _ => {
            let mut folded = c.nfkc();
            folded
                .next()
                .filter(|_| folded.next().is_none())
                .unwrap_or(c)
        }
    }
}

/// A character of a bare value. NFKC would go too far here: it turns `10³` into `103`.
fn narrow(c: char) -> char {
    match c {
        '！'..='～' => meaning(c),
        '\u{2212}' => '-',
        _ => c,
    }
}

struct Cursor<'a> {
    rest: &'a str,
    column: usize,
}

impl<'a> Cursor<'a> {
    fn take_while(&mut self, mut wanted: impl FnMut(char) -> bool) -> &'a str {
        let (taken, rest) = self
            .rest
            .split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        self.column += taken.chars().count();
        taken
    }

    fn take_one(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        self.column += 1;
        Some(c)
    }

    /// Skips spaces. `None` at a comment or the end of the line.
    fn peek(&mut self) -> Option<char> {
        self.take_while(|c| meaning(c).is_whitespace());
        self.rest.chars().next().map(meaning).filter(|&c| c != '#')
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.peek() == Some(wanted) && self.take_one().is_some()
    }

    fn expect(&mut self, wanted: char, what: &str) -> Parsed<()> {
        if self.eat(wanted) {
            Ok(())
        } else {
            Err(self.expected(what))
        }
    }

    fn expected(&mut self, what: &str) -> (usize, Error) {
        let (found, hint) = match self.peek().and(self.rest.chars().next()) {
            None => ("the end of the line".into(), FORM),
            Some('\0') => (
                "a NUL character".into(),
                "save the file with the encoding UTF-8",
            ),
            Some(c) if c.is_control() => (format!("{c:?}"), FORM),
            Some(c) => (format!("`{c}`"), FORM),
        };
        (
            self.column,
            Error::new(format!("expected {what}, found {found}")).with_hint(hint),
        )
    }

    fn name(&mut self, what: &str) -> Parsed<Word> {
        self.peek();
        let column = self.column;
        match self
            .take_while(|c| name::is_name_char(meaning(c)) || c.nfkc().all(name::is_name_char))
        {
            "" => Err(self.expected(what)),
            text => Ok(Word {
                text: name::checked(text).map_err(|error| (column, error))?,
                column,
            }),
        }
    }

    fn value(&mut self) -> Parsed<String> {
        let Some(quote @ ('"' | '\'')) = self.peek() else {
            let bare = |c: char| !c.is_whitespace() && !c.is_control() && !",()=#\"'".contains(c);
            return match self.take_while(|c| bare(meaning(c))) {
                "" => Err(self.expected("a value")),
                text => Ok(text.chars().map(narrow).collect()),
            };
        };
        let column = self.column;
        // An ASCII quote is closed only by itself, so that it can hold the typographic ones.
        let exact = self.take_one() == Some(quote);
        let text = self.take_while(|c| c != '\0' && c != quote && (exact || meaning(c) != quote));
        match self.rest.chars().next() {
            Some('\0') => Err(self.expected("a closing quote")),
            None => Err((column, Error::new("this quote is not closed"))),
            Some(_) => {
                self.take_one();
                Ok(text.into())
            }
        }
    }
}
