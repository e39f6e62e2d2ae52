//! What a run printed and why it failed, where no block's system.json has that.
//!
//! Such text may quote data. So each run has a file of its own, which a drop erases.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::disk::{folder, retrying};
use crate::journal;
use crate::layout::JOURNAL;
use crate::model::error::{Result, WithPath};
use crate::model::name;

const PRINTED: &str = "printed";

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Printed {
    pub(crate) output: String,
    pub(crate) error: Option<String>,
}

/// The path of a run's file within the store.
pub(crate) fn file_name(run_key: &str) -> String {
    format!("{JOURNAL}/{PRINTED}/{run_key}.json")
}

pub(crate) fn read(root: &Path, run_key: &str) -> Option<Printed> {
    serde_json::from_slice(&fs::read(root.join(file_name(run_key))).ok()?).ok()
}

/// Moves the files of these runs from a stage into the journal.
pub(super) fn move_in(root: &Path, stage: &Path, run_keys: &[String]) -> Result {
    if run_keys.is_empty() {
        return Ok(());
    }
    journal::create_folder(&printed_folder(root))?;
    for key in run_keys {
        let path = root.join(file_name(key));
        retrying::rename(stage.join(key), &path).with_path("create", &path)?;
    }
    journal::sync_folder(&printed_folder(root))
}

/// Erases the files of these runs, and any copies that a sync client has made beside them.
pub(crate) fn erase(root: &Path, run_keys: &HashSet<String>) -> Result {
    let folder = printed_folder(root);
    let mut has_erased = false;
    for file in folder::names(&folder) {
        if file
            .get(..name::CODE)
            .is_some_and(|key| run_keys.contains(key))
        {
            let path = folder.join(file);
            retrying::remove_file(&path).with_path("remove", &path)?;
            has_erased = true;
        }
    }
    if has_erased {
        journal::sync_folder(&folder)?;
    }
    Ok(())
}

fn printed_folder(root: &Path) -> PathBuf {
    root.join(JOURNAL).join(PRINTED)
}
