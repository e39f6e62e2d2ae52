//! By inversion: a word gives scale · exp(ln(−ln(unit)) / shape).

use fgdb_block::{ParameterError, Params};

use crate::distribution::arithmetic::{
    MOST_LN_OF_UNIT, exp, ln, ln_of_units, multiply_by_exp, take_ln,
};
use crate::distribution::law::{Definition, Distribution, Law, positive, shape_and_scale};
use crate::stream::run::{RUN, Run, Source};
use crate::stream::words::Chunk;
use crate::vector::vectorised;

pub(super) const DEFINITION: Definition = Definition {
    name: "weibull",
    parameters: shape_and_scale,
    read,
};

#[derive(Debug)]
struct Weibull {
    shape: f64,
    scale: f64,
}

fn read(params: &Params) -> Result<Law, ParameterError> {
    let shape: f64 = params.get("shape")?;
    let scale = positive(params, "scale")?;
    let most_unscaled = exp(ln(MOST_LN_OF_UNIT) / shape);
    let larger = if most_unscaled > scale {
        "shape"
    } else {
        "scale"
    };
    Law::reals(
        Weibull { shape, scale },
        0.0..2.0 * scale * most_unscaled,
        larger,
    )
}

impl Distribution<f64> for Weibull {
    fn source(&self, chunk: Chunk) -> Source<'_, f64> {
        let mut words = chunk.lane(0);
        let mut exponents = [0.0; RUN];
        Box::new(move |run| {
            ln_of_units(words.array(), -1.0, &mut exponents);
            take_ln_of_root(&mut exponents, self.shape);
            run.fill(self.scale);
            multiply_by_exp(run, &exponents);
        })
    }
}

vectorised! {
    fn take_ln_of_root(values: &mut Run<f64>, shape: f64) {
        take_ln(values);
        for value in values {
            *value /= shape;
        }
    }
}
