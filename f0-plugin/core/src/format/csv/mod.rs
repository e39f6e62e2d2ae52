//! Turns a piece into CSV lines.

mod decimal;
mod fixed;
mod line_table;
mod real;
mod shortest;
mod slots;

use fgdb_block::ParameterError;
use memchr::memchr_iter;

use crate::distribution::{Distribution, Draw, Integers};
use crate::format::csv::decimal::IntegerFormat;
use crate::format::csv::line_table::{BATCH_ROOM, LineTable};
pub(crate) use crate::format::csv::real::RealFormat;
use crate::settings::Settings;
use crate::stream::words::{CHUNK, Piece, RUN, Reader, Values, Words};
use crate::values::pieces::Claimed;
use crate::vector::{SPILL, ShortRange, Vectors};

/// For fewer values than this, filling a table costs more than it saves.
const MIN_VALUES_FOR_TABLE: u64 = CHUNK / 4;

/// Takes text as it is made.
pub(crate) trait Sink {
    type Error;

    /// At least that much room, after the text so far.
    fn room(&mut self, bytes: usize) -> Result<&mut [u8], Self::Error>;

    /// That many bytes at the start of the room are text now.
    fn keep(&mut self, bytes: usize);
}

trait Format<T> {
    /// The room that one line needs, which may be more than its length.
    fn line_room(&self) -> usize;

    /// Writes one line for each of at most `RUN` values at the start of `out`, and returns their length.
    fn write_lines(&self, values: &[T], out: &mut [u8]) -> usize;
}

/// The lines of a batch.
pub(crate) struct Written {
    pub(crate) bytes: usize,
    pub(crate) values: usize,
}

pub(crate) struct Renderer<'a> {
    settings: &'a Settings,
    method: Method<'a>,
}

