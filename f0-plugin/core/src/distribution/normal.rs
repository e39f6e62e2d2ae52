//! Marsaglia's polar method. Two words are a point in a square. One within the unit circle gives two
//! values, and any other is dropped.

use std::sync::Arc;

use fgdb_block::{Parameter, ParameterError, Params};

use crate::distribution::arithmetic::{ln, unit};
use crate::distribution::{Definition, Distribution, Draw, Reals, overflow};
use crate::stream::words::{BATCH, Words};
use crate::vector::widened;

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
        // Every point is worked out, since a loop without a choice is vectorised.
        let mut squares = [0.0; POINTS];
        let mut pairs = [[0.0; 2]; POINTS];
        widened(
            #[inline(always)]
            || {
                for point in 0..POINTS {
                    let x = 2.0 * unit(words[2 * point]) - 1.0;
                    let y = 2.0 * unit(words[2 * point + 1]) - 1.0;
                    let square = x * x + y * y;
                    let stretch = (-2.0 * ln(square) / square).sqrt();
                    squares[point] = square;
                    pairs[point] = [
                        self.mean + self.sd * (x * stretch),
                        self.mean + self.sd * (y * stretch),
                    ];
                }
            },
        );
        let (kept_pairs, _) = values.as_chunks_mut();
        let mut kept = 0;
        for (pair, square) in pairs.iter().zip(&squares) {
            kept_pairs[kept] = *pair;
            kept += usize::from(*square < 1.0);
        }
        2 * kept
    }
}
