//! The header and the values of a file, read a row at a time, with the line of each error.

use std::io::{BufRead, Read, Take};
use std::path::{Path, PathBuf};

use crate::cell::{Refusal, resembles_value, trim_cell, whole_number};
use crate::error::Error;
use crate::names::DEFAULT_COLUMN;
use crate::read::plain::Run;
use crate::read::text::Text;

const MAX_ROW_BYTES: u64 = 1 << 20;
/// How much of a cell an error quotes.
const QUOTED_CHARS: usize = 60;

pub(super) struct Rows {
    path: PathBuf,
    reader: csv::Reader<Take<Text>>,
    row: csv::StringRecord,
    /// The line of `row`, from 1.
    line: u64,
    /// How many lines were taken without `reader`, which has not counted them.
    plain_lines: u64,
    /// The line of the last value that was read, once there is one.
    value_line: Option<u64>,
    /// Whether `row` is the first value, which the search for the header ran into.
    holds_first_value: bool,
}

impl Rows {
    /// Errors call the file `path`.
    pub(super) fn new(path: &Path, file: impl Read + Send + 'static) -> Self {
        let reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .from_reader(Text::new(Box::new(file)).take(0));
        Self {
            path: path.into(),
            reader,
            row: csv::StringRecord::new(),
            line: 1,
            plain_lines: 0,
            value_line: None,
            holds_first_value: false,
        }
    }

    /// Reads up to the first value, and returns the column's name.
    pub(super) fn header(&mut self) -> Result<String, Error> {
        // What the lines so far amount to, unless `data` or `x` follows and makes them titles.
        let mut so_far = None;
        while self.advance()? {
            if self.is_known_header() {
                return self.only_cell().map(str::to_owned);
            }
            if self.is_value() {
                self.holds_first_value = true;
                return so_far.unwrap_or_else(|| Ok(DEFAULT_COLUMN.into()));
            }
            let first = trim_cell(&self.row[0]);
            so_far = Some(match so_far {
                None if !self.is_missing_value() && !resembles_value(first) => {
                    self.only_cell().map(str::to_owned)
                }
                Some(Err(earlier)) => Err(earlier),
                _ => Err(self.refuse(first, Refusal::NotWhole)),
            });
        }
        so_far.unwrap_or_else(|| Err(self.problem("the file is empty")))
    }

    /// Moves to the next value of a single column, and says whether there is one.
    pub(super) fn next_value_row(&mut self) -> Result<bool, Error> {
        if self.holds_first_value {
            self.holds_first_value = false;
        } else if !self.advance()? {
            return Ok(false);
        }
        self.refuse_blank_before()?;
        Ok(true)
    }

    /// The row's one whole number.
    pub(super) fn integer(&self) -> Result<i64, Error> {
        let cell = self.only_cell()?;
        whole_number(cell).map_err(|refusal| self.refuse(cell, refusal))
    }

    /// Moves to the next row of a table that has this many columns, and says whether there is one.
    pub(super) fn next_row_of(&mut self, width: usize) -> Result<bool, Error> {
        // Among several columns a missing value leaves its comma, so an empty line is no value.
        if width > 1 {
            return self.read_row();
        }
        self.next_value_row()
    }

    /// Fails if a blank row lies between this row and the value before it. That is how Polars writes
    /// a missing value in a table of one column.
    fn refuse_blank_before(&mut self) -> Result<(), Error> {
        match self.value_line.replace(self.line) {
            Some(last) if self.line > last + 1 => {
                let problem = "it is blank, and may stand for a missing value; \
                               fill it in, or remove this line";
                Err(Error::Csv(self.path.clone(), last + 1, problem.into()))
            }
            _ => Ok(()),
        }
    }

    /// Shows `take` the text that follows the last value, and moves past the lines that it took.
    pub(super) fn take_plain_lines(&mut self, take: impl FnOnce(&[u8]) -> Run) {
        let text = &mut self.reader.get_mut().get_mut().buffer;
        let run = take(text.buffer());
        text.consume(run.bytes);
        self.plain_lines += run.lines;
        self.value_line = Some(self.line + run.lines);
    }

