//! Starting a script.

use std::io;
use std::path::Path;
use std::process::Command;

use crate::model::error::{Error, Result};
use crate::system::platform;
use crate::worker::protocol::{CommandCall, Variables};

/// Runs a script as a child of the worker.
pub(super) fn run(call: &CommandCall) -> Result {
    let status = command(&call.program, &call.variables)
        .args(&call.args)
        .status()
        .map_err(|error| {
            let message = format!("cannot start {}: {error}", call.program.display());
            Error::new(message)
                .with_hint("a script that is its own program needs a `#!` line and `chmod +x`")
        })?;
    let label = &call.label;
    if let Some(cause) = platform::crash_cause(status) {
        return Err(Error::new(format!("{label} was ended by {cause}")));
    }
    if !status.success() {
        let code = status.code().unwrap_or_default();
        return Err(Error::new(format!("{label} exited with status {code}")));
    }
    Ok(())
}

pub(crate) fn command(program: &Path, variables: &Variables) -> Command {
    let mut command = Command::new(program);
    for (name, value) in variables {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    command
}

pub(crate) fn no_interpreter(interpreter: &Path, error: &io::Error) -> Error {
    let interpreter = interpreter.display();
    let message = format!("cannot start the Python interpreter `{interpreter}`: {error}");
    Error::new(message).with_hint("set FGDB_PYTHON to the path of a Python 3 interpreter")
}
