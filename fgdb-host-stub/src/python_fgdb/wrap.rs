//! Turns a native block into a folder that the Python FGDB can run.

use std::fs;
use std::path::Path;

use fgdb_block::Manifest;
use fgdb_block::host::Seeds;
use fgdb_store::disk::folder;
use fgdb_store::folders::outputs::guard_output;

pub(crate) use fgdb_store::model::error::{Error, Result, WithPath};
use serde_json::json;

use crate::blocks::intake;
use crate::blocks::source::is_python_file;
use crate::config::Config;
use crate::observer::Observer;
use crate::script::declared::{BLOCK_FILE, SCRIPT_FILE};
use crate::script::flags;
use crate::worker::protocol::Interface;
use crate::worker::supervise::Supervisor;

const SCRIPT: &str = include_str!("func.py");

/// Writes the library, block.json, func.txt and func.py in `output`, and returns the block's name.
/// `output` must be new, empty or an earlier wrapping. Both paths are absolute.
pub fn wrap(
    library: &Path,
    output: &Path,
    config: &Config,
    observer: &dyn Observer,
) -> Result<String> {
    let supervisor = Supervisor::new(config, observer);
    write_folder(library, output, supervisor)
        .map_err(|error| error.within(format_args!("cannot wrap {}", library.display())))
}

fn write_folder(library: &Path, output: &Path, supervisor: Supervisor) -> Result<String> {
    if library.is_dir() {
        return Err(Error::new("it is a folder, not a shared library"));
    }
    if is_python_file(library) {
        return Err(Error::new("it is a Python file, not a shared library"));
    }
    guard_output(output)?;
    let is_occupied = fs::read_dir(output).is_ok_and(|mut entries| entries.next().is_some());
    if is_occupied && !is_wrapping(output) {
        let error = Error::new(format!("{} holds other files", output.display()));
        return Err(error.with_hint("name a new folder"));
    }
    // The files are made near the output, so that a rename can replace a library that is loaded.
    let near = output
        .ancestors()
        .find(|folder| folder.is_dir())
        .unwrap_or(output);
    let draft = tempfile::Builder::new()
        .prefix(".fgdb-wrap")
        .tempdir_in(near)
        .with_path("write in", near)?;
    let interface = intake::take_library(library, draft.path(), supervisor)?;
    refuse_reserved_flags(&interface.manifest)?;
    fs::write(draft.path().join(SCRIPT_FILE), script(&interface)).with_path("write in", near)?;

    fs::create_dir_all(output).with_path("create", output)?;
    for entry in folder::entries(draft.path())? {
        fs::rename(&entry.path, output.join(&entry.name)).with_path("write in", output)?;
    }
    Ok(interface.name)
}

/// Our func.py is known by its first line, which therefore never changes.
fn is_wrapping(folder: &Path) -> bool {
    let script = fs::read_to_string(folder.join(SCRIPT_FILE)).unwrap_or_default();
    folder.join(BLOCK_FILE).is_file() && script.lines().next() == SCRIPT.lines().next()
}

fn refuse_reserved_flags(manifest: &Manifest) -> Result {
    for parameter in &manifest.parameters {
        for name in parameter.aliases.iter().chain([&parameter.name]) {
            if flags::is_reserved(name) {
                let message =
                    format!("its parameter `{name}` would be taken for a flag of func.py itself");
                return Err(Error::new(message));
            }
        }
    }
    Ok(())
}

/// func.py, with the constants filled in that it would otherwise have to work out again.
fn script(interface: &Interface) -> String {
    let count = format!("INPUT_COUNT = {}", interface.input_count);
    let script = SCRIPT.replacen("INPUT_COUNT = 0", &count, 1);
    match Seeds::of(&interface.manifest) {
        None => script,
        Some(Seeds::Between { low, high }) => {
            let range = format!("SEED_RANGE = range({low}, {high} + 1)");
            script.replacen("SEED_RANGE = range(0)", &range, 1)
        }
        Some(Seeds::OneOf(choices)) => {
            // A JSON list of strings is Python too.
            let choices = format!("SEED_CHOICES: list[str] = {}", json!(choices));
            script.replacen("SEED_CHOICES: list[str] = []", &choices, 1)
        }
    }
}