    /// Moves to the next row that is not blank, and says whether there is one.
    pub(super) fn advance(&mut self) -> Result<bool, Error> {
        while self.read_row()? {
            if self.is_missing_value() || self.cells().any(|cell| !cell.is_empty()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn read_row(&mut self) -> Result<bool, Error> {
        self.reader.get_mut().set_limit(MAX_ROW_BYTES);
        let line_before = self.reader.position().line();
        let read = self.reader.read_record(&mut self.row);
        let line_after = self.reader.position().line();
        let breaks = self
            .row
            .as_slice()
            .bytes()
            .filter(|&byte| byte == b'\n')
            .count() as u64;
        // A row's own position is that of the blank lines before it, so count back from its end.
        let first_line = line_after.saturating_sub(1 + breaks).max(line_before);
        self.line = self.plain_lines + first_line;
        let has_row = match read {
            Ok(has_row) => has_row,
            Err(error) if error.is_io_error() => {
                return Err(Error::Read(self.path.clone(), error.into()));
            }
            Err(_) => {
                return Err(self.problem("this is not UTF-8 text; save the file as CSV UTF-8"));
            }
        };
        if breaks > 0 {
            return Err(self.problem("a quote is not closed on this line"));
        }
        if self.reader.get_ref().limit() == 0 {
            return Err(self.problem("the row is over 1 MiB"));
        }
        Ok(has_row)
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = &str> {
        self.row.iter().map(trim_cell)
    }

    pub(super) fn width(&self) -> usize {
        self.row.len()
    }

    /// Each cell, and whether it had quotes. The `csv` crate does not tell that, but the line does.
    pub(super) fn cells_with_quoting(&self) -> impl Iterator<Item = (&str, bool)> {
        let line = &self.reader.get_ref().get_ref().last_line;
        let mut start = 0;
        self.row.iter().map(move |cell| {
            let is_quoted = line.get(start) == Some(&b'"');
            let quotes = if is_quoted {
                2 + cell.matches('"').count()
            } else {
                0
            };
            start += cell.len() + quotes + 1;
            (trim_cell(cell), is_quoted)
        })
    }

    /// Whether the row is `""`, as pandas writes a missing value in a table of one column.
    fn is_missing_value(&self) -> bool {
        // The reader skips an empty line, so a lone empty cell had quotes. Padding hides them from it.
        let had_quotes = self.row.len() == 1 && self.row[0].is_empty();
        let has_quotes = self.row[0].contains('"');
        (had_quotes || has_quotes) && trim_cell(&self.row[0]).is_empty()
    }

    fn only_cell(&self) -> Result<&str, Error> {
        if let Some(more) = self.cells().skip(1).find(|cell| !cell.is_empty()) {
            let problem = format!("{more:?} is in another column; only one can be loaded");
            return Err(self.problem(problem));
        }
        Ok(trim_cell(&self.row[0]))
    }

    fn is_known_header(&self) -> bool {
        self.cells()
            .any(|cell| cell.eq_ignore_ascii_case("data") || cell.eq_ignore_ascii_case("x"))
    }

    /// Whether the row is meant as a value, usable or not, and so cannot be a title.
    fn is_value(&self) -> bool {
        let first = trim_cell(&self.row[0]);
        if first.parse::<f64>().is_ok() || whole_number(first) != Err(Refusal::NotWhole) {
            return true;
        }
        let whole_row = self.row.as_slice();
        let has_words = whole_row.contains(char::is_alphabetic);
        let is_date = first.matches(['-', '/']).count() >= 2;
        resembles_value(whole_row) && !has_words && !is_date
    }

    fn refuse(&self, cell: &str, refusal: Refusal) -> Error {
        let quoted: String = cell.chars().take(QUOTED_CHARS).collect();
        self.problem(match refusal {
            Refusal::NotWhole if cell.is_empty() => {
                "the value is missing; fill it in, or remove this line".into()
            }
            Refusal::NotWhole => format!("{quoted:?} is not an integer in plain digits"),
            Refusal::TooLarge => format!("{cell} does not fit in a 64-bit integer"),
            Refusal::HiddenDigits => format!(
                "{quoted:?} does not show all its digits, which may have been rounded; \
                 save the column as whole numbers"
            ),
            Refusal::PointMayGroup => format!(
                "in {quoted:?} the point may be a thousands separator; \
                 save the column as whole numbers without separators"
            ),
        })
    }

    pub(super) fn problem(&self, problem: impl Into<String>) -> Error {
        Error::Csv(self.path.clone(), self.line, problem.into())
    }
}
