//! The reader of the first release, which sent every line through `csv`. It is frozen, as the
//! oracle of the quick one.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::num::IntErrorKind;
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;

use f0_core::Error;

const DATA_FILE: &str = "data.csv";
const DEFAULT_COLUMN: &str = "data";

const MAX_ROW_BYTES: u64 = 1 << 20;

/// Loads the values of a CSV file, or of the data.csv in a folder.
///
/// The header may be `data` or `x` in any case, with title lines above it; any other single line;
/// or missing. Anything else that is not one integer a row is an error that gives its line.
pub(crate) fn load_data_from_csv(path: impl AsRef<Path>) -> Result<Vec<i64>, Error> {
    let mut rows = Rows::open(path.as_ref())?;
    rows.header()?;
    std::iter::from_fn(|| rows.value().transpose()).collect()
}

/// Prints what [`load_data_from_csv`] would load, under its header, without holding it in memory.
pub(crate) fn display_csv(path: impl AsRef<Path>, out: impl Write) -> Result<(), Error> {
    let mut rows = Rows::open(path.as_ref())?;
    let mut out = BufWriter::with_capacity(1 << 16, out);
    let mut header = csv::Writer::from_writer(&mut out);
    header.write_record([rows.header()?]).unwrap();
    drop(header);
    while let Some(value) = rows.value()? {
        writeln!(out, "{value}").map_err(Error::Display)?;
    }
    out.flush().map_err(Error::Display)
}

/// A cell without its padding, the quotes that padding hid, and empty cells after `;` or a tab.
pub(crate) fn tidy(cell: &str) -> &str {
    let padding = |c: char| c.is_whitespace() || c == '\u{feff}';
    let cell = cell
        .trim_start_matches(padding)
        .trim_end_matches(|c| padding(c) || c == ';');
    cell.strip_prefix('"')
        .and_then(|cell| cell.strip_suffix('"'))
        .map_or(cell, str::trim)
}

/// Whether taking this cell for a header could drop a value: `1.5`, `12x`, `$3`, `N/A`, `#DIV/0!`.
pub(crate) fn resembles_value(cell: &str) -> bool {
    const MISSING: [&str; 6] = ["na", "n/a", "#n/a", "null", "none", "-"];
    let starts_with_digit = |part: &str| {
        part.chars()
            .find(|c| c.is_alphanumeric())
            .is_some_and(char::is_numeric)
    };
    cell.split([';', '\t']).any(starts_with_digit)
        || cell.parse::<f64>().is_ok()
        || (cell.starts_with('#') && cell.ends_with(['!', '?']))
        || MISSING
            .iter()
            .any(|marker| cell.eq_ignore_ascii_case(marker))
}

struct Rows {
    path: PathBuf,
    reader: csv::Reader<io::Take<Box<dyn Read>>>,
    row: csv::StringRecord,
    line: u64,
    /// The current row is the first value, which the search for the header ran into.
    held: bool,
}

impl Rows {
    fn open(path: &Path) -> Result<Self, Error> {
        let path = if path.is_dir() {
            path.join(DATA_FILE)
        } else {
            path.into()
        };
        let file = File::open(&path).map_err(|error| Error::Read(path.clone(), error))?;
        let text = DecodeReaderBytesBuilder::new().strip_bom(true).build(file);
        let text: Box<dyn Read> = Box::new(
            LineFeeds {
                inner: text,
                after_return: false,
            }
            .chain(&b"\n"[..]),
        );
        let reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .from_reader(text.take(0));
        Ok(Self {
            path,
            reader,
            row: csv::StringRecord::new(),
            line: 1,
            held: false,
        })
    }

    fn problem(&self, problem: impl Into<String>) -> Error {
        Error::Csv(self.path.clone(), self.line, problem.into())
    }

