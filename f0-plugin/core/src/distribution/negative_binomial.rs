//! Counts from a `count_table`. Their variance is mean + mean² / size.

use fgdb_block::{Parameter, ParameterError, Params};

use crate::distribution::count_table::Tabled;
use crate::distribution::law::{Definition, Law, mean_count, shape_parameter};
use crate::distribution::saddle_point::binomial;
use crate::distribution::strips::{Counts, Strip, strips_around};

pub(super) const DEFINITION: Definition = Definition {
    name: "negative_binomial",
    parameters,
    read,
};

/// Up to this mean / size, the probability of a count of 2^53 or more is below 10^-20.
const MAX_SCALE: f64 = 1e14;

#[derive(Debug)]
struct NegativeBinomial {
    mean: f64,
    size: f64,
}

fn parameters() -> Vec<Parameter> {
    let help = "The dispersion: the variance is mean + mean^2 / size";
    vec![mean_count(), shape_parameter("size", help)]
}

fn read(params: &Params) -> Result<Law, ParameterError> {
    let mean: f64 = params.get("mean")?;
    let size: f64 = params.get("size")?;
    if mean / size > MAX_SCALE {
        let problem = "is too small: `mean` / `size` must be at most 1e14";
        return Err(ParameterError::new("size", problem));
    }
    Ok(Law::Counts(Tabled::boxed(NegativeBinomial { mean, size })))
}

impl Counts for NegativeBinomial {
    /// It is that of `count` misses before hit number `size`.
    fn probability(&self, count: u64) -> f64 {
        let (mean, size, count) = (self.mean, self.size, count as f64);
        size / (size + count) * binomial(size, count, size / (size + mean), mean / (size + mean))
    }

    fn strips(&self) -> Vec<Strip> {
        let mode = (self.size - 1.0) * (self.mean / self.size);
        strips_around(self, mode.max(0.0) as u64)
    }
}
