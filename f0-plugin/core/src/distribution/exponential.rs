//! A word gives −ln(unit) / rate.

use fgdb_block::{Parameter, ParameterError, Params};

use crate::distribution::arithmetic::{MOST_LN_OF_UNIT, ln_of_units};
use crate::distribution::law::{Definition, Distribution, Law, positive};
use crate::stream::run::Source;
use crate::stream::words::Chunk;

pub(super) const DEFINITION: Definition = Definition {
    name: "exponential",
    parameters,
    read,
};

#[derive(Debug)]
struct Exponential {
    rate: f64,
}

fn parameters() -> Vec<Parameter> {
    vec![Parameter::number("rate", "One over the mean").default(1)]
}

fn read(params: &Params) -> Result<Law, ParameterError> {
    let rate = positive(params, "rate")?;
    Law::reals(Exponential { rate }, 0.0..MOST_LN_OF_UNIT / rate, "rate")
}

impl Distribution<f64> for Exponential {
    fn source(&self, chunk: Chunk) -> Source<'_, f64> {
        let mut words = chunk.lane(0);
        Box::new(move |run| ln_of_units(words.array(), -self.rate, run))
    }
}
