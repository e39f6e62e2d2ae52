//! mean + sd · z, where z is one of the standard `normals`.

use fgdb_block::{Parameter, ParameterError, Params};

use crate::distribution::law::{Definition, Law, mean};

pub(super) const DEFINITION: Definition = Definition {
    name: "normal",
    parameters,
    read,
};

fn parameters() -> Vec<Parameter> {
    let sd = Parameter::number("sd", "The standard deviation");
    vec![mean().default(0), sd.min(0).default(1)]
}

fn read(params: &Params) -> Result<Law, ParameterError> {
    Ok(Law::Normal {
        mean: params.get("mean")?,
        sd: params.get("sd")?,
    })
}
