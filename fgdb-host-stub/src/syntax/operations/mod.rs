//! Operation files: one `out=function(inputs, name=value)` a line.

mod parser;
#[cfg(test)]
mod tests;

use std::io::Read;

use crate::model::error::{Error, Result};
use crate::model::name;
use crate::model::run::Params;

const MAX_BYTES: usize = 16 << 20;

/// The parsed lines of an operation file.
#[derive(Clone, Debug)]
pub struct Operations {
    /// What errors call the file; empty for an operation that has no text.
    origin: String,
    pub(crate) lines: Vec<Operation>,
}

#[derive(Clone, Debug)]
pub(crate) struct Operation {
    pub(crate) line: usize,
    pub(crate) output: String,
    pub(crate) function: Word,
    pub(crate) inputs: Vec<Word>,
    pub(crate) params: Vec<(Word, String)>,
}

/// A folded name, and the column at which it starts, counted in characters from 1.
#[derive(Clone, Debug)]
pub(crate) struct Word {
    pub(crate) text: String,
    pub(crate) column: usize,
}

impl Operations {
    /// Reads a file of at most 16 MiB: UTF-8, or UTF-16 with a byte-order mark. Errors call it `origin`.
    pub fn read(origin: &str, file: impl Read) -> Result<Self> {
        let mut bytes = Vec::new();
        let read = file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes);
        if read.map_err(|error| Error::new(format!("cannot read {origin}: {error}")))? > MAX_BYTES {
            return Err(
                Error::new(format!("{origin} is larger than the limit of 16 MiB"))
                    .with_hint("split it"),
            );
        }
        let (text, encoding, malformed) = encoding_rs::UTF_8.decode(&bytes);
        let text = text.replace("\r\n", "\n");
        let mut operations = Self {
            origin: origin.into(),
            lines: Vec::new(),
        };
        for (number, line) in (1..).zip(text.split(['\n', '\r'])) {
            if malformed
                && let Some(column) = line.chars().position(|c| c == char::REPLACEMENT_CHARACTER)
            {
                let error = Error::new(format!("this is not {} text", encoding.name())).with_hint(
                    "save the file with the encoding UTF-8, not Shift_JIS (CP932) or another legacy one",
                );
                return Err(operations.locate(number, column + 1, error));
            }
            let parsed = parser::line(number, line)
                .map_err(|(column, error)| operations.locate(number, column, error));
            operations.lines.extend(parsed?);
        }
        if operations.lines.is_empty() {
            return Err(Error::new(format!("{origin} holds no operation"))
                .with_hint("write a line such as `y=f0()`"));
        }
        Ok(operations)
    }

    /// One operation without inputs, from values that need no quoting.
    pub fn single(output: &str, function: &str, params: Params) -> Result<Self> {
        let word = |text: &str| name::checked(text).map(|text| Word { text, column: 1 });
        let params = params
            .into_iter()
            .map(|(key, value)| Ok((word(&key)?, value)))
            .collect::<Result<_>>()?;
        let line = Operation {
            line: 1,
            output: name::checked(output)?,
            function: word(function)?,
            inputs: vec![],
            params,
        };
        Ok(Self {
            origin: String::new(),
            lines: vec![line],
        })
    }

    pub(crate) fn locate(&self, line: usize, column: usize, error: Error) -> Error {
        if self.origin.is_empty() {
            error
        } else {
            error.within(format_args!("{}:{line}:{column}", self.origin))
        }
    }
}

/// The function's name and its number of inputs, if `text` has the form `out=name(a,b)`.
pub(crate) fn signature(text: &str) -> Option<(String, usize)> {
    let operation = parser::line(1, text).ok()??;
    // `f(x, ...)` leaves the number open.
    let fixed = operation
        .inputs
        .iter()
        .all(|input| !input.text.contains(".."));
    (fixed && operation.params.is_empty())
        .then_some((operation.function.text, operation.inputs.len()))
}
