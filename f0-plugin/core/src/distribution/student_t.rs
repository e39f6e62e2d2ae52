//! z · √(a / g), where a is df / 2, z is one of the standard `normals`, and g is one of the
//! standard `gammas` of shape a.

use fgdb_block::{Parameter, ParameterError, Params};

use crate::distribution::arithmetic::{MOST_LN_OF_UNIT, exp, multiply_by_exp};
use crate::distribution::gammas::{Gammas, Shape};
use crate::distribution::law::{Definition, Distribution, Law, degrees_of_freedom};
use crate::distribution::normals::{MOST_DEVIATIONS, Normals};
use crate::stream::run::{RUN, Run, Source};
use crate::stream::words::Chunk;
use crate::vector::vectorised;

pub(super) const DEFINITION: Definition = Definition {
    name: "t",
    parameters,
    read,
};

#[derive(Debug)]
struct StudentT {
    half_df: Shape,
}

/// With fewer degrees of freedom, a value could be too large for a float.
fn parameters() -> Vec<Parameter> {
    vec![degrees_of_freedom().min(0.06)]
}

fn read(params: &Params) -> Result<Law, ParameterError> {
    let df: f64 = params.get("df")?;
    let half_df = Shape::new(df / 2.0);
    let mut reach = MOST_DEVIATIONS * (half_df.shape / half_df.bounds().start).sqrt();
    if half_df.has_factor() {
        reach *= exp(MOST_LN_OF_UNIT / df);
    }
    Law::reals(StudentT { half_df }, -reach..reach, "df")
}

impl Distribution<f64> for StudentT {
    fn source(&self, chunk: Chunk) -> Source<'_, f64> {
        let mut normals = Normals::new(chunk.lane(0));
        let mut gammas = Gammas::new(self.half_df, chunk, 1);
        let mut divisors = [0.0; RUN];
        Box::new(move |run| {
            normals.fill(run);
            gammas.fill(&mut divisors);
            studentise(run, self.half_df.shape, &divisors);
            if self.half_df.has_factor() {
                multiply_by_exp(run, &gammas.ln_factors().map(|exponent| -0.5 * exponent));
            }
        })
    }
}

vectorised! {
    fn studentise(normals: &mut Run<f64>, half_df: f64, gammas: &Run<f64>) {
        for (value, gamma) in normals.iter_mut().zip(gammas) {
            *value *= (half_df / gamma).sqrt();
        }
    }
}
