//! Operation files: one `out=function(inputs, name=value)` a line.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use fgdb_store::records::{Category, Params};
use fgdb_store::syntax::{Mistake, Parsed, Word, name};
use fgdb_store::{Error, Result, WithPath};

use crate::plan::syntax::parser::{Operation, Param, Statement, Value, parse_line};
use crate::plan::syntax::study::SourceLine;

const MAX_BYTES: usize = 16 << 20;

/// The parsed lines of an operation file.
#[derive(Clone, Debug)]
pub struct Operations {
    /// What errors call the file; empty for an operation that has no text.
    origin: String,
    /// The whole text, with LF line ends. A single operation has none.
    pub(crate) text: Option<String>,
    pub(crate) lines: Vec<Operation>,
    pub(crate) sources: Vec<SourceLine>,
    pub(crate) seed: Option<SeedLine>,
    /// The folder from which the paths of `sources` start.
    pub(crate) folder: Option<PathBuf>,
    /// The absolute path of the file that has the text.
    pub(crate) file: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct SeedLine {
    pub(crate) line: usize,
    pub(crate) seed: u64,
}

impl Operations {
    /// Reads a file of at most 16 MiB: UTF-8, or UTF-16 with a byte-order mark. Errors call it
    /// `origin`.
    pub fn read(origin: &str, file: impl Read) -> Result<Self> {
        let bytes = read_within_limit(origin, file)?;
        let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let mut operations = Self::empty(origin);
        for (number, line) in (1..).zip(text.lines()) {
            if is_malformed
                && let Some(index) = line.chars().position(|c| c == char::REPLACEMENT_CHARACTER)
            {
                let hint = "save the file with the encoding UTF-8, \
                            not Shift_JIS (CP932) or another legacy one";
                let error = Error::new(format!("this is not {} text", encoding.name()));
                return Err(operations.locate(number, index + 1, error.with_hint(hint)));
            }
            if let Err(mistake) = operations.add_line(number, line) {
                return Err(operations.locate(number, mistake.column, mistake.error));
            }
        }
        operations.refuse_repeated_names()?;
        operations.refuse_uses_before_their_lines()?;
        if operations.lines.is_empty() && operations.sources.is_empty() {
            let error = Error::new(format!("{origin} holds no operation"));
            return Err(error.with_hint("write a line such as `y=f0()`"));
        }
        operations.lines.shrink_to_fit();
        operations.text = Some(text);
        Ok(operations)
    }

    /// Reads the file at that path, as [`read`](Self::read) does. Its `function` and `data` lines take
    /// files from its folder. If it is a study, or is run with `reuse`, it governs its results: they
    /// are out of date once their lines are edited.
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).with_path("read", path)?;
        let whole = std::path::absolute(path).with_path("read", path)?;
        let operations = Self::read(&path.display().to_string(), file)?;
        Ok(Self {
            folder: whole.parent().map(PathBuf::from),
            file: Some(whole),
            ..operations
        })
    }

    /// The name that each line gives, with a family as `x[*]`.
    pub(crate) fn names(&self) -> Vec<(Category, String)> {
        let sources = self.sources.iter().map(|source| {
            (
                source.category,
                line_name(&source.name.text, !source.indices.is_empty()),
            )
        });
        let results = self.lines.iter().map(|line| {
            (
                Category::Data,
                line_name(&line.output, !line.indices.is_empty()),
            )
        });
        sources.chain(results).collect()
    }

    /// Lets the `function` and `data` lines take files, whose paths start from this absolute one.
    /// Without it they are refused.
    pub fn with_files_from(mut self, folder: &Path) -> Self {
        self.folder = Some(folder.into());
        self
    }

    /// Whether it has a `function`, `data` or `seed` line.
    pub fn is_study(&self) -> bool {
        self.has_sources() || self.seed.is_some()
    }

    pub(crate) fn has_sources(&self) -> bool {
        !self.sources.is_empty()
    }

    fn empty(origin: &str) -> Self {
        Self {
            origin: origin.into(),
            text: None,
            lines: Vec::new(),
            sources: Vec::new(),
            seed: None,
            folder: None,
            file: None,
        }
    }

    fn add_line(&mut self, line: usize, text: &str) -> Parsed<()> {
        match parse_line(line, text)? {
            Some(Statement::Operation(operation)) => self.lines.push(operation),
            Some(Statement::Source(source)) => self.sources.push(source),
            Some(Statement::Seed { seed, column }) => {
                if let Some(earlier) = self.seed.replace(SeedLine { line, seed }) {
                    let message = format!("line {} has given the seed already", earlier.line);
                    return Err(Mistake::new(column, message).with_hint("a file has one seed"));
                }
            }
            None => {}
        }
        Ok(())
    }

    fn refuse_repeated_names(&self) -> Result {
        let mut lines = HashMap::new();
        for SourceLine {
            line,
            category,
            name,
            ..
        } in &self.sources
        {
            if let Some(earlier) = lines.insert((category.as_str(), &name.text), line) {
                let message = format!("line {earlier} has the {category} `{}` already", name.text);
                let hint = "all such lines take effect before the first step, so each needs a \
                            name of its own";
                return Err(self.locate(*line, name.column, Error::new(message).with_hint(hint)));
            }
        }
        for Operation { line, output, .. } in &self.lines {
            if let Some(earlier) = lines.get(&(Category::Data.as_str(), output)) {
                let error = Error::new(format!("line {earlier} has the data `{output}` already"));
                return Err(self.locate(*line, 1, error.with_hint("give the result another name")));
            }
        }
        Ok(())
    }

    /// In a study, such a line would read the result of the run before, and so change each time.
    fn refuse_uses_before_their_lines(&self) -> Result {
        if !self.has_sources() {
            return Ok(());
        }
        let mut first_lines = HashMap::new();
        for operation in self.lines.iter().rev() {
            first_lines.insert(&operation.output, operation.line);
        }
        for Operation { line, inputs, .. } in &self.lines {
            for Word { text, column } in inputs.iter().map(|input| &input.name) {
                if let Some(first) = first_lines.get(text).filter(|first| *first >= line) {
                    let error = Error::new(format!("`{text}` is not made before line {first}"));
                    let hint = "put each line after those that make its inputs";
                    return Err(self.locate(*line, *column, error.with_hint(hint)));
                }
            }
        }
        Ok(())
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
            replicates: Vec::new(),
            function: word(function)?,
            inputs: Vec::new(),
            params: named,
            comment: None,
        };
        Ok(Self {
            lines: vec![operation],
            ..Self::empty("")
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

/// The name by which the store knows a line.
pub(crate) fn line_name(name: &str, is_family: bool) -> String {
    if is_family {
        format!("{name}[*]")
    } else {
        name.into()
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
