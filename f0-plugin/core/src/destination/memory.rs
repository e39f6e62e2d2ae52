//! The values in memory, as a program would read them from data.csv.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use bytemuck::allocation::{cast_vec, try_zeroed_vec};
use fgdb_block::ParameterError;
use fgdb_block::host::with_default_floats;

use crate::destination::threads::{KeepGoing, lock, on_threads, thread_count};
use crate::error::{Error, too_large};
use crate::settings::checked::Settings;
use crate::settings::variable::Kind;
use crate::stream::words::CHUNK;
use crate::values::pieces::{Piece, Pieces};

/// Each thread needs up to 30 kB for each column.
const MAX_THREADS_TIMES_COLUMNS: usize = 768;
const MAX_THREADS: usize = 16;
/// A thread claims up to this many chunks in a row. Fresh memory may come in pages of four chunks,
/// and two threads that touch one such page both pay for clearing it.
const MAX_CLAIMED_CHUNKS: u64 = 32;

/// The values of one column.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Column {
    /// Integers and counts, or a choice among integers.
    Integers(Vec<i64>),
    /// Any other numbers, rounded to `decimals` if that is given.
    Reals(Vec<f64>),
    /// A choice among values that are not all numbers.
    Labels {
        /// The values as they were typed.
        labels: Vec<String>,
        /// For each row, the place of its label.
        places: Vec<i64>,
    },
}

/// The values of each column, if all have one type.
#[derive(Clone, Debug, PartialEq)]
pub enum Columns {
    /// As [`Column::Integers`].
    Integers(Vec<Vec<i64>>),
    /// As [`Column::Reals`].
    Reals(Vec<Vec<f64>>),
}

/// The columns that `settings` describe, in the order of [`Settings::columns`].
pub fn generate_table(settings: &Settings) -> Result<Vec<Column>, Error> {
    let columns = settings.variables.iter().zip(generate_bits(settings)?);
    let typed = columns.map(|(variable, bits)| match variable.kind() {
        Kind::Integers => Column::Integers(cast_vec(bits)),
        Kind::Reals => Column::Reals(cast_vec(bits)),
        Kind::Labels(labels) => Column::Labels {
            labels: labels.into(),
            places: cast_vec(bits),
        },
    });
    Ok(typed.collect())
}

/// The same for columns that are all integers, or all real numbers.
pub fn generate_columns(settings: &Settings) -> Result<Columns, Error> {
    let are_all = |kind| settings.variables.iter().all(|one| one.kind() == kind);
    if are_all(Kind::Integers) {
        Ok(Columns::Integers(
            generate_bits(settings)?.into_iter().map(cast_vec).collect(),
        ))
    } else if are_all(Kind::Reals) {
        Ok(Columns::Reals(
            generate_bits(settings)?.into_iter().map(cast_vec).collect(),
        ))
    } else {
        Err(ParameterError::new("variables", "needs `generate_table`, as labels do").into())
    }
}

/// The same for one column of integers.
pub fn generate_random_numbers(settings: &Settings) -> Result<Vec<i64>, Error> {
    let blamed = match &settings.variables[..] {
        [only] if only.kind() == Kind::Integers => {
            return Ok(cast_vec(generate_bits(settings)?.remove(0)));
        }
        [_] => "distribution",
        _ => "columns",
    };
    Err(ParameterError::new(blamed, "needs `generate_columns` or `generate_table`").into())
}

fn generate_bits(settings: &Settings) -> Result<Vec<Vec<u64>>, Error> {
    let zeros = |count: u64| -> Result<Vec<u64>, ParameterError> {
        let count = usize::try_from(count).map_err(|_| too_large())?;
        try_zeroed_vec(count).map_err(|()| too_large())
    };
    // A system may grant each column by itself, and end the process once they are filled.
    std::hint::black_box(zeros(settings.count() * settings.variables.len() as u64)?);
    let mut columns = Vec::new();
    for _ in &settings.variables {
        columns.push(zeros(settings.count())?);
    }
    let buffers = columns.iter_mut().map(Vec::as_mut_slice).collect();
    with_default_floats(|_| fill(settings, buffers, &mut |_| true))?;
    Ok(columns)
}

/// Fills a buffer for each column with the bits of its numbers.
pub(crate) fn fill(
    settings: &Settings,
    buffers: Vec<&mut [u64]>,
    keep_going: KeepGoing,
) -> Result<(), Error> {
    let threads = thread_count(
        settings,
        MAX_THREADS.min(MAX_THREADS_TIMES_COLUMNS / buffers.len()),
    );
    let pieces = Pieces::new(settings, true)?;
    let unclaimed = Mutex::new(Unclaimed { pieces, buffers });
    let rows_filled = AtomicU64::new(0);
    let is_cancelled = AtomicBool::new(false);
    on_threads(threads, keep_going, |keep_going| {
        loop {
            let claimed = lock(&unclaimed).claim(threads);
            if claimed.is_empty() {
                return;
            }
            for (piece, mut buffers) in claimed {
                if !keep_going(rows_filled.load(Ordering::Relaxed)) {
                    is_cancelled.store(true, Ordering::Relaxed);
                }
                if is_cancelled.load(Ordering::Relaxed) {
                    return;
                }
                fill_piece(settings, &piece, &mut buffers);
                rows_filled.fetch_add(piece.row_count() as u64, Ordering::Relaxed);
            }
        }
    });
    if is_cancelled.into_inner() {
        return Err(Error::Cancelled);
    }
    Ok(())
}

struct Unclaimed<'a, 'memory> {
    pieces: Pieces<'a>,
    buffers: Vec<&'memory mut [u64]>,
}

impl<'a, 'memory> Unclaimed<'a, 'memory> {
    /// Some pieces, each with its part of the buffers. They are fewer near the end, so that all
    /// threads finish together.
    fn claim(&mut self, threads: usize) -> Vec<(Piece<'a>, Vec<&'memory mut [u64]>)> {
        let mut count = 1;
        if self.pieces.are_whole_chunks() {
            count = (self.pieces.rows_left() / CHUNK / (2 * threads as u64))
                .clamp(1, MAX_CLAIMED_CHUNKS);
        }
        let with_parts = self.pieces.by_ref().take(count as usize).map(|piece| {
            let rows = piece.row_count();
            let parts = self
                .buffers
                .iter_mut()
                .map(|buffer| buffer.split_off_mut(..rows));
            let parts = parts.collect::<Option<_>>();
            (piece, parts.expect("each buffer has all rows"))
        });
        with_parts.collect()
    }
}

fn fill_piece(settings: &Settings, piece: &Piece, buffers: &mut [&mut [u64]]) {
    let mut start = 0;
    piece.for_each_run(|rows| {
        for (column, (variable, buffer)) in settings.variables.iter().zip(&mut *buffers).enumerate()
        {
            rows.copy_numbers(column, variable, &mut buffer[start..start + rows.count()]);
        }
        start += rows.count();
    });
}
