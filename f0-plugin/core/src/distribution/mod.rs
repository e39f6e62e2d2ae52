//! The distributions. To add one, write a file like `exponential.rs` and add a row to
//! `DISTRIBUTIONS`. A released one never changes.
//!
//! They use only what IEEE 754 rounds in one way: `+`, `-`, `*`, `/` and `sqrt`.

mod arithmetic;
mod exponential;
mod integer;
mod normal;
mod uniform;

use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;

use fgdb_block::{Parameter, ParameterError, Params};

pub(crate) use crate::distribution::integer::Integers;
use crate::stream::words::Words;

/// The first is the default.
pub(crate) static DISTRIBUTIONS: &[Definition] = &[
    integer::DEFINITION,
    uniform::DEFINITION,
    normal::DEFINITION,
    exponential::DEFINITION,
];

pub(crate) struct Definition {
    pub(crate) name: &'static str,
    /// The parameters that only this one takes.
    pub(crate) parameters: fn() -> Vec<Parameter>,
    pub(crate) read: fn(&Params) -> Result<Draw, ParameterError>,
}

/// How the values of a run are drawn.
#[derive(Clone, Debug)]
pub(crate) enum Draw {
    Integers(Integers),
    WithoutReplacement(Integers),
    Reals(Reals),
}

#[derive(Clone, Debug)]
pub(crate) struct Reals {
    pub(crate) distribution: Arc<dyn Distribution<f64>>,
    /// Every value lies in this. Both ends are finite.
    pub(crate) bounds: Range<f64>,
    /// Whether the user gave the bounds, so that `decimals` must not round a value across them.
    pub(crate) keeps_bounds: bool,
}

pub(crate) trait Distribution<T>: Debug + Send + Sync {
    /// Turns a batch of words into values, and returns how many they give.
    fn convert(&self, words: &Words, values: &mut [T]) -> usize;

    fn most_from_a_word(&self) -> usize {
        1
    }
}

/// The refusal of a parameter with which a value could be too large for a float.
fn overflow(name: &str) -> ParameterError {
    ParameterError::new(name, "could give an infinite value")
}
