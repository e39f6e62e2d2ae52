//! One column of a data.csv.

use std::any::type_name;
use std::fmt::{Display, Write as _};
use std::marker::PhantomData;
use std::str::FromStr;

use crate::table::reader::TableReader;
use crate::table::writer::unwritable;
use crate::{Call, Result};

const QUOTED_CHARS: usize = 40;

/// The values of one column of an input's data.csv. Reading them reports progress, and fails once
/// the run is cancelled. An error has its line, and is the last item.
pub struct Column<'a, T> {
    table: TableReader<'a>,
    position: usize,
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
        let table = TableReader::open(self, input)?;
        let width = table.header.len();
        if width != 1 {
            return Err(table.error(format!("it has {width} columns, not one")));
        }
        table.require_header()?;
        Ok(Column::new(table, 0))
    }

    /// The same for the column that has this header, among any number.
    pub fn read_named_column<T: FromStr>(&self, input: usize, name: &str) -> Result<Column<'_, T>> {
        let table = TableReader::open(self, input)?;
        let header = &table.header;
        let has_name = |&position: &usize| header[position] == name;
        match (0..header.len()).filter(has_name).collect::<Vec<_>>()[..] {
            [position] => Ok(Column::new(table, position)),
            [] => Err(table.error(format!("it has no column `{name}`, only {header:?}"))),
            _ => Err(table.error(format!("it has the column `{name}` more than once"))),
        }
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
        let mut cell = String::new();
        self.write_table(&[header], values.into_iter(), |writer, value| {
            cell.clear();
            write!(cell, "{value}")?;
            writer.write_record([&cell]).map_err(unwritable)
        })
    }
}

impl<'a, T> Column<'a, T> {
    fn new(table: TableReader<'a>, position: usize) -> Self {
        Self {
            table,
            position,
            values: PhantomData,
        }
    }
}

impl<T: FromStr> Iterator for Column<'_, T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        self.table.next_as(|table| value_at(table, self.position))
    }
}

fn value_at<T: FromStr>(table: &TableReader, position: usize) -> Result<T> {
    let Ok(cell) = str::from_utf8(&table.row[position]).map(str::trim) else {
        return Err(table.error("it is not UTF-8"));
    };
    if cell.is_empty() {
        return Err(table.error("the value is missing"));
    }
    let wanted = type_name::<T>();
    let unreadable = |_| {
        table.error(format!(
            "`{cell:.QUOTED_CHARS$}` cannot be read as {wanted}"
        ))
    };
    cell.parse().map_err(unreadable)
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
