//! The gamma distribution of shape df / 2 and scale 2.

use fgdb_block::{Parameter, ParameterError, Params};

use crate::distribution::gamma::gamma_law;
use crate::distribution::law::{Definition, Law, degrees_of_freedom};

pub(super) const DEFINITION: Definition = Definition {
    name: "chisquare",
    parameters,
    read,
};

fn parameters() -> Vec<Parameter> {
    vec![degrees_of_freedom()]
}

fn read(params: &Params) -> Result<Law, ParameterError> {
    gamma_law(params.get::<f64>("df")? / 2.0, 2.0)
}
