//! Reading one column of integers from a CSV file as people save it, never dropping a value.
//!
//! Lines that hold an integer just as f0 would write it are taken in bulk, by `plain`. Every other
//! line goes through the `csv` crate, in `rows`.

mod plain;
mod rows;
mod table;
mod text;

use std::io::Write;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use fgdb_block::host::with_default_floats;

use crate::destination::folder::write_header;
use crate::error::Error;
use crate::read::rows::Rows;

/// How many values the reading thread hands over at a time.
const BATCH: usize = 1 << 15;
/// The same for text that is printed, and how many such pieces there are.
const PIECE_BYTES: usize = 1 << 18;
const PIECES: usize = 4;

/// Loads the values of a CSV file, or of the data.csv in a folder.
///
/// The header may be `data` or `x` in any case, with title lines above it; any other single line;
/// or missing. Anything else that is not one whole number a row is an error that gives its line.
pub fn load_data_from_csv(path: impl AsRef<Path>) -> Result<Vec<i64>, Error> {
    with_default_floats(|_| load(Rows::open(path.as_ref())?))
}

/// Prints any file that f0 can write, or what [`load_data_from_csv`] would load under its header.
/// It does not hold the file in memory.
pub fn display_csv(path: impl AsRef<Path>, mut out: impl Write) -> Result<(), Error> {
    let path = path.as_ref();
    with_default_floats(|_| {
        if table::is_table(path) {
            return table::display(Rows::open(path)?, &mut out);
        }
        display_integers(path, &mut out)
    })
}

pub(crate) fn display_integers(path: &Path, out: &mut dyn Write) -> Result<(), Error> {
    display(Rows::open(path)?, out)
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

/// A second thread reads and checks the file, since that takes longer than printing it.
fn display(mut rows: Rows, mut out: &mut dyn Write) -> Result<(), Error> {
    write_header(&[rows.header()?], &mut out).map_err(Error::Display)?;
    thread::scope(|scope| {
        let (hand_over, full_pieces) = mpsc::channel();
        let (give_back, empty_pieces) = mpsc::channel();
        for _ in 0..PIECES {
            let _ = give_back.send(Vec::new());
        }
        let reader = scope.spawn(move || read_pieces(rows, &empty_pieces, &hand_over));
        for mut piece in full_pieces {
            out.write_all(&piece).map_err(Error::Display)?;
            piece.clear();
            let _ = give_back.send(piece);
        }
        reader.join().expect("the reader does not panic")
    })?;
    out.flush().map_err(Error::Display)
}

/// Fills pieces with the values as lines, until the file or the printing ends. The values before a
/// bad line are handed over too.
fn read_pieces(
    mut rows: Rows,
    empty: &Receiver<Vec<u8>>,
    full: &Sender<Vec<u8>>,
) -> Result<(), Error> {
    for mut piece in empty {
        let filled = fill(&mut rows, &mut piece);
        let is_last = piece.len() < PIECE_BYTES;
        let _ = full.send(piece);
        filled?;
        if is_last {
            break;
        }
    }
    Ok(())
}

/// Adds `PIECE_BYTES` or somewhat more, or all that is left.
fn fill(rows: &mut Rows, piece: &mut Vec<u8>) -> Result<(), Error> {
    while piece.len() < PIECE_BYTES
        && let Some(value) = rows.value()?
    {
        writeln!(piece, "{value}").map_err(Error::Display)?;
        rows.take_plain_lines(|text| {
            let run = plain::scan(text, None);
            piece.extend_from_slice(&text[..run.bytes]);
            Ok(run)
        })?;
    }
    Ok(())
}
