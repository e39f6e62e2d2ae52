//! a / (a + b), where a and b are standard `gammas` of the shapes alpha and beta.

use fgdb_block::{Parameter, ParameterError, Params};

use crate::distribution::arithmetic::exp;
use crate::distribution::gammas::{Gammas, Shape};
use crate::distribution::law::{Definition, Distribution, Law, shape_parameter};
use crate::stream::run::{RUN, Run, Source};
use crate::stream::words::Chunk;
use crate::vector::vectorised;

pub(super) const DEFINITION: Definition = Definition {
    name: "beta",
    parameters,
    read,
};

#[derive(Debug)]
struct Beta {
    alpha: Shape,
    beta: Shape,
}

fn parameters() -> Vec<Parameter> {
    vec![
        shape_parameter("alpha", "The first shape"),
        shape_parameter("beta", "The second shape"),
    ]
}

fn read(params: &Params) -> Result<Law, ParameterError> {
    let alpha = Shape::new(params.get("alpha")?);
    let beta = Shape::new(params.get("beta")?);
    Law::reals(Beta { alpha, beta }, 0.0..1.0, "alpha")
}

impl Distribution<f64> for Beta {
    fn source(&self, chunk: Chunk) -> Source<'_, f64> {
        let mut firsts = Gammas::new(self.alpha, chunk, 0);
        let mut seconds = Gammas::new(self.beta, chunk, 3);
        let mut others = [0.0; RUN];
        Box::new(move |run| {
            firsts.fill(run);
            seconds.fill(&mut others);
            if self.alpha.has_factor() || self.beta.has_factor() {
                apply_factors(
                    run,
                    &firsts.ln_factors(),
                    &mut others,
                    &seconds.ln_factors(),
                );
            }
            take_share(run, &others);
        })
    }
}

vectorised! {
    /// Both factors may be too small for a float, so the larger one is cancelled from both values.
    fn apply_factors(firsts: &mut Run<f64>, of_firsts: &Run<f64>, seconds: &mut Run<f64>, of_seconds: &Run<f64>) {
        for index in 0..RUN {
            let difference = of_firsts[index] - of_seconds[index];
            let root = exp(-0.5 * difference.abs());
            let (of_first, of_second) = if difference < 0.0 { (root, 1.0) } else { (1.0, root) };
            firsts[index] = firsts[index] * of_first * of_first;
            seconds[index] = seconds[index] * of_second * of_second;
        }
    }

    /// Near 1 it takes the other's share from 1, so that the result is the nearest float there too.
    fn take_share(values: &mut Run<f64>, others: &Run<f64>) {
        for (value, &other) in values.iter_mut().zip(others) {
            let is_smaller = *value <= other;
            let smaller_share = if is_smaller { *value } else { other } / (*value + other);
            *value = if is_smaller { smaller_share } else { 1.0 - smaller_share };
        }
    }
}
