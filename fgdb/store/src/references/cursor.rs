//! The words and values of one line. Outside quotes, full-width characters count as ASCII.

use unicode_normalization::UnicodeNormalization;

use crate::model::error::{Error, Result};
use crate::model::name;

const FORM: &str = "a line has the form `y=f(x, n=3)`";

/// A folded name.
#[derive(Clone, Debug)]
pub struct Word {
    /// The name after NFKC.
    pub text: String,
    /// Where it starts, counted in characters from 1.
    pub column: usize,
}

/// An error, and where in the line it is.
pub struct Mistake {
    /// The column of the cause, counted in characters from 1.
    pub column: usize,
    /// What is wrong.
    pub error: Error,
}

/// The result of reading a part of a line.
pub type Parsed<T> = Result<T, Mistake>;

impl Word {
    /// Points an error at this word.
    pub fn blame(&self, error: Error) -> Mistake {
        let column = self.column;
        Mistake { column, error }
    }
}

impl Mistake {
    /// A mistake with no hint.
    pub fn new(column: usize, message: impl Into<String>) -> Self {
        let error = Error::new(message);
        Self { column, error }
    }

    /// Sets what the user can do about it.
    pub fn with_hint(self, hint: &str) -> Self {
        let error = self.error.with_hint(hint);
        Self { error, ..self }
    }
}

/// What a character means outside quotes.
pub fn meaning(c: char) -> char {
    match c {
        _ if c.is_ascii() => c,
        '\u{feff}' | '\u{200b}' => ' ',
        '、' | '､' => ',',
        '“' | '”' => '"',
        '‘' | '’' => '\'',
        _ => {
            let mut folded = c.nfkc();
            match (folded.next(), folded.next()) {
                (Some(only), None) => only,
                _ => c,
            }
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

fn is_in_name(c: char) -> bool {
    name::is_name_char(meaning(c)) || c.nfkc().all(name::is_name_char)
}

fn is_in_bare_value(c: char) -> bool {
    let c = meaning(c);
    !c.is_whitespace() && !c.is_control() && !",()=#\"'".contains(c)
}

/// The part of a line that is not read yet.
pub struct Cursor<'a> {
    /// The text that is not read yet.
    pub rest: &'a str,
    /// The column at which `rest` starts, counted in characters from 1.
    pub column: usize,
}

impl<'a> Cursor<'a> {
    /// Starts at the first column.
    pub fn new(line: &'a str) -> Self {
        Self {
            rest: line,
            column: 1,
        }
    }

    /// Skips spaces, and gives the meaning of the next character. `None` at a comment or the end.
    pub fn peek(&mut self) -> Option<char> {
        self.take_while(|c| meaning(c).is_whitespace());
        let next = meaning(self.rest.chars().next()?);
        (next != '#').then_some(next)
    }

    /// Moves past `wanted` if that comes next, and says whether it did.
    pub fn eat(&mut self, wanted: char) -> bool {
        let is_next = self.peek() == Some(wanted);
        if is_next {
            self.take_one();
        }
        is_next
    }

    /// Moves past `wanted`, or fails with "expected `what`".
    pub fn expect(&mut self, wanted: char, what: &str) -> Parsed<()> {
        if self.eat(wanted) {
            Ok(())
        } else {
            Err(self.expected(what))
        }
    }

    /// Reads a name, or fails with "expected `what`".
    pub fn name(&mut self, what: &str) -> Parsed<Word> {
        self.peek();
        let column = self.column;
        let text = self.take_while(is_in_name);
        if text.is_empty() {
            return Err(self.expected(what));
        }
        match name::checked(text) {
            Ok(text) => Ok(Word { text, column }),
            Err(error) => Err(Mistake { column, error }),
        }
    }

    /// Reads a parameter's value, bare or in quotes.
    pub fn value(&mut self) -> Parsed<String> {
        self.value_of(is_in_bare_value)
    }

    /// Reads a value that a square bracket may end.
    pub fn value_in_brackets(&mut self) -> Parsed<String> {
        self.value_of(|c| is_in_bare_value(c) && !matches!(meaning(c), '[' | ']'))
    }

    /// Skips spaces, and says whether a quote opens next.
    pub fn is_at_quote(&mut self) -> bool {
        matches!(self.peek(), Some('"' | '\''))
    }

    /// The entries of a list in square brackets. It is empty unless a bracket opens next. `hint`
    /// says what belongs between the brackets.
    pub fn bracketed<T>(
        &mut self,
        hint: &str,
        entry: impl Fn(&mut Cursor) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut entries = Vec::new();
        self.peek();
        let column = self.column;
        if !self.eat('[') {
            return Ok(entries);
        }
        while !self.eat(']') {
            entries.push(entry(self)?);
            if !self.eat(',') {
                let closed = self.expect(']', "`,` or `]`");
                closed.map_err(|mistake| mistake.with_hint(hint))?;
                break;
            }
        }
        if entries.is_empty() {
            return Err(Mistake::new(column, "these brackets are empty").with_hint(hint));
        }
        entries.shrink_to_fit();
        Ok(entries)
    }

    fn value_of(&mut self, is_in_bare_value: fn(char) -> bool) -> Parsed<String> {
        if let Some(quote @ ('"' | '\'')) = self.peek() {
            return self.quoted_value(quote);
        }
        let text = self.take_while(is_in_bare_value);
        if text.is_empty() {
            return Err(self.expected("a value"));
        }
        Ok(text.chars().map(narrow).collect())
    }

    fn quoted_value(&mut self, quote: char) -> Parsed<String> {
        let column = self.column;
        // An ASCII quote is closed only by itself, so that it can hold the typographic ones.
        let is_ascii_quote = self.take_one() == Some(quote);
        let closes = |c| c == quote || (!is_ascii_quote && meaning(c) == quote);
        let text = self.take_while(|c| c != '\0' && !closes(c));
        if self.rest.is_empty() {
            return Err(Mistake::new(column, "this quote is not closed"));
        }
        if self.rest.starts_with('\0') {
            return Err(self.expected("a closing quote"));
        }
        self.take_one();
        Ok(text.into())
    }

    fn expected(&mut self, what: &str) -> Mistake {
        let at_end = self.peek().is_none();
        let mut hint = FORM;
        let found = match self.rest.chars().next().filter(|_| !at_end) {
            None => "the end of the line".into(),
            Some('\0') => {
                hint = "save the file with the encoding UTF-8";
                "a NUL character".into()
            }
            Some(c) if c.is_control() => format!("{c:?}"),
            Some(c) => format!("`{c}`"),
        };
        Mistake::new(self.column, format!("expected {what}, found {found}")).with_hint(hint)
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let end = self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len());
        let (taken, rest) = self.rest.split_at(end);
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
}
