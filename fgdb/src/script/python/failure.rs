//! Explains the failure of a script, with hints for the ways in which Python blocks often fail.

use std::io;
use std::path::Path;
use std::process::ExitStatus;

use fgdb_store::places::STAGING;
use fgdb_store::{Error, ErrorKind, Result};

use crate::script::names_a_python;

const QUOTED_CHARS: usize = 300;
/// Windows has a placeholder named python.exe, which exits with this. What it prints depends on the
/// user's language.
const NOT_INSTALLED_STATUS: i32 = 9009;
const IMPORT_ERRORS: [&str; 2] = ["ModuleNotFoundError", "ImportError"];

/// Adds the last line of a traceback, which is all that `fgdb log` and an MCP client show at first.
pub(crate) fn explain_failure(error: Error, printed: &str, python: Option<&Path>) -> Error {
    let is_unexplained = error.kind() == ErrorKind::Other && error.hint().is_none();
    // R ends every error with the same line.
    let last_line = printed
        .lines()
        .rfind(|line| !matches!(line.trim(), "" | "Execution halted"));
    let Some(last_line) = last_line.filter(|_| is_unexplained) else {
        return error;
    };
    let error = Error::new(format!("{error}: {last_line:.QUOTED_CHARS$}"));
    match python.and_then(|interpreter| hint(last_line, printed, interpreter)) {
        Some(hint) => error.with_hint(hint),
        None => error,
    }
}

fn hint(last_line: &str, printed: &str, interpreter: &Path) -> Option<String> {
    // A step gets its inputs and its output by paths that start with `..`.
    let is_of_the_step = ["'../", "'..\\", STAGING]
        .iter()
        .any(|part| last_line.contains(part));
    if last_line.starts_with("PermissionError") && (is_of_the_step || names_no_folder(last_line)) {
        let hint = "inputs are read-only, and so is a `shutil.copy` of one; use `shutil.copyfile`";
        return Some(hint.into());
    }
    // With UTF-8, the cause is the file's own encoding.
    if last_line.starts_with("Unicode")
        && last_line.contains("codec")
        && !last_line.contains("'utf-8' codec")
    {
        let hint = "unless `open` is given one, as in `encoding=\"utf-8\"`, \
                    it takes the system's encoding, which is cp932 on Japanese Windows";
        return Some(hint.into());
    }
    if last_line.contains("unrecognized arguments") {
        return Some(
            "`k=1` is passed with the flag `-k`, and `window-size=1` as `--window-size=1`".into(),
        );
    }
    // An import that failed earlier may have been handled.
    let last_traceback = printed.rsplit("Traceback (most recent call last)").next()?;
    let is_import_error = |line: &str| IMPORT_ERRORS.iter().any(|name| line.starts_with(name));
    if last_traceback.lines().any(is_import_error) {
        return Some(format!(
            "the step ran with `{}`; install the block's packages there, \
             or set FGDB_PYTHON to an interpreter that has them",
            interpreter.display()
        ));
    }
    None
}

/// Whether the error ends with a bare file name, which lies in the step's current folder.
fn names_no_folder(line: &str) -> bool {
    line.ends_with('\'') && !line.contains(['/', '\\'])
}

pub(crate) fn no_interpreter(interpreter: &Path, error: &io::Error) -> Error {
    let interpreter = interpreter.display();
    let message = format!("cannot start the Python interpreter `{interpreter}`: {error}");
    Error::new(message).with_hint("set FGDB_PYTHON to the path of a Python 3 interpreter")
}

/// Fails if the program that has ended was only the placeholder of the Microsoft Store.
pub(crate) fn refuse_placeholder(program: &Path, status: ExitStatus) -> Result {
    let program = program.to_string_lossy();
    if status.code() != Some(NOT_INSTALLED_STATUS) || !names_a_python(&program) {
        return Ok(());
    }
    let message = format!(
        "`{program}` exited with status {NOT_INSTALLED_STATUS}, \
         as the placeholder of the Microsoft Store does"
    );
    let hint = "install Python, or set FGDB_PYTHON to the path of an installed python.exe";
    Err(Error::new(message).with_hint(hint))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hint_is_given_only_where_it_applies() {
        let denied = "PermissionError: [Errno 13] Permission denied:";
        let traceback = "Traceback (most recent call last):";
        for (printed, applies) in [
            (format!("{denied} '../../4f6b/data.csv'"), true),
            (format!("{denied} 'copy.csv'"), true),
            (format!("{denied} '/etc/shadow'"), false),
            (
                "UnicodeDecodeError: 'cp932' codec can't decode".into(),
                true,
            ),
            (
                "UnicodeDecodeError: 'utf-8' codec can't decode".into(),
                false,
            ),
            (
                format!("{traceback}\nImportError: no C extension\nSee the guide."),
                true,
            ),
            (
                format!("{traceback}\nImportError: a\n{traceback}\nKeyError: 'b'"),
                false,
            ),
            ("ValueError: not an ImportError".into(), false),
        ] {
            let last_line = printed.lines().last().unwrap();
            let hint = hint(last_line, &printed, Path::new("python"));
            assert_eq!(hint.is_some(), applies, "{printed}");
        }
    }
}
