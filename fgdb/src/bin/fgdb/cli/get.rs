//! `get`.

use std::path::{self, Path};

use fgdb_host::{Result, Workspace};
use serde_json::json;

use crate::cli::console::Console;
use crate::cli::status::warn_if_outdated;
use crate::invocation::absolute;
use crate::wording::plural;

pub(super) fn get(
    workspace: &Workspace,
    console: &Console,
    reference: &str,
    output: &Path,
) -> Result {
    let (block, path) = workspace.find_path(reference)?;
    let mut target = absolute(output)?;
    if output.to_string_lossy().ends_with(path::is_separator) {
        // A separator at the end tells `get` that the target is a folder.
        target.push("");
    }
    let written = workspace.get(&block, &path, &target, console)?;
    warn_if_outdated(workspace, console, &[reference.into()])?;
    let line = match &written[..] {
        [only] => format!("wrote {}", only.display()),
        _ => format!(
            "wrote {} in {}",
            plural(written.len(), "file"),
            target.display()
        ),
    };
    let mut object = json!(block);
    object["written"] = written.iter().map(|path| path.to_string_lossy()).collect();
    console.result(&object, line);
    Ok(())
}
