//! Folders that a step needs beside its output while it runs.
//!
//! They are in the staging folder, and named after the output's code, so they belong to whoever
//! holds its lock. Their names are short, since Windows limits a path before it resolves `..`.

use std::fs;
use std::path::{Path, PathBuf};

use crate::model::error::{Result, WithPath};
use crate::store::stage::STAGING;
use crate::system::folder;

const CODE_DIGITS: usize = 12;

/// They are removed when this is dropped.
#[derive(Default)]
pub(crate) struct Sides(Vec<PathBuf>);

impl Sides {
    /// Makes a new folder beside `output`.
    pub(crate) fn create(&mut self, output: &Path) -> Result<PathBuf> {
        let code = output.file_name().unwrap_or_default().to_string_lossy();
        let side = output.with_file_name(format!("{}{}", prefix(&code), self.0.len()));
        fs::create_dir(&side).with_path("create", &side)?;
        self.0.push(side.clone());
        Ok(side)
    }
}

impl Drop for Sides {
    fn drop(&mut self) {
        for side in &self.0 {
            let _ = folder::remove(side);
        }
    }
}

/// Removes those that a dead process left for the stage of that code.
pub(super) fn remove_abandoned(root: &Path, code: &str) -> Result {
    let staging = root.join(STAGING);
    let prefix = prefix(code);
    for entry in fs::read_dir(&staging)
        .with_path("read", &staging)?
        .flatten()
    {
        if entry.file_name().to_string_lossy().starts_with(&prefix) {
            folder::remove(&entry.path()).with_path("remove", &entry.path())?;
        }
    }
    Ok(())
}

fn prefix(code: &str) -> String {
    format!("{code:.CODE_DIGITS$}.")
}
