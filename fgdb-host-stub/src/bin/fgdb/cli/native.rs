//! `check` and `wrap`, which work on a native block without a store.

use super::console::{Console, plural};
use crate::{Environment, absolute};
use fgdb_host::{Error, Result, Verdict};
use serde_json::json;
use std::path::PathBuf;

pub(super) fn check(
    environment: &Environment,
    console: &Console,
    path: PathBuf,
    inputs: Vec<PathBuf>,
) -> Result {
    let inputs: Vec<_> = inputs.into_iter().map(absolute).collect::<Result<_>>()?;
    let checks = fgdb_host::check(&absolute(path)?, &inputs, &environment.config, console)?;
    for check in &checks {
        console.result(
            check,
            format_args!("{:14}  {:16}  {}", check.status, check.check, check.reason),
        );
    }
    match checks
        .iter()
        .filter(|check| check.status == Verdict::Fail)
        .count()
    {
        0 => Ok(()),
        failed => Err(Error::new(format!(
            "the block failed {}",
            plural(failed, "check")
        ))),
    }
}

pub(super) fn wrap(
    environment: &Environment,
    console: &Console,
    library: PathBuf,
    output: PathBuf,
) -> Result {
    let output = absolute(output)?;
    let name = fgdb_host::wrap(&absolute(library)?, &output, &environment.config, console)?;
    let path = output.display().to_string();
    console.result(
        &json!({ "name": name, "path": path }),
        format_args!("wrapped `{name}` in {path}"),
    );
    Ok(())
}
