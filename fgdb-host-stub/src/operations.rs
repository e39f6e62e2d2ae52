//! Reads operation.txt, in which each line is `y=f(a, b, name=value)`.

use std::fmt::{self, Display};
use std::io::Read;

use anyhow::{Context, Result, ensure};
use fgdb_loader::Params;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::ONLY_IN_FGDB;

const MAX_BYTES: u64 = 16 << 20;
const MAX_NAME_CHARS: usize = 255;

pub(crate) struct Operation {
    /// The file and the line, as in `operation.txt:3`.
    pub(crate) place: String,
    pub(crate) result: String,
    pub(crate) function: String,
    pub(crate) inputs: Vec<String>,
    pub(crate) params: Params,
}

/// The file is UTF-8, or UTF-16 with a byte-order mark. Errors call it `origin`.
pub(crate) fn read(origin: &str, file: impl Read) -> Result<Vec<Operation>> {
    let mut bytes = Vec::new();
    file.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, "{origin} is over 16 MiB");
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    let mut operations = Vec::new();
    for (number, line) in (1..).zip(text.replace("\r\n", "\n").split(['\r', '\n'])) {
        let place = format!("{origin}:{number}");
        let is_text = !is_malformed || !line.contains(char::REPLACEMENT_CHARACTER);
        ensure!(
            is_text,
            "{place}: this is not UTF-8 text; save it as that, not as Shift_JIS"
        );
        let mut line = Line { rest: line };
        if line.peek().is_some() {
            operations.push(line.operation(&place).context(place)?);
        }
    }
    ensure!(!operations.is_empty(), "{origin} holds no operation");
    Ok(operations)
}

/// The name in Unicode's NFKC form, in which full-width letters are the usual ones.
pub(crate) fn checked_name(text: &str) -> Result<String> {
    let name: String = text.nfkc().collect();
    let has_usual_length = (1..=MAX_NAME_CHARS).contains(&name.chars().count());
    let rule = "a name has up to 255 letters, digits, `_`, `-` and `.`";
    ensure!(
        has_usual_length && name.chars().all(is_in_name),
        "{text:?} is not a name: {rule}"
    );
    Ok(name)
}

fn is_in_name(c: char) -> bool {
    c.nfkc()
        .all(|c| c.is_alphanumeric() || is_combining_mark(c) || "_-.".contains(c))
}

/// What a character means outside quotes. A Japanese keyboard types the wide ones.
fn meaning(c: char) -> char {
    match c {
        '！'..='～' => c.nfkc().next().unwrap_or(c),
        '\u{feff}' | '\u{200b}' => ' ',
        '\u{2212}' => '-',
        '、' | '､' => ',',
        '“' | '”' => '"',
        '‘' | '’' => '\'',
        _ => c,
    }
}

/// The part of a line that is not read yet.
struct Line<'a> {
    rest: &'a str,
}

impl<'a> Line<'a> {
    fn operation(&mut self, place: &str) -> Result<Operation> {
        let result = self.name()?;
        ensure!(self.eat('='), "expected `=`; {ONLY_IN_FGDB}");
        let function = self.name()?;
        ensure!(self.eat('('), "expected `(`");
        let mut inputs = Vec::new();
        let mut params = Params::new();
        while !self.eat(')') {
            let name = self.name()?;
            if self.eat('=') {
                let earlier = params.insert(name.clone(), self.value()?);
                ensure!(earlier.is_none(), "parameter `{name}` is given twice");
            } else {
                let is_family = self.peek() == Some('[');
                ensure!(!is_family, "`{name}` is a family; {ONLY_IN_FGDB}");
                ensure!(params.is_empty(), "input `{name}` comes after a parameter");
                inputs.push(name);
            }
            let has_ended = self.eat(',') || self.peek() == Some(')');
            ensure!(has_ended, "expected `,` or `)`");
        }
        ensure!(self.peek().is_none(), "unexpected text: {:?}", self.rest);
        Ok(Operation {
            place: place.into(),
            result,
            function,
            inputs,
            params,
        })
    }

    fn name(&mut self) -> Result<String> {
        ensure!(self.peek().is_some_and(is_in_name), "expected a name");
        checked_name(self.take_while(is_in_name))
    }

    /// A value in quotes is passed on untouched.
    fn value(&mut self) -> Result<String> {
        let Some(quote @ ('"' | '\'')) = self.peek() else {
            let is_bare =
                |c: char| !c.is_whitespace() && !c.is_control() && !",()=#\"'".contains(c);
            let text = self.take_while(|c| is_bare(meaning(c)));
            ensure!(!text.is_empty(), "expected a value");
            let is_sweep = text.starts_with(['[', '［']);
            ensure!(!is_sweep, "put a list in quotes; {ONLY_IN_FGDB}");
            return Ok(text.chars().map(meaning).collect());
        };
        // An ASCII quote is closed only by itself, so that it can hold the typographic ones.
        let is_ascii = self.rest.starts_with(quote);
        self.eat(quote);
        let text = self.take_while(|c| c != quote && (is_ascii || meaning(c) != quote));
        ensure!(self.eat(quote), "a quote is not closed");
        Ok(text.into())
    }

    /// Skips spaces, and gives the meaning of the next character. `None` at a comment or the end.
    fn peek(&mut self) -> Option<char> {
        self.take_while(|c| meaning(c).is_whitespace());
        self.rest.chars().next().map(meaning).filter(|&c| c != '#')
    }

    /// Moves past `wanted` if that comes next, and says whether it did.
    fn eat(&mut self, wanted: char) -> bool {
        let is_next = self.peek() == Some(wanted);
        if is_next {
            self.rest = &self.rest[self.rest.ceil_char_boundary(1)..];
        }
        is_next
    }

    fn take_while(&mut self, is_wanted: impl Fn(char) -> bool) -> &'a str {
        let end = self.rest.find(|c| !is_wanted(c)).unwrap_or(self.rest.len());
        let (taken, rest) = self.rest.split_at(end);
        self.rest = rest;
        taken
    }
}

/// Reads as its line.
impl Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut arguments = self.inputs.clone();
        for (name, value) in &self.params {
            let is_plain = checked_name(value).is_ok_and(|same| same == *value);
            let quote = match value.contains('"') {
                _ if is_plain => "",
                true => "'",
                false => "\"",
            };
            arguments.push(format!("{name}={quote}{value}{quote}"));
        }
        let (result, function) = (&self.result, &self.function);
        write!(f, "{result}={function}({})", arguments.join(", "))
    }
}
