//! All the parameters together, once they are known to be usable.

use std::ops::Range;
use std::sync::Arc;

use fgdb_block::host::{Seeds, with_default_floats};
use fgdb_block::{ParameterError, Params};
use rand::TryRng;
use rand::rngs::SysRng;

use crate::distribution::law::Law;
use crate::error::Error;
use crate::settings::correlation::Correlation;
use crate::settings::headers::{read_names, replaces};
use crate::settings::manifest::{DECLARED, Declared, MANIFEST, owners_of};
use crate::settings::variable::{Shared, Variable};
use crate::settings::variables::read_variables;
use crate::stream::chacha::{ALGORITHMS, Algorithm};
use crate::stream::words::Chunk;

/// The most values that a call draws without replacement, skipped ones and all columns included.
const MAX_DRAWS: u64 = 100_000_000;

/// Checked parameters, with the seed fixed: everything that decides the bytes of the data.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The wanted rows of the stream.
    pub(crate) rows: Range<u64>,
    seed: u64,
    algorithm: &'static Algorithm,
    names: Vec<String>,
    /// One for each name.
    pub(crate) variables: Vec<Arc<Variable>>,
    pub(crate) correlation: Correlation,
    pub(crate) format: Format,
}

/// How the values are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Text, in data.csv.
    Csv,
    /// NumPy's binary format, in data.npy.
    Npy,
}

impl Settings {
    /// Reads pairs of name and value, as the block takes them. The defaults are 5 integers in
    /// 0..=999 and a fresh seed.
    pub fn parse<'a>(params: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Self, Error> {
        // The caller's iterator is the caller's code, and runs in its floating-point state.
        let params = Vec::from_iter(params);
        with_default_floats(|_| Self::from_params(&MANIFEST.resolve(params)?))
    }

    /// The number of rows.
    pub fn count(&self) -> u64 {
        self.rows.end - self.rows.start
    }

    /// The header of each column.
    pub fn columns(&self) -> &[String] {
        &self.names
    }

    /// The seed, given or drawn.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// How the values are written.
    pub fn format(&self) -> Format {
        self.format
    }

    pub(crate) fn chunk(&self, column: usize, number: u64) -> Chunk {
        Chunk {
            algorithm: self.algorithm,
            seed: self.seed,
            column: column as u64,
            number,
        }
    }

    pub(crate) fn from_params(params: &Params) -> Result<Self, Error> {
        let correlation: Option<String> = params.optional("correlation")?;
        let (names, variables) = read_columns(params, correlation.is_some())?;
        let correlation = match correlation {
            Some(text) => Correlation::read(&text, &normal_names(&names, &variables))?,
            None => Correlation::default(),
        };
        let rows = read_rows(params)?;
        check_draws(&rows, &variables)?;
        let algorithm: String = params.get("algorithm")?;
        let algorithm = ALGORITHMS.iter().find(|known| known.name == algorithm);
        let is_npy = params.get::<String>("format")? == "npy";
        Ok(Self {
            rows,
            seed: params.optional("seed")?.map_or_else(draw_seed, Ok)?,
            algorithm: algorithm.expect("the manifest lists the choices"),
            names,
            variables,
            correlation,
            format: if is_npy { Format::Npy } else { Format::Csv },
        })
    }
}

fn read_rows(params: &Params) -> Result<Range<u64>, ParameterError> {
    let offset: u64 = params.get("offset")?;
    let Some(end) = offset.checked_add(params.get("n")?) else {
        let problem = format!("overflows: `offset` plus `n` must be at most {}", u64::MAX);
        return Err(ParameterError::new("offset", problem));
    };
    Ok(offset..end)
}

fn read_columns(
    params: &Params,
    is_correlated: bool,
) -> Result<(Vec<String>, Vec<Arc<Variable>>), ParameterError> {
    let decimals = params.optional("decimals")?;
    let shared = Shared {
        decimals,
        is_correlated,
    };
    let all_own = DECLARED.iter().flat_map(Declared::own_parameters);
    let mut given_own = all_own
        .map(|one| one.name.as_str())
        .filter(|name| params.is_given(name));

    if let Some(text) = params.optional::<String>("variables")? {
        let replaced = ["distribution", "column", "columns"];
        if let Some(other) = replaced.iter().find(|other| params.is_given(other)) {
            return Err(replaces("variables", other));
        }
        if let Some(name) = given_own.next() {
            return Err(ParameterError::new(
                name,
                "belongs inside `variables`, with its column",
            ));
        }
        let (names, variables) = read_variables(&text, shared)?;
        if decimals.is_some() && !variables.iter().any(|one| one.law.is_continuous()) {
            return Err(ParameterError::new(
                "decimals",
                "is not for any of these `variables`",
            ));
        }
        return Ok((names, variables));
    }

    let distribution: String = params.get("distribution")?;
    let declared = Declared::named(&distribution).expect("the manifest lists the choices");
    if let Some(name) = given_own.find(|name| declared.parameter(name).is_none()) {
        let owners = owners_of(name).join(" or ");
        return Err(ParameterError::new(
            name,
            format!("is for distribution={owners}, not {distribution}"),
        ));
    }
    let mut given = Vec::new();
    for parameter in &declared.manifest.parameters {
        if params.is_given(&parameter.name) {
            given.push((
                parameter.name.as_str(),
                params.get::<String>(&parameter.name)?,
            ));
        }
    }
    let given = given.iter().map(|(name, value)| (*name, value.as_str()));
    let variable = Variable::read(declared, given, shared)?;
    let names = read_names(params)?;
    let variables = vec![variable; names.len()];
    Ok((names, variables))
}

fn normal_names<'a>(names: &'a [String], variables: &[Arc<Variable>]) -> Vec<&'a str> {
    let columns = names.iter().zip(variables);
    let normal = columns.filter(|(_, variable)| matches!(variable.law, Law::Normal { .. }));
    normal.map(|(name, _)| name.as_str()).collect()
}

/// Refuses more draws without replacement than a range has, or than f0 holds in memory.
fn check_draws(rows: &Range<u64>, variables: &[Arc<Variable>]) -> Result<(), ParameterError> {
    let refusal = |reason: String| {
        let asked = if rows.start == 0 {
            "is"
        } else {
            "plus `offset` is"
        };
        Err(ParameterError::new(
            "n",
            format!("{asked} {}, and {reason}", rows.end),
        ))
    };
    let mut draws = 0_u64;
    for variable in variables {
        if let Law::WithoutReplacement(range) = variable.law {
            if rows.end - 1 > range.span() {
                let (min, max, size) = (range.min, range.max, range.span() + 1);
                return refusal(format!(
                    "{min} to {max} has only {size} to draw without replacement"
                ));
            }
            draws = draws.saturating_add(rows.end);
        }
    }
    if draws > MAX_DRAWS {
        return refusal(format!(
            "without replacement all columns together have at most {MAX_DRAWS} values"
        ));
    }
    Ok(())
}

/// Draws a seed as a host would.
fn draw_seed() -> Result<u64, Error> {
    let random = SysRng
        .try_next_u64()
        .map_err(|error| Error::Seed(error.into()))?;
    let seeds = Seeds::of(&MANIFEST).expect("f0 takes a seed");
    Ok(seeds
        .pick(random)
        .parse()
        .expect("the manifest allows only a u64"))
}
