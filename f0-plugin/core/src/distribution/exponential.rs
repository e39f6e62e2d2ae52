//! A word gives −ln(unit) / rate.

use std::sync::Arc;

use fgdb_block::{Parameter, ParameterError, Params};

use crate::distribution::arithmetic::{ln, unit};
use crate::distribution::{Definition, Distribution, Draw, Reals, overflow};
use crate::stream::words::Words;
use crate::vector::widened;

pub(super) const DEFINITION: Definition = Definition {
    name: "exponential",
    parameters,
    read,
};

/// The least unit is 2^-53, so no value is this many times the mean.
const MOST_MEANS: f64 = 37.0;

#[derive(Debug)]
struct Exponential {
    rate: f64,
}

fn parameters() -> Vec<Parameter> {
    vec![Parameter::number("rate", "One over the mean of exponential values").default(1)]
}

fn read(params: &Params) -> Result<Draw, ParameterError> {
    let rate: f64 = params.get("rate")?;
    if rate <= 0.0 {
        return Err(ParameterError::new("rate", "must be above 0"));
    }
    if !(MOST_MEANS / rate).is_finite() {
        return Err(overflow("rate"));
    }
    Ok(Draw::Reals(Reals {
        distribution: Arc::new(Exponential { rate }),
        bounds: 0.0..MOST_MEANS / rate,
        keeps_bounds: false,
    }))
}

impl Distribution<f64> for Exponential {
    fn convert(&self, words: &Words, values: &mut [f64]) -> usize {
        widened(
            #[inline(always)]
            || {
                for (value, &word) in values.iter_mut().zip(words) {
                    *value = -ln(unit(word)) / self.rate;
                }
            },
        );
        words.len()
    }
}
