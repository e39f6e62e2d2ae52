//! The programs that run through cmd.exe, which can do less than Windows itself.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf, Prefix};

use fgdb_store::{Error, Result};

use crate::platform::windows::process::command_length;

const LONGEST_COMMAND: usize = 8191;
/// The standard library starts a batch file with the path of cmd.exe and some switches before it.
const LENGTH_OF_PREFIX: usize = 64;

/// The program that does the work of `program`. Fails if that is cmd.exe, and it would not run
/// with these arguments on the drive of `folder`.
pub(crate) fn program_to_start(program: &Path, args: &[String], folder: &Path) -> Result<PathBuf> {
    let has_stem = |name| is_named(program.file_stem(), name);
    let has_ending = |ending| is_named(program.extension(), ending);
    // R's bin\Rscript.exe only passes its arguments on to this one, through cmd.exe and unquoted.
    let real_rscript = program.with_file_name("x64").join("Rscript.exe");
    if has_stem("Rscript") && real_rscript.is_file() {
        return Ok(real_rscript);
    }
    if has_stem("cmd") || has_ending("bat") || has_ending("cmd") {
        require_drive_letter(folder)?;
        require_short_command(program, args)?;
    }
    Ok(program.into())
}

fn is_named(part: Option<&OsStr>, name: &str) -> bool {
    part.is_some_and(|part| part.eq_ignore_ascii_case(name))
}

/// cmd.exe would go on in the folder of Windows, where the step's relative paths lead elsewhere.
fn require_drive_letter(folder: &Path) -> Result {
    let Some(Component::Prefix(start)) = folder.components().next() else {
        return Ok(());
    };
    if !matches!(start.kind(), Prefix::UNC(..) | Prefix::VerbatimUNC(..)) {
        return Ok(());
    }
    let share = start.as_os_str().display();
    let message = format!("the step needs cmd.exe, which cannot work in the network path {share}");
    let hint =
        format!("give that a drive letter with `net use Z: \"{share}\"`, and name the store by it");
    Err(Error::new(message).with_hint(hint))
}

fn require_short_command(program: &Path, args: &[String]) -> Result {
    // It may also put each argument of a batch file in quotes.
    let length =
        LENGTH_OF_PREFIX + program.as_os_str().len() + command_length(args) + 2 * args.len();
    if length <= LONGEST_COMMAND {
        return Ok(());
    }
    let message = format!(
        "the step needs cmd.exe, which takes a command of {LONGEST_COMMAND} characters, not {length}"
    );
    let hint = "make many inputs a family and pass `x[*]`; put long text in a data block";
    Err(Error::new(message).with_hint(hint))
}
