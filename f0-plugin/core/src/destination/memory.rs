//! The values in memory. [`write_folder`](crate::write_folder) needs far less of it.

use fgdb_block::ParameterError;
use fgdb_block::host::with_default_floats;

use crate::distribution::{Distribution, Draw};
use crate::error::Error;
use crate::format::csv::RealFormat;
use crate::settings::Settings;
use crate::stream::words::{Reader, Values};
use crate::values::pieces::{Claimed, Pieces, too_large};

/// The values of each column, as a program would read them from data.csv.
#[derive(Clone, Debug, PartialEq)]
pub enum Columns {
    /// Those of the distribution `integer`.
    Integers(Vec<Vec<i64>>),
    /// Those of any other, rounded to `decimals` if that is given.
    Reals(Vec<Vec<f64>>),
}

/// The one column of integers that `settings` describe. [`generate_columns`] takes any settings.
pub fn generate_random_numbers(settings: &Settings) -> Result<Vec<i64>, Error> {
    let refusal = |name| ParameterError::new(name, "needs `generate_columns`").into();
    if settings.columns.len() > 1 {
        return Err(refusal("columns"));
    }
    match generate_columns(settings)? {
        Columns::Integers(mut columns) => Ok(columns.remove(0)),
        Columns::Reals(_) => Err(refusal("distribution")),
    }
}

/// The values that `settings` describe.
pub fn generate_columns(settings: &Settings) -> Result<Columns, Error> {
    with_default_floats(|_| draw_columns(settings))
}

fn draw_columns(settings: &Settings) -> Result<Columns, Error> {
    match &settings.draw {
        Draw::Integers(range) => Ok(Columns::Integers(read_columns(settings, range)?)),
        Draw::WithoutReplacement(_) => {
            let mut columns = empty_columns(settings)?;
            for claimed in Pieces::new(settings)? {
                for (column, drawn) in columns.iter_mut().zip(claimed.drawn) {
                    column.extend(drawn);
                }
            }
            Ok(Columns::Integers(columns))
        }
        Draw::Reals(reals) => {
            let format = RealFormat::new(reals, settings.decimals)?;
            let mut columns = read_columns(settings, &*reals.distribution)?;
            for value in columns.iter_mut().flatten() {
                *value = format.read_back(*value);
            }
            Ok(Columns::Reals(columns))
        }
    }
}

fn empty_columns<T>(settings: &Settings) -> Result<Vec<Vec<T>>, ParameterError> {
    let count = usize::try_from(settings.count).map_err(|_| too_large())?;
    let mut columns = Vec::new();
    for _ in &settings.columns {
        let column = columns.push_mut(Vec::new());
        column.try_reserve_exact(count).map_err(|_| too_large())?;
    }
    Ok(columns)
}

fn read_columns<T: Copy + Default>(
    settings: &Settings,
    distribution: &dyn Distribution<T>,
) -> Result<Vec<Vec<T>>, ParameterError> {
    let mut columns = empty_columns(settings)?;
    for Claimed { piece, .. } in Pieces::new(settings)? {
        for (number, column) in columns.iter_mut().enumerate() {
            let mut reader = Reader::new(settings, distribution, number, piece);
            let end = column.len() + piece.take;
            while column.len() < end {
                column.extend_from_slice(reader.take(end - column.len()));
            }
        }
    }
    Ok(columns)
}
