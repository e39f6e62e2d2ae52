//! The one definition of f0's parameters, for the block and the command alike.

use fgdb_block::{Manifest, Parameter, ParameterError, Params};
use rand::TryRng;
use rand::rngs::SysRng;

use crate::algorithm::{ALGORITHMS, Algorithm};
use crate::{DEFAULT_COLUMN, Error, cell};

const MAX_COUNT: u64 = 100_000_000_000;
const MAX_COLUMN_CHARS: usize = 255;

pub(crate) fn manifest() -> Manifest {
    let bound = |name, help| Parameter::integer(name, help).min(i64::MIN).max(i64::MAX);
    let unsigned = |name, help| Parameter::integer(name, help).min(0).max(u64::MAX);
    let count = Parameter::integer("n", "How many values to write")
        .min(1)
        .max(MAX_COUNT);
    let algorithms = ALGORITHMS.iter().map(|algorithm| algorithm.name);
    Manifest::new(
        env!("CARGO_PKG_VERSION"),
        "Writes uniform random integers to data.csv, the same for a seed for ever",
        [
            count.default(5).alias("number").alias("num"),
            unsigned("seed", "The seed; a fresh one is drawn if none is given"),
            bound("min", "The least value").default(0),
            bound("max", "The greatest value").default(999),
            unsigned("offset", "How many values of the stream to skip").default(0),
            Parameter::string("column", "The header of the column").default(DEFAULT_COLUMN),
            Parameter::string("algorithm", "The generator")
                .choices(algorithms)
                .default(ALGORITHMS[0].name),
        ],
    )
}

/// Checked parameters, with the seed fixed: everything that decides the bytes of data.csv.
#[derive(Clone, Debug)]
pub struct Settings {
    pub(crate) count: u64,
    pub(crate) seed: u64,
    pub(crate) min: i64,
    pub(crate) max: i64,
    pub(crate) offset: u64,
    pub(crate) column: String,
    pub(crate) algorithm: &'static Algorithm,
}

impl Settings {
    /// Reads pairs of name and value: `n`, `seed`, `min`, `max`, `offset`, `column` and `algorithm`.
    /// The defaults are 5 values in 0..=999 and a fresh seed.
    pub fn parse<'a>(params: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Self, Error> {
        Self::from_params(&manifest().resolve(params)?)
    }

    /// The number of values.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The seed, given or drawn.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    pub(crate) fn from_params(params: &Params) -> Result<Self, Error> {
        let (count, offset): (u64, u64) = (params.get("n")?, params.get("offset")?);
        let (min, max) = (params.get("min")?, params.get("max")?);
        if min > max {
            return Err(ParameterError::new(
                "min",
                format!("is {min}, which is above `max`, {max}"),
            )
            .into());
        }
        if offset.checked_add(count).is_none() {
            let problem = format!("overflows: `offset` plus `n` must be at most {}", u64::MAX);
            return Err(ParameterError::new("offset", problem).into());
        }
        let column: String = params.get("column")?;
        if let Some(problem) = column_problem(&column) {
            return Err(
                ParameterError::new("column", format!("cannot be {column:?}: {problem}")).into(),
            );
        }
        let name: String = params.get("algorithm")?;
        let algorithm = ALGORITHMS
            .iter()
            .find(|a| a.name == name)
            .expect("the manifest lists the choices");
        let seed = match params.optional("seed")? {
            Some(seed) => seed,
            // Below 2^53, since JSON clients round larger numbers.
            None => {
                SysRng
                    .try_next_u64()
                    .map_err(|error| Error::Seed(error.into()))?
                    >> 11
            }
        };
        Ok(Self {
            count,
            seed,
            min,
            max,
            offset,
            column,
            algorithm,
        })
    }

    /// The largest field that gives a value.
    pub(crate) fn span(&self) -> u64 {
        self.max.abs_diff(self.min)
    }

    /// The width of a field.
    pub(crate) fn bits(&self) -> u32 {
        (u64::BITS - self.span().leading_zeros()).max(1)
    }
}

fn column_problem(column: &str) -> Option<&'static str> {
    // Where the list separator is `;`, a spreadsheet starts a new cell after each one.
    let formula = |cell: &str| {
        cell.trim_start_matches([' ', '"'])
            .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
    };
    if column
        .split([';', '\t'])
        .any(|cell| formula(cell.trim_start()))
    {
        Some("a spreadsheet would run it as a formula")
    } else if column.contains(char::is_control) {
        Some("it holds a control character")
    } else if column.is_empty() || cell::tidy(column) != column {
        Some("it is empty, or starts or ends with a space, a quote or a separator")
    } else if cell::resembles_value(column) {
        Some("it would be read back as a value; start it with a letter")
    } else if column.chars().count() > MAX_COLUMN_CHARS {
        Some("it is longer than 255 characters")
    } else {
        None
    }
}
