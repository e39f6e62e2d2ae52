//! The one definition of f0's parameters, for the block and the command alike.

use fgdb_block::host::Seeds;
use fgdb_block::{Manifest, Parameter, ParameterError, Params};
use rand::TryRng;
use rand::rngs::SysRng;

use crate::DEFAULT_COLUMN;
use crate::algorithm::{ALGORITHMS, Algorithm};
use crate::cell::{resembles_value, trim_cell};
use crate::error::Error;

const MAX_COUNT: u64 = 100_000_000_000;
const MAX_COLUMN_CHARS: usize = 255;
/// A spreadsheet runs a cell that starts with one of these.
const FORMULA_SIGNS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

pub(crate) fn manifest() -> Manifest {
    let signed = |name, help| Parameter::integer(name, help).min(i64::MIN).max(i64::MAX);
    let unsigned = |name, help| Parameter::integer(name, help).min(0).max(u64::MAX);
    let parameters = [
        Parameter::integer("n", "How many values to write")
            .min(1)
            .max(MAX_COUNT)
            .default(5)
            .alias("number")
            .alias("num"),
        unsigned("seed", "The seed; a fresh one is drawn if none is given"),
        signed("min", "The least value").default(0),
        signed("max", "The greatest value").default(999),
        unsigned("offset", "How many values of the stream to skip").default(0),
        Parameter::string("column", "The header of the column").default(DEFAULT_COLUMN),
        Parameter::string("algorithm", "The generator")
            .choices(ALGORITHMS.iter().map(|algorithm| algorithm.name))
            .default(ALGORITHMS[0].name),
    ];
    let summary = "Writes uniform random integers to data.csv, the same for a seed for ever";
    Manifest::new(env!("CARGO_PKG_VERSION"), summary, parameters)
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
    /// Reads pairs of name and value: `n`, `seed`, `min`, `max`, `offset`, `column` and
    /// `algorithm`. The defaults are 5 values in 0..=999 and a fresh seed.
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
        let seed = match params.optional("seed")? {
            Some(seed) => seed,
            None => draw_seed()?,
        };
        let algorithm: String = params.get("algorithm")?;
        let algorithm = ALGORITHMS.iter().find(|known| known.name == algorithm);
        let settings = Self {
            count: params.get("n")?,
            seed,
            min: params.get("min")?,
            max: params.get("max")?,
            offset: params.get("offset")?,
            column: params.get("column")?,
            algorithm: algorithm.expect("the manifest lists the choices"),
        };
        settings.check()?;
        Ok(settings)
    }

    /// Refuses what the manifest cannot rule out.
    fn check(&self) -> Result<(), ParameterError> {
        if self.min > self.max {
            let problem = format!("is {}, which is above `max`, {}", self.min, self.max);
            return Err(ParameterError::new("min", problem));
        }
        if self.offset.checked_add(self.count).is_none() {
            let problem = format!("overflows: `offset` plus `n` must be at most {}", u64::MAX);
            return Err(ParameterError::new("offset", problem));
        }
        if let Some(reason) = column_problem(&self.column) {
            let problem = format!("cannot be {:?}: {reason}", self.column);
            return Err(ParameterError::new("column", problem));
        }
        Ok(())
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

/// Draws a seed as a host would.
fn draw_seed() -> Result<u64, Error> {
    let random = SysRng
        .try_next_u64()
        .map_err(|error| Error::Seed(error.into()))?;
    let seeds = Seeds::of(&manifest()).expect("f0 takes a seed");
    Ok(seeds
        .pick(random)
        .parse()
        .expect("the manifest allows only a u64"))
}

fn column_problem(column: &str) -> Option<&'static str> {
    // Where the list separator is `;`, a spreadsheet starts a new cell after each one.
    if column.split([';', '\t']).any(is_formula) {
        Some("a spreadsheet would run it as a formula")
    } else if column.contains(char::is_control) {
        Some("it holds a control character")
    } else if column.is_empty() || trim_cell(column) != column {
        Some("it is empty, or starts or ends with a space, a quote or a separator")
    } else if resembles_value(column) {
        Some("it would be read back as a value; start it with a letter")
    } else if column.chars().count() > MAX_COLUMN_CHARS {
        Some("it is longer than 255 characters")
    } else {
        None
    }
}

fn is_formula(cell: &str) -> bool {
    let text = cell.trim_start().trim_start_matches([' ', '"']);
    text.starts_with(FORMULA_SIGNS)
}
