//! Turns a piece into CSV lines.

mod decimal;
mod line_table;
mod real;

use fgdb_block::ParameterError;

use crate::distribution::{Distribution, Draw, Integers};
use crate::pieces::Claimed;
use crate::render::decimal::IntegerFormat;
use crate::render::line_table::{BATCH_ROOM, LineTable};
pub(crate) use crate::render::real::RealFormat;
use crate::settings::Settings;
use crate::stream::{CHUNK, Piece, Reader, Values};

/// For fewer values than this, filling a table costs more than it saves.
const MIN_VALUES_FOR_TABLE: u64 = CHUNK / 4;
/// The most values that are written in one go.
const RUN: usize = 256;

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

    /// Writes one line a value at the start of `out`, and returns their length.
    fn write_lines(&self, values: &[T], out: &mut [u8]) -> usize;
}

pub(crate) struct Renderer<'a> {
    settings: &'a Settings,
    method: Method<'a>,
}

enum Method<'a> {
    /// One column of a narrow range.
    Table(&'a Integers, IntegerFormat, Box<LineTable>),
    Integers(&'a Integers, IntegerFormat),
    Drawn(IntegerFormat),
    Reals(&'a dyn Distribution<f64>, RealFormat),
}

impl<'a> Renderer<'a> {
    pub(crate) fn new(settings: &'a Settings) -> Result<Self, ParameterError> {
        let method = match &settings.draw {
            Draw::Integers(range) => {
                let format = IntegerFormat::new(*range);
                if settings.count >= MIN_VALUES_FOR_TABLE
                    && settings.columns.len() == 1
                    && let Some(table) = LineTable::new(*range)
                {
                    Method::Table(range, format, table)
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
            Method::Table(range, format, table) => {
                let mut reader = Reader::new(self.settings, *range, 0, piece);
                let mut left = piece.take;
                while left > 0 {
                    if let Some(words) = reader.whole_batch(left) {
                        let written = table.write(words, sink.room(BATCH_ROOM)?);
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

fn write_rows<T, S: Sink>(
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
    for _ in 0..rows {
        let room = sink.room(columns.len() * format.line_room())?;
        let mut end = 0;
        for column in &mut columns {
            end += format.write_lines(column.take(1), &mut room[end..]);
            room[end - 1] = b',';
        }
        room[end - 1] = b'\n';
        sink.keep(end);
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
    let bytes = format.write_lines(values, sink.room(values.len() * format.line_room())?);
    sink.keep(bytes);
    Ok(values.len())
}
