//! Reading one column of integers from a CSV file as people save it, never dropping a value.
//!
//! Lines that hold an integer just as f0 would write it are taken in bulk, by `plain`. Every other
//! line goes through the `csv` crate, in `rows`.

use std::io::Write;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use crate::cell::header_line;
use crate::error::Error;
use crate::read::plain;
use crate::read::rows::Rows;
use crate::read::table::{Start, line_below_numbers};

/// How many values the reading thread hands over at a time.
const BATCH: usize = 1 << 15;
/// The same for text that is printed, and how many such pieces there are.
const PIECE_BYTES: usize = 1 << 18;
const PIECES: usize = 4;

/// A second thread reads a large file, since filling fresh memory takes as long as reading.
pub(super) fn load(mut rows: Rows) -> Result<Vec<i64>, Error> {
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
    while batch.len() < BATCH && rows.next_value_row()? {
        batch.push(rows.integer()?);
        rows.take_plain_lines(|text| plain::scan(text, Some(&mut batch)));
    }
    Ok(batch)
}

/// A second thread reads and checks the file, since that takes longer than printing it.
pub(super) fn display(mut rows: Rows, start: Start, out: &mut dyn Write) -> Result<(), Error> {
    out.write_all(header_line(&[rows.header()?]).as_bytes())
        .map_err(Error::Display)?;
    thread::scope(|scope| {
        let (hand_over, full_pieces) = mpsc::channel();
        let (give_back, empty_pieces) = mpsc::channel();
        for _ in 0..PIECES {
            let _ = give_back.send(Vec::new());
        }
        let reader = scope.spawn(move || read_pieces(rows, start, &empty_pieces, &hand_over));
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
    start: Start,
    empty: &Receiver<Vec<u8>>,
    full: &Sender<Vec<u8>>,
) -> Result<(), Error> {
    for mut piece in empty {
        let filled = fill(&mut rows, start, &mut piece);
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
fn fill(rows: &mut Rows, start: Start, piece: &mut Vec<u8>) -> Result<(), Error> {
    while piece.len() < PIECE_BYTES && rows.next_value_row()? {
        match rows.integer() {
            Ok(value) => writeln!(piece, "{value}").map_err(Error::Display)?,
            Err(refusal) => match line_below_numbers(rows) {
                Some(line) if start == Start::WholeNumbersSoFar => piece.extend(line.as_bytes()),
                _ => return Err(refusal),
            },
        }
        rows.take_plain_lines(|text| {
            let run = plain::scan(text, None);
            piece.extend_from_slice(&text[..run.bytes]);
            run
        });
    }
    Ok(())
}
