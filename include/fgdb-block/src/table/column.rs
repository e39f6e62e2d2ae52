//! Reading and writing one column of a data.csv.

use std::any::type_name;
use std::fmt::{Display, Write as _};
use std::fs::{self, File};
use std::io::Seek;
use std::marker::PhantomData;
use std::path::Path;
use std::str::FromStr;

use csv::{ByteRecord, ReaderBuilder};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use crate::held::when_released;
use crate::host::{LineFeeds, Notation};
use crate::{Call, Result};

const DATA_FILE: &str = "data.csv";
const ROWS_A_REPORT: u64 = 4096;
const QUOTED_CHARS: usize = 40;
const MISSING: [&str; 5] = ["NA", "N/A", "#N/A", "null", "None"];

/// The values of one column of an input's data.csv. Reading them reports progress, and fails once
/// the run is cancelled. An error has its line, and is the last item.
pub struct Column<'a, T> {
    call: &'a Call<'a>,
    /// Such as "x's data.csv".
    source: String,
    /// This shares its position with the file that is being read.
    file: File,
    reader: csv::Reader<LineFeeds<DecodeReaderBytes<File, Vec<u8>>>>,
    row: ByteRecord,
    /// The line of `row`.
    line: u64,
    width: usize,
    position: usize,
    rows_read: u64,
    has_ended: bool,
    values: PhantomData<T>,
}

impl Call<'_> {
    /// The values under the header of an input's data.csv, which must have one column. `input`
    /// counts from 0.
    ///
    /// The file may be UTF-8, or UTF-16 with a byte-order mark, and have any line ends. A cell that
    /// is empty, or no `T`, is an error. So is a blank line between values, which may be a missing
    /// one, and a line break within a cell, which may be a quote that is not closed.
    pub fn read_column<T: FromStr>(&self, input: usize) -> Result<Column<'_, T>> {
        let column = Column::open(self, input)?;
        if column.width != 1 {
            return Err(column.error(format!("it has {} columns, not one", column.width)));
        }
        let header = String::from_utf8_lossy(&column.row[0]);
        if resembles_value(header.trim()) {
            let problem = format!("`{header}` may be a value, and a header must come first");
            return Err(column.error(problem));
        }
        Ok(column)
    }

    /// The same for the column that has this header, among any number.
    pub fn read_named_column<T: FromStr>(&self, input: usize, name: &str) -> Result<Column<'_, T>> {
        let mut column = Column::open(self, input)?;
        let headers: Vec<_> = column.row.iter().map(String::from_utf8_lossy).collect();
        let has_name = |&position: &usize| headers[position].trim() == name;
        match (0..headers.len()).filter(has_name).collect::<Vec<_>>()[..] {
            [position] => column.position = position,
            [] => return Err(column.error(format!("it has no column `{name}`, only {headers:?}"))),
            _ => return Err(column.error(format!("it has the column `{name}` more than once"))),
        }
        Ok(column)
    }

    /// Writes the result's data.csv: the header, and a value a line. It stops at the first error,
    /// or once the run is cancelled, and then leaves no file.
    ///
    /// Progress is reported if the number of values is known, as that of `(0..n).map(..)` is.
    pub fn write_column<T: Display>(
        &self,
        header: &str,
        values: impl IntoIterator<Item = Result<T>>,
    ) -> Result {
        let path = self.output_dir().join(DATA_FILE);
        let draft = path.with_extension("csv.part");
        let mut written = self.write_rows(&draft, header, values.into_iter());
        if written.is_ok() {
            written = when_released(|| fs::rename(&draft, &path)).map_err(unwritable);
        }
        if written.is_err() {
            let _ = when_released(|| fs::remove_file(&draft));
        }
        written
    }

    fn write_rows<T: Display>(
        &self,
        path: &Path,
        header: &str,
        values: impl Iterator<Item = Result<T>>,
    ) -> Result {
        let (least, most) = values.size_hint();
        let total = most.filter(|&most| most == least);
        let mut writer = csv::Writer::from_path(path).map_err(unwritable)?;
        writer.write_record([header]).map_err(unwritable)?;
        let mut cell = String::new();
        for (done, value) in (0..).zip(values) {
            if done % ROWS_A_REPORT == 0 {
                match total {
                    Some(total) => self.progress(done, total as u64)?,
                    None => self.stop_if_cancelled()?,
                }
            }
            cell.clear();
            write!(cell, "{}", value?)?;
            writer.write_record([&cell]).map_err(unwritable)?;
        }
        writer.flush().map_err(unwritable)?;
        match total {
            Some(total) => self.progress(total as u64, total as u64),
            None => Ok(()),
        }
    }
}

