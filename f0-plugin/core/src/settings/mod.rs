//! The one definition of f0's parameters, for the block and the command alike.

use fgdb_block::host::{Seeds, with_default_floats};
use fgdb_block::{Manifest, Parameter, ParameterError, Params};
use rand::TryRng;
use rand::rngs::SysRng;

use crate::DEFAULT_COLUMN;
use crate::distribution::{DISTRIBUTIONS, Draw, Integers};
use crate::error::Error;
use crate::format::csv::RealFormat;
use crate::stream::algorithm::{ALGORITHMS, Algorithm};
use crate::values::shuffle::MAX_DRAWS;

pub(crate) mod names;

const MAX_COUNT: u64 = 100_000_000_000;
const MAX_DECIMALS: u8 = 15;

pub(crate) fn manifest() -> Manifest {
    let unsigned = |name, help| Parameter::integer(name, help).min(0).max(u64::MAX);
    let mut parameters = vec![
        Parameter::integer("n", "How many rows to write")
            .min(1)
            .max(MAX_COUNT)
            .default(5)
            .alias("number")
            .alias("num"),
        unsigned("seed", "The seed; a fresh one is drawn if none is given"),
        Parameter::string("distribution", "The distribution of the values")
            .choices(DISTRIBUTIONS.iter().map(|definition| definition.name))
            .default(DISTRIBUTIONS[0].name),
    ];
    for definition in DISTRIBUTIONS {
        parameters.extend((definition.parameters)());
    }
    parameters.extend([
        Parameter::integer(
            "decimals",
            "Digits after the point; without it, as many as are needed",
        )
        .min(0)
        .max(MAX_DECIMALS),
        unsigned("offset", "How many rows of the stream to skip").default(0),
        Parameter::string("column", "The header of the column").default(DEFAULT_COLUMN),
        Parameter::string(
            "columns",
            "The headers of several columns, with commas between them",
        ),
        Parameter::string("algorithm", "The generator")
            .choices(ALGORITHMS.iter().map(|algorithm| algorithm.name))
            .default(ALGORITHMS[0].name),
    ]);
    let summary = "Writes random numbers to data.csv, the same for a seed for ever";
    Manifest::new(env!("CARGO_PKG_VERSION"), summary, parameters)
}

/// Checked parameters, with the seed fixed: everything that decides the bytes of data.csv.
#[derive(Clone, Debug)]
pub struct Settings {
    pub(crate) count: u64,
    pub(crate) seed: u64,
    pub(crate) draw: Draw,
    pub(crate) decimals: Option<u8>,
    pub(crate) offset: u64,
    pub(crate) columns: Vec<String>,
    pub(crate) algorithm: &'static Algorithm,
}

impl Settings {
    /// Reads pairs of name and value, as the block takes them. The defaults are 5 integers in
    /// 0..=999 and a fresh seed.
    pub fn parse<'a>(params: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Self, Error> {
        // The caller's iterator is the caller's code, and runs in its floating-point state.
        let params = Vec::from_iter(params);
        with_default_floats(|_| Self::from_params(&manifest().resolve(params)?))
    }

    /// The number of rows.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The header of each column.
    pub fn columns(&self) -> &[String] {
        &self.columns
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
            draw: read_distribution(params)?,
            decimals: params.optional("decimals")?,
            offset: params.get("offset")?,
            columns: names::names(params)?,
            algorithm: algorithm.expect("the manifest lists the choices"),
        };
        settings.check()?;
        Ok(settings)
    }

    /// Refuses what the manifest cannot rule out.
    fn check(&self) -> Result<(), ParameterError> {
        if self.offset.checked_add(self.count).is_none() {
            let problem = format!("overflows: `offset` plus `n` must be at most {}", u64::MAX);
            return Err(ParameterError::new("offset", problem));
        }
        match &self.draw {
            Draw::Reals(reals) => RealFormat::new(reals, self.decimals).map(drop),
            _ if self.decimals.is_some() => Err(ParameterError::new(
                "decimals",
                "is not for distribution=integer",
            )),
            Draw::WithoutReplacement(range) => self.check_draws(*range),
            Draw::Integers(_) => Ok(()),
        }
    }

    fn check_draws(&self, range: Integers) -> Result<(), ParameterError> {
        let draws = self.offset + self.count;
        let asked = match self.offset {
            0 => format!("is {draws}"),
            _ => format!("plus `offset` is {draws}"),
        };
        if draws - 1 > range.span() {
            let (min, max, size) = (range.min, range.max, range.span() + 1);
            let problem =
                format!("{asked}, and {min} to {max} has only {size} to draw without replacement");
            return Err(ParameterError::new("n", problem));
        }
        if draws.saturating_mul(self.columns.len() as u64) > MAX_DRAWS {
            let problem = format!(
                "{asked}, and without replacement all columns together have at most {MAX_DRAWS} values"
            );
            return Err(ParameterError::new("n", problem));
        }
        Ok(())
    }
}

fn read_distribution(params: &Params) -> Result<Draw, ParameterError> {
    let name: String = params.get("distribution")?;
    for other in DISTRIBUTIONS.iter().filter(|other| other.name != name) {
        for parameter in (other.parameters)() {
            if params.is_given(&parameter.name) {
                let problem = format!("is for distribution={}, not {name}", other.name);
                return Err(ParameterError::new(&parameter.name, problem));
            }
        }
    }
    let chosen = DISTRIBUTIONS.iter().find(|known| known.name == name);
    (chosen.expect("the manifest lists the choices").read)(params)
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
