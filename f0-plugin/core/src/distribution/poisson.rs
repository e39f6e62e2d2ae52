//! Counts from a `count_table`.

use fgdb_block::{Parameter, ParameterError, Params};

use crate::distribution::arithmetic::exp;
use crate::distribution::count_table::Tabled;
use crate::distribution::law::{Definition, Law, mean_count};
use crate::distribution::saddle_point::ln_poisson;
use crate::distribution::strips::{Counts, Strip, strips_around};

pub(super) const DEFINITION: Definition = Definition {
    name: "poisson",
    parameters,
    read,
};

#[derive(Debug)]
struct Poisson {
    mean: f64,
}

fn parameters() -> Vec<Parameter> {
    vec![mean_count()]
}

fn read(params: &Params) -> Result<Law, ParameterError> {
    let mean = params.get("mean")?;
    Ok(Law::Counts(Tabled::boxed(Poisson { mean })))
}

impl Counts for Poisson {
    fn probability(&self, count: u64) -> f64 {
        exp(ln_poisson(count as f64, self.mean))
    }

    fn strips(&self) -> Vec<Strip> {
        strips_around(self, self.mean as u64)
    }
}
