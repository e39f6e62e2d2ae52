//! Counts from a `count_table`.

use fgdb_block::{Parameter, ParameterError, Params};

use crate::distribution::count_table::Tabled;
use crate::distribution::law::{Definition, Law};
use crate::distribution::saddle_point::binomial;
use crate::distribution::strips::{Counts, Strip, strips_around};

pub(super) const DEFINITION: Definition = Definition {
    name: "binomial",
    parameters,
    read,
};

const MAX_TRIALS: u64 = 1_000_000_000_000_000;

#[derive(Debug)]
struct Binomial {
    trials: u64,
    p: f64,
}

fn parameters() -> Vec<Parameter> {
    let trials = Parameter::integer("trials", "The number of trials");
    let p = Parameter::number("p", "The probability of success in each trial");
    vec![
        trials.min(0).max(MAX_TRIALS).default(1),
        p.min(0).max(1).default(0.5),
    ]
}

fn read(params: &Params) -> Result<Law, ParameterError> {
    let trials = params.get::<i64>("trials")?.unsigned_abs();
    let p = params.get("p")?;
    Ok(Law::Counts(Tabled::boxed(Binomial { trials, p })))
}

impl Counts for Binomial {
    fn probability(&self, count: u64) -> f64 {
        match self.trials.checked_sub(count) {
            Some(misses) => binomial(count as f64, misses as f64, self.p, 1.0 - self.p),
            None => 0.0,
        }
    }

    fn strips(&self) -> Vec<Strip> {
        let mode = ((self.trials + 1) as f64 * self.p) as u64;
        strips_around(self, mode.min(self.trials))
    }
}
