//! A distribution with its parameters checked.

use std::fmt::Debug;
use std::ops::Range;

use fgdb_block::{Parameter, ParameterError, Params};

use crate::stream::run::Source;
use crate::stream::words::Chunk;
use crate::vector::Fields;

pub(crate) struct Definition {
    pub(crate) name: &'static str,
    /// Several distributions may have a parameter of one name, if its type and help are the same.
    pub(crate) parameters: fn() -> Vec<Parameter>,
    pub(crate) read: fn(&Params) -> Result<Law, ParameterError>,
}

pub(crate) trait Distribution<T>: Debug + Send + Sync {
    /// The values of a chunk, from its start.
    fn source(&self, chunk: Chunk) -> Source<'_, T>;
}

/// How the values of a column are drawn.
#[derive(Debug)]
pub(crate) enum Law {
    Integers(Fields),
    WithoutReplacement(Fields),
    /// Integers from 0 to below 2^53.
    Counts(Box<dyn Distribution<i64>>),
    Choice(Choice),
    /// This one stands apart, since its columns can be correlated before they are scaled.
    Normal {
        mean: f64,
        sd: f64,
    },
    Reals(Reals),
}

#[derive(Debug)]
pub(crate) struct Reals {
    pub(crate) distribution: Box<dyn Distribution<f64>>,
    /// Every value lies from its start to its end. Both are finite.
    pub(crate) bounds: Range<f64>,
    /// Whether the user gave the bounds, so that `decimals` must not round a value across them.
    pub(crate) keeps_bounds: bool,
}

#[derive(Debug)]
pub(crate) struct Choice {
    /// It gives places in `texts`.
    pub(crate) places: Box<dyn Distribution<i64>>,
    /// The values as they were typed.
    pub(crate) texts: Vec<String>,
    pub(crate) meaning: Meaning,
}

/// What the values of a choice are in memory.
#[derive(Debug)]
pub(crate) enum Meaning {
    Integers(Vec<i64>),
    Reals(Vec<f64>),
    Labels,
}

impl Law {
    /// Real numbers within these bounds. If one is infinite, `parameter` gets the blame.
    pub(super) fn reals(
        distribution: impl Distribution<f64> + 'static,
        bounds: Range<f64>,
        parameter: &str,
    ) -> Result<Self, ParameterError> {
        if !bounds.start.is_finite() || !bounds.end.is_finite() {
            return Err(overflow(parameter));
        }
        Ok(Self::Reals(Reals {
            distribution: Box::new(distribution),
            bounds,
            keeps_bounds: false,
        }))
    }

    /// Whether it computes real numbers, which `decimals` can round.
    pub(crate) fn is_continuous(&self) -> bool {
        matches!(self, Self::Normal { .. } | Self::Reals(_))
    }
}

/// The refusal of a parameter with which a value could be too large for a float.
pub(crate) fn overflow(name: &str) -> ParameterError {
    let problem = "could give an infinite value; the largest number is 1.8e308";
    ParameterError::new(name, problem)
}

pub(super) fn positive(params: &Params, name: &str) -> Result<f64, ParameterError> {
    let value: f64 = params.get(name)?;
    if value <= 0.0 {
        return Err(ParameterError::new(name, "must be above 0"));
    }
    Ok(value)
}

/// A parameter such as a gamma's shape. Beyond its limits, floats are too coarse for the methods.
pub(super) fn shape_parameter(name: &str, help: &str) -> Parameter {
    Parameter::number(name, help).min("1e-15").max("1e15")
}

pub(super) fn shape_and_scale() -> Vec<Parameter> {
    let scale = Parameter::number("scale", "The scale").default(1);
    vec![shape_parameter("shape", "The shape"), scale]
}

pub(super) fn degrees_of_freedom() -> Parameter {
    shape_parameter("df", "The degrees of freedom")
}

pub(super) fn mean() -> Parameter {
    Parameter::number("mean", "The mean")
}

/// Its limit keeps every count below 2^53, where a float holds it exactly.
pub(super) fn mean_count() -> Parameter {
    mean().min(0).max("1e15")
}
