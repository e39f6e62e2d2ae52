//! Folders that a step needs beside its output while it runs.
//!
//! They are in the staging folder, and named after the output's code, so they belong to whoever
//! holds its lock. Their names are short, since Windows limits a path before it resolves `..`.

use std::fs;
use std::path::{Path, PathBuf};

use crate::disk::{folder, retrying};
use crate::layout::STAGING;
use crate::model::error::{Result, WithPath};

const CODE_DIGITS: usize = 12;
const CURRENT_ENDING: &str = "c";
/// The folder of an output for those files of the step's current folder that have no other place.
pub const SPARE_FOLDER: &str = "current-folder";

/// The side folders of one step, which are removed when this is dropped.
#[derive(Default)]
pub struct SideFolders(Vec<PathBuf>);

impl SideFolders {
    /// Makes the current folder of the step that has this output.
    pub fn create_current(&mut self, output: &Path) -> Result<PathBuf> {
        self.add(beside(output, CURRENT_ENDING))
    }

    /// Makes one more folder beside `output`.
    pub fn create(&mut self, output: &Path) -> Result<PathBuf> {
        self.add(beside(output, &self.0.len().to_string()))
    }

    fn add(&mut self, side: PathBuf) -> Result<PathBuf> {
        fs::create_dir(&side).with_path("create", &side)?;
        self.0.push(side.clone());
        Ok(side)
    }
}

impl Drop for SideFolders {
    fn drop(&mut self) {
        for side in &self.0 {
            let _ = retrying::remove_folder(side);
        }
    }
}

/// Moves the current folder of a step whose files were not joined into its output, unless it is
/// empty.
pub fn save_current(output: &Path) -> Result {
    let current = beside(output, CURRENT_ENDING);
    if !current.exists() || folder::lacks_content(&current) {
        return Ok(());
    }
    fs::create_dir_all(output).with_path("create", output)?;
    let mut name = SPARE_FOLDER.to_owned();
    while output.join(&name).exists() {
        name.push('_');
    }
    retrying::rename(&current, output.join(name)).with_path("move", &current)
}

/// Removes the side folders that a dead process left for the stage of that code.
pub(crate) fn remove_abandoned(root: &Path, code: &str) -> Result {
    let staging = root.join(STAGING);
    for name in folder::names(&staging) {
        if name.starts_with(&prefix(code)) {
            retrying::remove_folder(&staging.join(&name))
                .with_path("remove", &staging.join(name))?;
        }
    }
    Ok(())
}

fn beside(output: &Path, ending: &str) -> PathBuf {
    let code = output.file_name().unwrap_or_default().to_string_lossy();
    output.with_file_name(prefix(&code) + ending)
}

fn prefix(code: &str) -> String {
    format!("{code:.CODE_DIGITS$}.")
}
