//! exp(meanlog + sdlog · z), where z is one of the standard `normals`.

use fgdb_block::{Parameter, ParameterError, Params};

use crate::distribution::arithmetic::exp;
use crate::distribution::law::{Definition, Distribution, Law};
use crate::distribution::normals::{MOST_DEVIATIONS, Normals};
use crate::stream::run::{Run, Source};
use crate::stream::words::Chunk;
use crate::vector::vectorised;

pub(super) const DEFINITION: Definition = Definition {
    name: "lognormal",
    parameters,
    read,
};

#[derive(Debug)]
struct Lognormal {
    meanlog: f64,
    sdlog: f64,
}

fn parameters() -> Vec<Parameter> {
    let meanlog = Parameter::number("meanlog", "The mean of the logarithm");
    let sdlog = Parameter::number("sdlog", "The standard deviation of the logarithm");
    vec![meanlog.default(0), sdlog.min(0).default(1)]
}

fn read(params: &Params) -> Result<Law, ParameterError> {
    let meanlog: f64 = params.get("meanlog")?;
    let sdlog: f64 = params.get("sdlog")?;
    let reach = MOST_DEVIATIONS * sdlog;
    let larger = if meanlog > reach { "meanlog" } else { "sdlog" };
    Law::reals(
        Lognormal { meanlog, sdlog },
        0.0..exp(meanlog + reach),
        larger,
    )
}

impl Distribution<f64> for Lognormal {
    fn source(&self, chunk: Chunk) -> Source<'_, f64> {
        let mut normals = Normals::new(chunk.lane(0));
        Box::new(move |run| {
            normals.fill(run);
            exponentiate(run, self.meanlog, self.sdlog);
        })
    }
}

vectorised! {
    fn exponentiate(normals: &mut Run<f64>, meanlog: f64, sdlog: f64) {
        for value in normals {
            *value = exp(meanlog + sdlog * *value);
        }
    }
}
