//! Operation files: one `out=function(inputs, name=value)` a line.

use std::io::Read;

use fgdb_store::model::error::{Error, Result};
use fgdb_store::model::name;
use fgdb_store::model::run::Params;
use fgdb_store::references::cursor::Word;

use crate::plan::syntax::parser::{Operation, Param, Value, parse_line};

const MAX_BYTES: usize = 16 << 20;

/// The parsed lines of an operation file.
#[derive(Clone, Debug)]
pub struct Operations {
    /// What errors call the file; empty for an operation that has no text.
    origin: String,
    pub(crate) lines: Vec<Operation>,
}

impl Operations {
    /// Reads a file of at most 16 MiB: UTF-8, or UTF-16 with a byte-order mark. Errors call it
    /// `origin`.
    pub fn read(origin: &str, file: impl Read) -> Result<Self> {
        let bytes = read_within_limit(origin, file)?;
        let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        let text = text.replace("\r\n", "\n");
        let mut operations = Self {
            origin: origin.into(),
            lines: Vec::new(),
        };
        for (number, line) in (1..).zip(text.split(['\n', '\r'])) {
            if is_malformed
                && let Some(index) = line.chars().position(|c| c == char::REPLACEMENT_CHARACTER)
            {
                let hint = "save the file with the encoding UTF-8, \
                            not Shift_JIS (CP932) or another legacy one";
                let error = Error::new(format!("this is not {} text", encoding.name()));
                return Err(operations.locate(number, index + 1, error.with_hint(hint)));
            }
            match parse_line(number, line) {
                Ok(Some(operation)) => operations.lines.push(operation),
                Ok(None) => {}
                Err(mistake) => {
                    return Err(operations.locate(number, mistake.column, mistake.error));
                }
            }
        }
        if operations.lines.is_empty() {
            let error = Error::new(format!("{origin} holds no operation"));
            return Err(error.with_hint("write a line such as `y=f0()`"));
        }
        operations.lines.shrink_to_fit();
        Ok(operations)
    }

    /// One operation without inputs, from values that need no quoting.
    pub fn single(output: &str, function: &str, params: Params) -> Result<Self> {
        let word = |text: &str| name::checked(text).map(|text| Word { text, column: 1 });
        let mut named = Vec::new();
        for (name, value) in params {
            let name = word(&name)?;
            let value = Value::One(value);
            named.push(Param { name, value });
        }
        let operation = Operation {
            line: 1,
            output: name::checked(output)?,
            indices: Vec::new(),
            function: word(function)?,
            inputs: Vec::new(),
            params: named,
            comment: None,
        };
        Ok(Self {
            origin: String::new(),
            lines: vec![operation],
        })
    }

    /// Whether the last line makes a family, and so no single result.
    pub fn ends_with_sweep(&self) -> bool {
        self.lines
            .last()
            .is_some_and(|line| !line.indices.is_empty())
    }

    /// Puts the file, the line and the column before an error's message.
    pub(crate) fn locate(&self, line: usize, column: usize, error: Error) -> Error {
        if self.origin.is_empty() {
            return error;
        }
        error.within(format_args!("{}:{line}:{column}", self.origin))
    }
}

fn read_within_limit(origin: &str, file: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Err(error) = file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes) {
        return Err(Error::new(format!("cannot read {origin}: {error}")));
    }
    if bytes.len() > MAX_BYTES {
        let error = Error::new(format!("{origin} is larger than the limit of 16 MiB"));
        return Err(error.with_hint("split it"));
    }
    Ok(bytes)
}
