//! The rows of a data.csv, as types of `serde`.

use std::collections::HashSet;
use std::marker::PhantomData;

use csv::{ByteRecord, ErrorKind};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::table::reader::TableReader;
use crate::table::writer::unwritable;
use crate::{Call, Result};

/// The rows of an input's data.csv. Reading them reports progress, and fails once the run is
/// cancelled. An error has its line, and is the last item.
pub struct Rows<'a, T> {
    table: TableReader<'a>,
    header: ByteRecord,
    rows: PhantomData<T>,
}

impl Call<'_> {
    /// The rows under the header of an input's data.csv, which is read as for
    /// [`read_column`](Self::read_column). Spaces around a cell do not count.
    ///
    /// A struct takes the columns that have the names of its fields, and a tuple takes them in
    /// their order. An empty cell is `None` for an `Option`, and an error for a number.
    pub fn read_rows<T: DeserializeOwned>(&self, input: usize) -> Result<Rows<'_, T>> {
        let table = TableReader::open(self, input)?;
        table.require_header()?;
        let mut names = HashSet::new();
        for name in table.header.iter().filter(|name| !name.is_empty()) {
            if !names.insert(name) {
                return Err(table.error(format!("it has the column `{name}` more than once")));
            }
        }
        Ok(Rows {
            header: table.header.iter().collect(),
            table,
            rows: PhantomData,
        })
    }

    /// Writes the result's data.csv as [`write_column`](Self::write_column) does, but with several
    /// columns. A row is a tuple, or a struct whose fields have the header's names in its order.
    pub fn write_rows<T: Serialize>(
        &self,
        header: &[&str],
        rows: impl IntoIterator<Item = Result<T>>,
    ) -> Result {
        let mut is_first = true;
        self.write_table(header, rows.into_iter(), |writer, row| {
            if is_first {
                require_fields(header, &row)?;
                is_first = false;
            }
            writer.serialize(row).map_err(unwritable)
        })
    }
}

/// Fails if the row is a struct whose values would come under other names than their own.
fn require_fields(header: &[&str], row: &impl Serialize) -> Result {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.serialize(row).map_err(unwritable)?;
    let text = writer.into_inner()?;
    let mut reader = csv::Reader::from_reader(&text[..]);
    let first_line = reader.headers()?.clone();
    // Only a struct has given a line of names before its values.
    if reader.records().next().is_some() && first_line != *header {
        let fields = Vec::from_iter(&first_line);
        return Err(unwritable(format!(
            "the header is {header:?}, and the rows have {fields:?}"
        )));
    }
    Ok(())
}

impl<T: DeserializeOwned> Iterator for Rows<'_, T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        self.table.next_as(|table| {
            table.row.trim();
            let row = table.row.deserialize(Some(&self.header));
            row.map_err(|error| table.error(in_words(&error, &table.header)))
        })
    }
}

fn in_words(error: &csv::Error, header: &[String]) -> String {
    let ErrorKind::Deserialize { err: cause, .. } = error.kind() else {
        return error.to_string();
    };
    match cause.field().and_then(|field| header.get(field as usize)) {
        Some(column) => format!("in the column `{column}`: {}", cause.kind()),
        None => cause.kind().to_string(),
    }
}

#[cfg(test)]
mod tests {
    use serde::{Deserialize, Serialize};

    use crate::testing::Trial;
    use crate::{Block, Call, Manifest, Parameter, Result};

    #[derive(Deserialize, Serialize)]
    struct Patient {
        name: String,
        mass: f64,
        age: Option<u8>,
    }

    struct Copies;

    impl Block for Copies {
        const NOTATION: &str = "y=copies(x)";

        fn manifest() -> Manifest {
            let header = Parameter::string("header", "").default("name mass age");
            Manifest::new("1", "", [header])
        }

        fn run(call: &Call) -> Result {
            let header: String = call.params().get("header")?;
            match Vec::from_iter(header.split(' '))[..] {
                ["a", "b"] => call.write_rows(&["a", "b"], call.read_rows::<(i64, f64)>(0)?),
                ref names => call.write_rows(names, call.read_rows::<Patient>(0)?),
            }
        }
    }

    fn copies(text: &str) -> Trial {
        Trial::of::<Copies>().input(text)
    }

    #[test]
    fn a_struct_takes_its_columns_by_name_and_a_tuple_by_place() {
        let text = "\u{feff}id, age ,mass,name\r\n1,40, 61.5,\"佐藤, A\"\r\n\r\n2,,7e1,B\r\n";
        let expected = "name,mass,age\n\"佐藤, A\",61.5,40\nB,70.0,\n";
        assert_eq!(copies(text).run().text("data.csv"), expected);
        assert_eq!(
            copies("name,mass\n").run().text("data.csv"),
            "name,mass,age\n"
        );
        let pairs = copies("x,y\n1,2\n").param("header", "a b");
        assert_eq!(pairs.run().text("data.csv"), "a,b\n1,2.0\n");
    }

    #[test]
    fn an_error_has_its_line_and_its_column_and_leaves_no_file() {
        for (trial, cause) in [
            (
                copies("name,mass\nA,1\nB,NA\n"),
                "line 3: in the column `mass`: invalid float",
            ),
            (copies("name,mass\nA,\n"), "line 2: in the column `mass`"),
            (copies("name,age\nA,1\n"), "line 2: missing field `mass`"),
            (copies("name,mass\nA,1,000\n"), "line 2: it has 3 cell(s)"),
            (
                copies("mass,name,mass\n"),
                "line 1: it has the column `mass` more than once",
            ),
            (
                copies("1,2\n3,4\n").param("header", "a b"),
                "line 1: `1` may be a value",
            ),
            (
                copies("name,mass\nA,1\n").param("header", "mass name age"),
                "the rows have [\"name\", \"mass\", \"age\"]",
            ),
        ] {
            let outcome = trial.run();
            let error = outcome.error.unwrap();
            assert!(error.contains(cause), "{error}");
            assert!(outcome.files.is_empty());
        }
    }
}
