//! A word gives low + (high − low) · unit, unless rounding has made that `high`.

use std::sync::Arc;

use fgdb_block::{Parameter, ParameterError, Params};

use crate::distribution::arithmetic::unit;
use crate::distribution::{Definition, Distribution, Draw, Reals, overflow};
use crate::stream::words::Words;

pub(super) const DEFINITION: Definition = Definition {
    name: "uniform",
    parameters,
    read,
};

#[derive(Debug)]
struct Uniform {
    low: f64,
    high: f64,
}

fn parameters() -> Vec<Parameter> {
    vec![
        Parameter::number("low", "The least uniform value").default(0),
        Parameter::number("high", "Uniform values are below this").default(1),
    ]
}

fn read(params: &Params) -> Result<Draw, ParameterError> {
    let low: f64 = params.get("low")?;
    let high: f64 = params.get("high")?;
    if low >= high {
        let problem = format!("is {low:?}, which is not below `high`, {high:?}");
        return Err(ParameterError::new("low", problem));
    }
    if !(high - low).is_finite() {
        return Err(overflow("high"));
    }
    Ok(Draw::Reals(Reals {
        distribution: Arc::new(Uniform { low, high }),
        bounds: low..high,
        keeps_bounds: true,
    }))
}

impl Distribution<f64> for Uniform {
    fn convert(&self, words: &Words, values: &mut [f64]) -> usize {
        let mut kept = 0;
        for &word in words {
            let value = self.low + (self.high - self.low) * unit(word);
            values[kept] = value;
            kept += usize::from(value < self.high);
        }
        kept
    }
}
