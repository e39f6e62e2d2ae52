//! Reading one column of integers from a CSV file as people save it, never dropping a value.
//!
//! Lines that hold an integer just as f0 would write it are taken in bulk, by `plain`. Every other
//! line goes through the `csv` crate, in `rows`.

mod plain;
mod rows;
mod text;

use std::io::{BufWriter, Write};
use std::path::Path;

use crate::error::Error;
use crate::load::rows::Rows;
use crate::save::write_header;

/// Loads the values of a CSV file, or of the data.csv in a folder.
///
/// The header may be `data` or `x` in any case, with title lines above it; any other single line;
/// or missing. Anything else that is not one whole number a row is an error that gives its line.
pub fn load_data_from_csv(path: impl AsRef<Path>) -> Result<Vec<i64>, Error> {
    let mut rows = Rows::open(path.as_ref())?;
    rows.header()?;
    let mut values = Vec::new();
    while let Some(value) = rows.value()? {
        values.push(value);
        rows.take_plain_lines(|text| Ok(plain::scan(text, |value| values.push(value))))?;
    }
    Ok(values)
}

/// Prints what [`load_data_from_csv`] would load, under its header, without holding it in memory.
pub fn display_csv(path: impl AsRef<Path>, out: impl Write) -> Result<(), Error> {
    let mut rows = Rows::open(path.as_ref())?;
    let mut out = BufWriter::with_capacity(1 << 16, out);
    write_header(&rows.header()?, &mut out).map_err(Error::Display)?;
    while let Some(value) = rows.value()? {
        writeln!(out, "{value}").map_err(Error::Display)?;
        rows.take_plain_lines(|text| {
            let run = plain::scan(text, |_| {});
            out.write_all(&text[..run.bytes]).map_err(Error::Display)?;
            Ok(run)
        })?;
    }
    out.flush().map_err(Error::Display)
}
