//! What is particular to a Python block: its flags, and hints for its failures.

use crate::model::error::{Error, ErrorKind};
use std::path::Path;

/// Adds the last line of a traceback, which is all that `fgdb log` and an MCP client show at first.
pub(super) fn explain_python(error: Error, printed: &str, interpreter: &Path) -> Error {
    let last = printed
        .lines()
        .rfind(|line| !line.trim().is_empty())
        .unwrap_or_default();
    if error.kind() != ErrorKind::Other || error.hint().is_some() || last.is_empty() {
        return error;
    }
    let error = Error::new(format!(
        "{error}: {}",
        last.chars().take(300).collect::<String>()
    ));
    if last.starts_with("PermissionError") {
        return error.with_hint(
            "inputs are read-only, and so is a `shutil.copy` of one; use `shutil.copyfile`",
        );
    }
    if last.contains("unrecognized arguments") {
        return error
            .with_hint("`k=1` is passed as `-k=1`, and `window-size=1` as `--window-size=1`");
    }
    // The last is the placeholder that Windows has in the place of an interpreter.
    if ["ModuleNotFoundError", "ImportError", "Python was not found"]
        .iter()
        .any(|sign| printed.contains(sign))
    {
        return error.with_hint(format!(
            "blocks run with `{}`; set FGDB_PYTHON to an interpreter that has this block's modules",
            interpreter.display()
        ));
    }
    error
}

/// The flag of a Python block that argparse would take this parameter for.
pub(crate) fn reserved_flag(name: &str) -> Option<&'static str> {
    ["input", "output", "help"]
        .into_iter()
        .find(|flag| flag.starts_with(name))
}
