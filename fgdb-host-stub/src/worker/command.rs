//! Starting the Python interpreter.

use std::io;
use std::path::Path;
use std::process::Command;

use crate::model::error::{Error, Result};
use crate::system::platform;
use crate::worker::protocol::PythonCall;

const ENVIRONMENT: [(&str, &str); 4] = [
    // A __pycache__ in the stored folder would be damage.
    ("PYTHONDONTWRITEBYTECODE", "1"),
    // What the block prints keeps its order, and has the same encoding everywhere.
    ("PYTHONUNBUFFERED", "1"),
    ("PYTHONIOENCODING", "utf-8"),
    // The order of a set would differ from run to run, and so in a replay.
    ("PYTHONHASHSEED", "0"),
];

/// Runs a Python block as a child of the worker.
pub(super) fn run(call: &PythonCall) -> Result {
    let status = Command::new(&call.interpreter)
        .args(&call.args)
        .envs(ENVIRONMENT)
        .status()
        .map_err(|error| no_interpreter(&call.interpreter, &error))?;
    if let Some(cause) = platform::crash_cause(status) {
        return Err(Error::new(format!("func.py was ended by {cause}")));
    }
    if !status.success() {
        let code = status.code().unwrap_or_default();
        return Err(Error::new(format!("func.py exited with status {code}")));
    }
    Ok(())
}

pub(crate) fn no_interpreter(interpreter: &Path, error: &io::Error) -> Error {
    let interpreter = interpreter.display();
    let message = format!("cannot start the Python interpreter `{interpreter}`: {error}");
    Error::new(message).with_hint("set FGDB_PYTHON to the path of a Python 3 interpreter")
}
