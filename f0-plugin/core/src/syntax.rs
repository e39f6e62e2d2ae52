//! Lists in a parameter's text: `drug, placebo`, or `[drug, "a, b"]`.

use fgdb_block::ParameterError;

use crate::cell::to_ascii;

/// How much of the text at a mistake an error quotes.
const QUOTED_CHARS: usize = 24;

/// The items of a parameter that is one list. Brackets around it are not part of it.
pub(crate) fn list(parameter: &str, text: &str) -> Result<Vec<String>, ParameterError> {
    let mut cursor = Cursor::new(parameter, text);
    if cursor.eat('[')
        && let Ok(items) = cursor.bracketed_items()
        && cursor.peek().is_none()
    {
        return Ok(items);
    }
    let mut cursor = Cursor::new(parameter, text);
    let items = cursor.items(",")?;
    cursor.expect_end()?;
    Ok(items)
}

/// The finite numbers of a parameter that is one list.
pub(crate) fn numbers(parameter: &str, text: &str) -> Result<Vec<f64>, ParameterError> {
    let number = |item: String| match in_ascii(&item).parse::<f64>() {
        Ok(number) if number.is_finite() => Ok(number),
        _ => {
            let problem = format!("has `{item:.QUOTED_CHARS$}`, which is not a number");
            Err(ParameterError::new(parameter, problem))
        }
    };
    list(parameter, text)?.into_iter().map(number).collect()
}

/// The text with full-width letters and digits as the usual ones.
pub(crate) fn in_ascii(text: &str) -> String {
    text.chars().map(to_ascii).collect()
}

/// What a character means as punctuation. A Japanese keyboard and a word processor type the others.
fn meaning(c: char) -> char {
    match c {
        '、' => ',',
        '“' | '”' => '"',
        '‘' | '’' => '\'',
        _ => to_ascii(c),
    }
}

/// A place in a parameter's text.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    parameter: &'a str,
    text: &'a str,
    rest: &'a str,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(parameter: &'a str, text: &'a str) -> Self {
        Self {
            parameter,
            text,
            rest: text,
        }
    }

    /// Skips spaces, and gives the meaning of the next character.
    pub(crate) fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start();
        self.rest.chars().next().map(meaning)
    }

    /// Moves past `wanted` if that comes next, and says whether it did.
    pub(crate) fn eat(&mut self, wanted: char) -> bool {
        let is_next = self.peek() == Some(wanted);
        if is_next {
            self.next_char();
        }
        is_next
    }

    pub(crate) fn expect(&mut self, wanted: char) -> Result<(), ParameterError> {
        if self.eat(wanted) {
            return Ok(());
        }
        Err(self.mistake(format!("expected `{wanted}`")))
    }

    pub(crate) fn expect_end(&mut self) -> Result<(), ParameterError> {
        match self.peek() {
            None => Ok(()),
            Some(_) => Err(self.mistake("expected `,`")),
        }
    }

    /// The text in quotes, or else up to one of `ends`, without the spaces around it.
    pub(crate) fn item(&mut self, ends: &str) -> Result<String, ParameterError> {
        if let Some(quote @ ('"' | '\'')) = self.peek() {
            return self.quoted(quote);
        }
        let end = self.rest.find(|c| ends.contains(meaning(c)));
        let (item, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        Ok(item.trim_end().into())
    }

    /// The items after a `[`, up to and including its `]`.
    pub(crate) fn bracketed_items(&mut self) -> Result<Vec<String>, ParameterError> {
        let items = self.items(",[]")?;
        self.expect(']')?;
        Ok(items)
    }

    /// The text from an earlier place up to this one.
    pub(crate) fn text_since(&self, earlier: Self) -> &'a str {
        &earlier.rest[..earlier.rest.len() - self.rest.len()]
    }

    /// An error that points at this place.
    pub(crate) fn mistake(&self, problem: impl std::fmt::Display) -> ParameterError {
        let rest = self.rest.trim_start();
        let position = self.text.chars().count() - rest.chars().count() + 1;
        let place = match rest {
            "" => "its end".into(),
            _ => format!("character {position} (`{rest:.QUOTED_CHARS$}`)"),
        };
        ParameterError::new(self.parameter, format!("is wrong at {place}: {problem}"))
    }

    fn items(&mut self, ends: &str) -> Result<Vec<String>, ParameterError> {
        let mut items = Vec::new();
        loop {
            let is_quoted = matches!(self.peek(), Some('"' | '\''));
            let place = *self;
            let item = self.item(ends)?;
            // A list in other brackets, as in `c(1, 2)`, must not give the labels `c(1` and `2)`.
            let count = |brackets: &str| item.matches(|c| brackets.contains(meaning(c))).count();
            if !is_quoted && count("([{") != count(")]}") {
                return Err(place.mistake(
                    "a list has only `[` and `]`; a value with a lone bracket needs quotes",
                ));
            }
            items.push(item);
            if !self.eat(',') {
                return Ok(items);
            }
        }
    }

    /// As in CSV, the quote stands twice for itself. An ASCII quote is closed only by itself.
    fn quoted(&mut self, quote: char) -> Result<String, ParameterError> {
        let opening = *self;
        let is_ascii = self.next_char() == Some(quote);
        let is_quote = |c: char| c == quote || (!is_ascii && meaning(c) == quote);
        let mut item = String::new();
        while let Some(c) = self.next_char() {
            if is_quote(c) {
                if !self.rest.starts_with(c) {
                    return Ok(item);
                }
                self.next_char();
            }
            item.push(c);
        }
        Err(opening.mistake("the quote is not closed"))
    }

    fn next_char(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_has_its_items_as_they_were_typed() {
        for (text, items) in [
            ("a, b c ,d", &["a", "b c", "d"][..]),
            (" [a, 'b, c'] ", &["a", "b, c"]),
            ("［薬、プラセボ，“x”］", &["薬", "プラセボ", "x"]),
            (r#""say ""hi""", it's, " a""#, &["say \"hi\"", "it's", " a"]),
            ("[a], [b]", &["[a]", "[b]"]),
            ("コーヒー,１", &["コーヒー", "１"]),
            ("'[0, 10)', mass (kg)", &["[0, 10)", "mass (kg)"]),
            ("a,,", &["a", "", ""]),
        ] {
            assert_eq!(list("values", text).unwrap(), items);
        }
        assert_eq!(numbers("weights", "［１，−2.5e1］").unwrap(), [1.0, -25.0]);
    }

    #[test]
    fn a_mistake_has_its_place() {
        for (text, message) in [
            ("薬, \"b", "character 4 (`\"b`): the quote is not closed"),
            (
                "c(1, 2)",
                "character 1 (`c(1, 2)`): a list has only `[` and `]`; a value with a lone bracket needs quotes",
            ),
            ("'a' b, c", "character 5 (`b, c`): expected `,`"),
        ] {
            let error = list("values", text).unwrap_err().to_string();
            assert_eq!(error, format!("parameter `values` is wrong at {message}"));
        }
    }
}
