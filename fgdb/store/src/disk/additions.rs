//! What a folder holds beyond a block's own files.

use std::collections::HashSet;
use std::path::Path;

use crate::disk::file_names::composed;
use crate::disk::folder::{self, FolderEntry};
use crate::disk::retrying;
use crate::model::block::{FileRecord, SYSTEM_FILE, Structure};
use crate::model::error::{Result, WithPath};

/// The paths that belong in a folder, with `/`. The folders on the way to them belong there too.
#[derive(Default)]
pub struct KnownPaths(HashSet<String>);

impl KnownPaths {
    /// The paths of a block that has these files and this structure.
    pub fn of(files: &[FileRecord], structure: Option<&Structure>) -> Self {
        let mut known = Self::default();
        known.add(SYSTEM_FILE);
        for record in files {
            known.add(&record.file);
        }
        for name in structure.iter().flat_map(|one| &one.empty_folders) {
            known.add(name);
        }
        known
    }

    pub(crate) fn add(&mut self, path: &str) {
        let path = composed(path);
        for (end, _) in path.match_indices('/') {
            self.0.insert(path[..end].into());
        }
        self.0.insert(path);
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.0.contains(&composed(path))
    }

    /// All else that the folder holds, sorted by name. A folder that cannot be read holds nothing,
    /// since checking its block reports that.
    pub fn others_in(&self, folder: &Path) -> Vec<FolderEntry> {
        let mut entries = folder::entries(folder).unwrap_or_default();
        entries.retain(|entry| !self.has(&entry.name));
        entries
    }
}

/// Removes files and folders. An entry may lie in one that comes before it.
pub fn remove_entries(entries: &[FolderEntry]) -> Result {
    for FolderEntry { path, .. } in entries {
        if path.is_dir() {
            retrying::remove_folder(path).with_path("remove", path)?;
        } else if path.symlink_metadata().is_ok() {
            retrying::remove_file(path).with_path("remove", path)?;
        }
    }
    Ok(())
}
