//! Turns a native block into a folder that the Python FGDB can run.

use std::fs;
use std::path::Path;

use crate::blocks::function::{BLOCK_FILE, SCRIPT_FILE};
use crate::blocks::intake;
use crate::model::config::Config;
use crate::model::error::{Doing, Error, Result};
use crate::model::observer::Observer;
use crate::system::folder;
use crate::worker::supervise::Supervisor;

const SCRIPT: &str = include_str!("../../assets/func.py");

/// Writes the library, block.json, func.txt and func.py in `output`, and returns the block's name.
/// `output` must be new, empty or an earlier wrapping. Both paths are absolute.
pub fn wrap(
    library: &Path,
    output: &Path,
    config: &Config,
    observer: &dyn Observer,
) -> Result<String> {
    let wrapped = || {
        if library.is_dir() {
            return Err(Error::new("it is a folder, not a shared library"));
        }
        let occupied = fs::read_dir(output).is_ok_and(|mut entries| entries.next().is_some());
        let first_line = |script: &str| script.lines().next().map(str::to_owned);
        let is_ours = output.join(BLOCK_FILE).is_file()
            && fs::read_to_string(output.join(SCRIPT_FILE))
                .is_ok_and(|script| first_line(&script) == first_line(SCRIPT));
        if occupied && !is_ours {
            return Err(
                Error::new(format!("{} holds other files", output.display()))
                    .with_hint("name a new folder"),
            );
        }
        // Beside the output, so that a rename replaces a library that some process has loaded.
        let near = output
            .ancestors()
            .find(|folder| folder.is_dir())
            .unwrap_or(output);
        let draft = tempfile::Builder::new()
            .prefix(".fgdb-wrap")
            .tempdir_in(near)
            .doing("write in", near)?;
        let supervisor = Supervisor {
            config,
            observer,
            timeout: None,
        };
        let interface =
            intake::function(library, draft.path(), supervisor)?.expect("a file is a library");
        let names = interface
            .manifest
            .parameters
            .iter()
            .flat_map(|parameter| parameter.aliases.iter().chain([&parameter.name]));
        if let Some(name) = names
            .into_iter()
            .find(|name| ["i", "o", "h", "input", "output", "help"].contains(&name.as_str()))
        {
            return Err(Error::new(format!(
                "its parameter `{name}` would be taken for a flag of func.py itself"
            )));
        }
        fs::write(draft.path().join(SCRIPT_FILE), SCRIPT).doing("write in", near)?;
        fs::create_dir_all(output).doing("create", output)?;
        for entry in folder::entries(draft.path())? {
            fs::rename(&entry.path, output.join(&entry.name)).doing("write in", output)?;
        }
        Ok(interface.name)
    };
    wrapped()
        .map_err(|error: Error| error.within(format_args!("cannot wrap {}", library.display())))
}