enum Method<'a> {
    /// One column of a narrow range.
    Narrow(&'a Integers, IntegerFormat, BatchWriter),
    Integers(&'a Integers, IntegerFormat),
    Drawn(IntegerFormat),
    Reals(&'a dyn Distribution<f64>, RealFormat),
}

/// Goes from a batch's words straight to its lines.
type BatchWriter = Box<dyn Fn(&Words, &mut [u8]) -> Written + Sync>;

fn batch_writer(range: Integers) -> Option<BatchWriter> {
    if let Some(vectors) = Vectors::detect()
        && let Some(short) = ShortRange::new(range)
    {
        return Some(Box::new(move |words, out| {
            vectors.short_lines(&short, words, out)
        }));
    }
    let table = LineTable::new(range)?;
    Some(Box::new(move |words, out| table.write(words, out)))
}

impl<'a> Renderer<'a> {
    pub(crate) fn new(settings: &'a Settings) -> Result<Self, ParameterError> {
        let method = match &settings.draw {
            Draw::Integers(range) => {
                let format = IntegerFormat::new(*range);
                if settings.count >= MIN_VALUES_FOR_TABLE
                    && settings.columns.len() == 1
                    && let Some(write_batch) = batch_writer(*range)
                {
                    Method::Narrow(range, format, write_batch)
                } else {
                    Method::Integers(range, format)
                }
            }
            Draw::WithoutReplacement(range) => Method::Drawn(IntegerFormat::new(*range)),
            Draw::Reals(reals) => {
                let format = RealFormat::new(reals, settings.decimals)?;
                Method::Reals(&*reals.distribution, format)
            }
        };
        Ok(Self { settings, method })
    }

    /// The number of columns.
    pub(crate) fn width(&self) -> usize {
        self.settings.columns.len()
    }

    pub(crate) fn render<S: Sink>(&self, claimed: &Claimed, sink: &mut S) -> Result<(), S::Error> {
        let piece = claimed.piece;
        match &self.method {
            Method::Narrow(range, format, write_batch) => {
                let mut reader = Reader::new(self.settings, *range, 0, piece);
                let mut left = piece.take;
                while left > 0 {
                    if let Some(words) = reader.whole_batch(left) {
                        let written = write_batch(words, sink.room(BATCH_ROOM)?);
                        sink.keep(written.bytes);
                        left -= written.values;
                    } else {
                        left -= write_some(&mut reader, left, format, sink)?;
                    }
                }
                Ok(())
            }
            Method::Integers(range, format) => {
                write_rows(self.readers(*range, piece), piece.take, format, sink)
            }
            Method::Drawn(format) => {
                let columns = claimed.drawn.iter().map(Vec::as_slice).collect();
                write_rows(columns, piece.take, format, sink)
            }
            Method::Reals(distribution, format) => {
                write_rows(self.readers(*distribution, piece), piece.take, format, sink)
            }
        }
    }

    fn readers<T: Copy + Default>(
        &self,
        distribution: &'a dyn Distribution<T>,
        piece: Piece,
    ) -> Vec<Reader<'a, T>> {
        let reader = |column| Reader::new(self.settings, distribution, column, piece);
        (0..self.width()).map(reader).collect()
    }
}

fn write_rows<T: Copy + Default, S: Sink>(
    mut columns: Vec<impl Values<T>>,
    rows: usize,
    format: &impl Format<T>,
    sink: &mut S,
) -> Result<(), S::Error> {
    if let [column] = &mut columns[..] {
        let mut left = rows;
        while left > 0 {
            left -= write_some(column, left, format, sink)?;
        }
        return Ok(());
    }
    // Each cell is written as a line, and those that do not end a row then get a comma.
    let width = columns.len();
    let mut cells = [T::default(); RUN];
    let mut left = rows;
    while left > 0 {
        let cells = &mut cells[..left.min(RUN / width) * width];
        for row in cells.chunks_exact_mut(width) {
            for (cell, column) in row.iter_mut().zip(&mut columns) {
                *cell = column.take(1)[0];
            }
        }
        let room = sink.room(cells.len() * format.line_room() + SPILL)?;
        let length = format.write_lines(cells, room);
        let mut ends = [0; RUN];
        for (end, place) in ends.iter_mut().zip(memchr_iter(b'\n', &room[..length])) {
            *end = place;
        }
        for row in ends[..cells.len()].chunks_exact(width) {
            for &end in &row[..width - 1] {
                room[end] = b',';
            }
        }
        sink.keep(length);
        left -= cells.len() / width;
    }
    Ok(())
}

/// Writes up to `most` of a single column's values, and returns how many.
fn write_some<T, S: Sink>(
    column: &mut impl Values<T>,
    most: usize,
    format: &impl Format<T>,
    sink: &mut S,
) -> Result<usize, S::Error> {
    let values = column.take(most.min(RUN));
    let bytes = format.write_lines(
        values,
        sink.room(values.len() * format.line_room() + SPILL)?,
    );
    sink.keep(bytes);
    Ok(values.len())
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use super::*;
    use crate::values::pieces::Pieces;
    use crate::vector::ARE_HIDDEN;

    /// It gives no more room than is asked for.
    #[derive(Default)]
    struct Text {
        kept: Vec<u8>,
        room: Vec<u8>,
    }

    impl Sink for Text {
        type Error = Infallible;

        fn room(&mut self, bytes: usize) -> Result<&mut [u8], Infallible> {
            self.room.resize(bytes, 0);
            Ok(&mut self.room)
        }

        fn keep(&mut self, bytes: usize) {
            self.kept.extend(&self.room[..bytes]);
        }
    }

    fn text(settings: &Settings) -> Vec<u8> {
        let renderer = Renderer::new(settings).unwrap();
        let mut text = Text::default();
        for claimed in Pieces::new(settings).unwrap() {
            let Ok(()) = renderer.render(&claimed, &mut text);
        }
        text.kept
    }

    /// On a processor without the vectors, both runs are scalar.
    #[test]
    fn the_scalar_path_gives_the_bytes_of_the_vectors() {
        let mut cases = Vec::new();
        for bits in 0..63 {
            cases.push(format!("max={}", 1_i64 << bits));
        }
        for digits in 1..=18 {
            let power = 10_i64.pow(digits);
            cases.push(format!("min={} max={}", 1 - power, power - 1));
            cases.push(format!("min={} max={}", power - 9, power - 1));
            cases.push(format!("min={} max={}", -power - 5000, 5000 - power));
            cases.push(format!("min={} max={}", power - 5, power + 5000));
        }
        cases.extend(["max=999", "min=3 max=502"].map(String::from));
        cases.push(format!("min={} max={}", i64::MIN, i64::MIN + 9));
        cases.push(format!("min={} max={}", i64::MIN, i64::MAX));
        for decimals in 0..=15 {
            for kind in [
                "normal sd=0.01",
                "exponential",
                "uniform low=-1e6 high=-99990",
                "uniform low=-1",
            ] {
                cases.push(format!("distribution={kind} decimals={decimals}"));
            }
        }
        for kind in [
            "normal",
            "exponential rate=1e-4",
            "uniform high=0.1",
            "normal columns=a,b,c",
        ] {
            cases.push(format!("distribution={kind}"));
        }
        for case in cases {
            let params = format!("seed=5 n=17000 offset=60001 {case}");
            let pairs = params.split(' ').map(|pair| pair.split_once('=').unwrap());
            let settings = Settings::parse(pairs).unwrap();
            let [scalar, quickest] = [true, false].map(|are_hidden| {
                ARE_HIDDEN.set(are_hidden);
                text(&settings)
            });
            assert!(scalar == quickest, "{case}");
        }
    }
}
