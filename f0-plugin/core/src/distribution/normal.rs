//! Marsaglia's polar method. Two words are a point in a square. One within the unit circle gives two
//! values, and any other is dropped.

use std::sync::Arc;

use fgdb_block::{Parameter, ParameterError, Params};

use crate::distribution::arithmetic::{ln, unit};
use crate::distribution::{Definition, Distribution, Draw, Reals, overflow};
use crate::stream::{BATCH, Words};

pub(super) const DEFINITION: Definition = Definition {
    name: "normal",
    parameters,
    read,
};

/// No point is nearer than 2^-52 to the centre, so no value is this many deviations from the mean.
const MOST_DEVIATIONS: f64 = 13.0;
const POINTS: usize = BATCH / 2;

#[derive(Debug)]
struct Normal {
    mean: f64,
    sd: f64,
}

fn parameters() -> Vec<Parameter> {
    vec![
        Parameter::number("mean", "The mean of normal values").default(0),
        Parameter::number("sd", "The standard deviation of normal values")
            .min(0)
            .default(1),
    ]
}

fn read(params: &Params) -> Result<Draw, ParameterError> {
    let mean: f64 = params.get("mean")?;
    let sd: f64 = params.get("sd")?;
    let reach = MOST_DEVIATIONS * sd;
    if !(mean.abs() + reach).is_finite() {
        return Err(overflow("sd"));
    }
    Ok(Draw::Reals(Reals {
        distribution: Arc::new(Normal { mean, sd }),
        bounds: mean - reach..mean + reach,
        keeps_bounds: false,
    }))
}

impl Distribution<f64> for Normal {
    fn convert(&self, words: &Words, values: &mut [f64]) -> usize {
        let mut xs = [0.0; POINTS];
        let mut ys = [0.0; POINTS];
        let mut kept = 0;
        for &[first, second] in words.as_chunks().0 {
            let x = 2.0 * unit(first) - 1.0;
            let y = 2.0 * unit(second) - 1.0;
            xs[kept] = x;
            ys[kept] = y;
            kept += usize::from(x * x + y * y < 1.0);
        }
        let points = xs[..kept].iter().zip(&ys);
        for (pair, (x, y)) in values.as_chunks_mut().0.iter_mut().zip(points) {
            let square = x * x + y * y;
            let stretch = (-2.0 * ln(square) / square).sqrt();
            *pair = [x, y].map(|side| self.mean + self.sd * (side * stretch));
        }
        2 * kept
    }
}