    /// Moves to the next row that is not blank.
    fn advance(&mut self) -> Result<bool, Error> {
        loop {
            self.reader.get_mut().set_limit(MAX_ROW_BYTES);
            let start = self.reader.position().line();
            let read = self.reader.read_record(&mut self.row);
            let breaks = self
                .row
                .as_slice()
                .bytes()
                .filter(|&byte| byte == b'\n')
                .count() as u64;
            // A row's own position is that of the blank lines before it, so count back from its end.
            self.line = self
                .reader
                .position()
                .line()
                .saturating_sub(1 + breaks)
                .max(start);
            match read {
                Err(error) if error.is_io_error() => {
                    return Err(Error::Read(self.path.clone(), error.into()));
                }
                Err(_) => {
                    return Err(self.problem("this is not UTF-8 text; save the file as CSV UTF-8"));
                }
                _ if breaks > 0 => return Err(self.problem("a quote is not closed on this line")),
                _ if self.reader.get_ref().limit() == 0 => {
                    return Err(self.problem("the row is over 1 MiB"));
                }
                Ok(false) => return Ok(false),
                Ok(true) if self.row.iter().any(|cell| !tidy(cell).is_empty()) => return Ok(true),
                Ok(true) => {}
            }
        }
    }

    fn only_cell(&self) -> Result<&str, Error> {
        match self
            .row
            .iter()
            .skip(1)
            .map(tidy)
            .find(|cell| !cell.is_empty())
        {
            Some(more) => Err(self.problem(format!(
                "{more:?} is in another column; only one can be loaded"
            ))),
            None => Ok(tidy(&self.row[0])),
        }
    }

    /// Reads up to the first value, and returns the column's name.
    fn header(&mut self) -> Result<String, Error> {
        // What the lines so far amount to, unless `data` or `x` follows and makes them titles.
        let mut header = None;
        while self.advance()? {
            let first = tidy(&self.row[0]);
            if self
                .row
                .iter()
                .map(tidy)
                .any(|cell| cell.eq_ignore_ascii_case("data") || cell.eq_ignore_ascii_case("x"))
            {
                return self.only_cell().map(str::to_owned);
            }
            let wordless = !self.row.as_slice().contains(char::is_alphabetic);
            let dated = first.matches(['-', '/']).count() >= 2;
            if first.parse::<f64>().is_ok()
                || (wordless && resembles_value(self.row.as_slice()) && !dated)
            {
                self.held = true;
                return header.unwrap_or_else(|| Ok(DEFAULT_COLUMN.into()));
            }
            header = Some(match header {
                None if !resembles_value(first) => self.only_cell().map(str::to_owned),
                Some(Err(earlier)) => Err(earlier),
                _ => Err(self.not_an_integer(first)),
            });
        }
        header.unwrap_or_else(|| Err(self.problem("the file is empty")))
    }

    fn value(&mut self) -> Result<Option<i64>, Error> {
        if !std::mem::take(&mut self.held) && !self.advance()? {
            return Ok(None);
        }
        let cell = self.only_cell()?;
        cell.parse()
            .map(Some)
            .map_err(|error: std::num::ParseIntError| match error.kind() {
                IntErrorKind::PosOverflow | IntErrorKind::NegOverflow => {
                    self.problem(format!("{cell} does not fit in a 64-bit integer"))
                }
                _ => self.not_an_integer(cell),
            })
    }

    fn not_an_integer(&self, cell: &str) -> Error {
        self.problem(format!(
            "{:?} is not an integer in plain digits",
            cell.chars().take(60).collect::<String>()
        ))
    }
}

/// Turns CR and CRLF into LF, the only line end that `csv` counts.
struct LineFeeds<R> {
    inner: R,
    after_return: bool,
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.inner.read(buffer)?;
            let mut kept = 0;
            for index in 0..read {
                let byte = buffer[index];
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += usize::from(byte != b'\n' || !self.after_return);
                self.after_return = byte == b'\r';
            }
            if kept > 0 || read == 0 {
                return Ok(kept);
            }
        }
    }
}
