//! Reading one column of integers from a CSV file as people save it, never dropping a value.
//!
//! Lines that hold an integer just as f0 would write it are taken in bulk, by `plain`. Every other
//! line goes through the `csv` crate, in `rows`.

mod plain;
mod rows;
mod text;

use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::mpsc;
use std::thread;

use crate::error::Error;
use crate::load::rows::Rows;
use crate::save::write_header;

/// How many values the reading thread hands over at a time.
const BATCH: usize = 1 << 15;

/// Loads the values of a CSV file, or of the data.csv in a folder.
///
/// The header may be `data` or `x` in any case, with title lines above it; any other single line;
/// or missing. Anything else that is not one whole number a row is an error that gives its line.
pub fn load_data_from_csv(path: impl AsRef<Path>) -> Result<Vec<i64>, Error> {
    load(Rows::open(path.as_ref())?)
}

/// Prints what [`load_data_from_csv`] would load, under its header, without holding it in memory.
pub fn display_csv(path: impl AsRef<Path>, mut out: impl Write) -> Result<(), Error> {
    display(Rows::open(path.as_ref())?, &mut out)
}

// These two are not generic, so that they are compiled with this crate's optimisation and not with
// the caller's.

/// A second thread reads a large file, since filling fresh memory takes as long as reading.
fn load(mut rows: Rows) -> Result<Vec<i64>, Error> {
    rows.header()?;
    let mut values = read_batch(&mut rows)?;
    if values.len() >= BATCH {
        thread::scope(|scope| {
            let (sender, batches) = mpsc::sync_channel(4);
            let reader = scope.spawn(move || {
                loop {
                    let batch = read_batch(&mut rows)?;
                    if batch.is_empty() || sender.send(batch).is_err() {
                        return Ok::<_, Error>(());
                    }
                }
            });
            for batch in batches {
                values.extend(batch);
            }
            reader.join().expect("the reader does not panic")
        })?;
    }
    values.shrink_to_fit();
    Ok(values)
}

/// Reads `BATCH` values or somewhat more, or all that are left.
fn read_batch(rows: &mut Rows) -> Result<Vec<i64>, Error> {
    let mut batch = Vec::with_capacity(2 * BATCH);
    while batch.len() < BATCH
        && let Some(value) = rows.value()?
    {
        batch.push(value);
        rows.take_plain_lines(|text| Ok(plain::scan(text, Some(&mut batch))))?;
    }
    Ok(batch)
}

fn display(mut rows: Rows, out: &mut dyn Write) -> Result<(), Error> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    write_header(&rows.header()?, &mut out).map_err(Error::Display)?;
    while let Some(value) = rows.value()? {
        writeln!(out, "{value}").map_err(Error::Display)?;
        rows.take_plain_lines(|text| {
            let run = plain::scan(text, None);
            out.write_all(&text[..run.bytes]).map_err(Error::Display)?;
            Ok(run)
        })?;
    }
    out.flush().map_err(Error::Display)
}