/// Whether taking this cell for a header could drop a value, such as `−5`, `12x` or `NA`.
fn resembles_value(cell: &str) -> bool {
    let first = cell.chars().find(|c| c.is_alphanumeric());
    let is_missing = MISSING.iter().any(|mark| cell.eq_ignore_ascii_case(mark));
    first.is_none_or(char::is_numeric) || is_missing || cell.parse::<f64>().is_ok()
}

fn unwritable(cause: impl Display) -> Box<dyn std::error::Error + Send + Sync> {
    format!("cannot write {DATA_FILE}: {cause}").into()
}

impl<'a, T: FromStr> Column<'a, T> {
    /// Reads as far as the header.
    fn open(call: &'a Call<'a>, input: usize) -> Result<Self> {
        let names = Notation::parse(call.notation).map_or(Vec::new(), |notation| notation.inputs);
        let (Some(name), Some(folder)) = (names.get(input), call.inputs().get(input)) else {
            return Err(format!("`{}` has no input {input}, counted from 0", call.notation).into());
        };
        let source = format!("{name}'s {DATA_FILE}");
        let file = File::open(folder.join(DATA_FILE))
            .map_err(|cause| format!("cannot read {source}: {cause}"))?;
        let decoded = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(file.try_clone()?);
        let mut column = Self {
            call,
            source,
            file,
            reader: ReaderBuilder::new()
                .has_headers(false)
                .flexible(true)
                .from_reader(LineFeeds::new(decoded)),
            row: ByteRecord::new(),
            line: 0,
            width: 0,
            position: 0,
            rows_read: 0,
            has_ended: false,
            values: PhantomData,
        };
        if !column.read_row()? {
            return Err(format!("{} is empty", column.source).into());
        }
        column.width = column.row.len();
        Ok(column)
    }

    fn read_row(&mut self) -> Result<bool> {
        let has_row = self.reader.read_byte_record(&mut self.row);
        let has_row = has_row.map_err(|cause| format!("cannot read {}: {cause}", self.source))?;
        // An open quote would take in the rows after it.
        if self.row.as_slice().contains(&b'\n') {
            self.line += 1;
            return Err(self.error("a quote is not closed on its line"));
        }
        // Every row ends in a line feed, so it ends just before the reader's line.
        self.line = self.reader.position().line() - 1;
        Ok(has_row)
    }

    fn read_value(&mut self) -> Result<Option<T>> {
        let next_line = self.line + 1;
        let has_row = self.read_row()?;
        if !has_row || self.rows_read.is_multiple_of(ROWS_A_REPORT) {
            let (done, total) = (self.file.stream_position()?, self.file.metadata()?.len());
            self.call.progress(done, total)?;
        }
        if !has_row {
            return Ok(None);
        }
        self.rows_read += 1;

        if self.width == 1 && self.line > next_line {
            self.line = next_line;
            return Err(self.error("it is blank, and may stand for a missing value"));
        }
        if self.row.len() != self.width {
            let (cells, width) = (self.row.len(), self.width);
            return Err(self.error(format!(
                "it has {cells} cell(s), and the header has {width}"
            )));
        }
        let Ok(cell) = str::from_utf8(&self.row[self.position]).map(str::trim) else {
            return Err(self.error("it is not UTF-8"));
        };
        if cell.is_empty() {
            return Err(self.error("the value is missing"));
        }
        match cell.parse() {
            Ok(value) => Ok(Some(value)),
            Err(_) => {
                let wanted = type_name::<T>();
                Err(self.error(format!(
                    "`{cell:.QUOTED_CHARS$}` cannot be read as {wanted}"
                )))
            }
        }
    }

    fn error(&self, problem: impl Display) -> Box<dyn std::error::Error + Send + Sync> {
        format!("{}, line {}: {problem}", self.source, self.line).into()
    }
}

