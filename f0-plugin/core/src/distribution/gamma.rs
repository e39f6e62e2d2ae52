//! scale times one of the standard `gammas`.

use fgdb_block::{ParameterError, Params};

use crate::distribution::arithmetic::{multiply_by_exp, scale_and_shift};
use crate::distribution::gammas::{Gammas, Shape};
use crate::distribution::law::{Definition, Distribution, Law, positive, shape_and_scale};
use crate::stream::run::Source;
use crate::stream::words::Chunk;

pub(super) const DEFINITION: Definition = Definition {
    name: "gamma",
    parameters: shape_and_scale,
    read,
};

#[derive(Debug)]
struct Gamma {
    shape: Shape,
    scale: f64,
}

fn read(params: &Params) -> Result<Law, ParameterError> {
    gamma_law(params.get("shape")?, positive(params, "scale")?)
}

pub(super) fn gamma_law(shape: f64, scale: f64) -> Result<Law, ParameterError> {
    let shape = Shape::new(shape);
    Law::reals(
        Gamma { shape, scale },
        0.0..scale * shape.bounds().end,
        "scale",
    )
}

impl Distribution<f64> for Gamma {
    fn source(&self, chunk: Chunk) -> Source<'_, f64> {
        let mut gammas = Gammas::new(self.shape, chunk, 0);
        Box::new(move |run| {
            gammas.fill(run);
            scale_and_shift(run, self.scale, 0.0);
            if self.shape.has_factor() {
                multiply_by_exp(run, &gammas.ln_factors());
            }
        })
    }
}