impl<T: FromStr> Iterator for Column<'_, T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        if self.has_ended {
            return None;
        }
        let value = self.read_value().transpose();
        self.has_ended = !matches!(value, Some(Ok(_)));
        value
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Trial;
    use crate::{Block, Call, Manifest, Parameter, Result};

    struct Doubles;

    impl Block for Doubles {
        const NOTATION: &str = "y=doubles(x)";

        fn manifest() -> Manifest {
            let count = Parameter::integer("count", "Counts in place of reading");
            Manifest::new("1", "", [Parameter::string("column", ""), count])
        }

        fn run(call: &Call) -> Result {
            if let Some(count) = call.params().optional::<u32>("count")? {
                return call.write_column("i", (0..count).map(Ok));
            }
            let values = match call.params().optional::<String>("column")? {
                Some(name) => call.read_named_column::<f64>(0, &name)?,
                None => call.read_column(0)?,
            };
            call.write_column("y", values.map(|x| Ok(2.0 * x?)))
        }
    }

    fn doubles(text: impl AsRef<[u8]>) -> Trial {
        Trial::of::<Doubles>().input(text)
    }

    #[test]
    fn a_file_as_people_save_it_gives_the_same_values() {
        let utf_16 = "\u{feff}x\r\n1\r\n2.5\r\n".encode_utf16();
        let utf_16: Vec<_> = utf_16.flat_map(u16::to_le_bytes).collect();
        for text in [
            &b"x\n1\n2.5"[..],
            b"\xef\xbb\xbf\"x\"\r\n\"1\"\r\n 2.5 \r\n\r\n",
            b"\nx\r1\r2.5\r",
            b"x\r\r\n1\r\r\n25e-1\r\r\n",
            b"\x92\x6c\n1\n2.5\n",
            &utf_16,
        ] {
            assert_eq!(doubles(text).run().text("data.csv"), "y\n2\n5\n");
        }
        let named = doubles("a, b\n\"one, two\",1\n\n,2.5\n").param("column", "b");
        assert_eq!(named.run().text("data.csv"), "y\n2\n5\n");
    }

    #[test]
    fn an_error_has_its_line_and_leaves_no_file() {
        for (text, cause) in [
            ("x\n1\nNA\n", "line 3: `NA` cannot be read as f64"),
            ("\r\nx\r\n1\r\n\"\"", "line 4: the value is missing"),
            ("x\r\n1\r\n\r\n2\r\n", "line 3: it is blank"),
            (
                "x\r1,000\r",
                "line 2: it has 2 cell(s), and the header has 1",
            ),
            ("\u{feff}1\n2\n", "line 1: `1` may be a value"),
            ("−５\n2\n", "line 1: `−５` may be a value"),
            ("NA\n2\n", "line 1: `NA` may be a value"),
            ("x\r1\r\r2\r", "line 3: it is blank"),
            ("\"x\n1\n2\n", "line 1: a quote is not closed"),
            ("a,b\n1,2\n", "line 1: it has 2 columns"),
        ] {
            let outcome = doubles(text).run();
            let error = outcome.error.unwrap();
            assert!(
                error.starts_with(&format!("x's data.csv, {cause}")),
                "{error}"
            );
            assert!(outcome.files.is_empty());
        }
        for (trial, cause) in [
            (
                doubles("a,b\n1,\"open\n2,\"again\n3,c").param("column", "a"),
                "line 2: a quote is not closed",
            ),
            (doubles(""), "x's data.csv is empty"),
            (doubles("a,b").param("column", "c"), "no column `c`"),
            (doubles("a,a").param("column", "a"), "more than once"),
            (
                Trial::of::<Doubles>().input_files([("other", "")]),
                "cannot read x's data.csv",
            ),
        ] {
            assert!(trial.run().error.unwrap().contains(cause), "{cause}");
        }
    }

    #[test]
    fn reading_and_writing_report_progress_and_stop_when_cancelled() {
        let reads = doubles(format!("x\n{}", "1\n".repeat(20_000)));
        let counts = doubles("").param("count", 20_000);
        for (trial, total) in [(reads, 40_002), (counts, 20_000)] {
            let progress = trial.run().progress;
            assert!(progress.is_sorted() && progress.len() == 6, "{progress:?}");
            assert_eq!(progress[5], (total, total));
            let cancelled = trial.cancel_after(2).run();
            assert_eq!(cancelled.error.unwrap(), "cancelled");
            assert!(cancelled.files.is_empty());
        }
    }
}
