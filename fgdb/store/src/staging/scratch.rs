//! A folder for work that is not kept, such as a replay.

use std::path::Path;

use tempfile::TempDir;

use crate::disk::file_system::{LONGEST_PATH, path_length};
use crate::disk::retrying;
use crate::layout::STAGING;
use crate::model::error::{Result, WithPath};
use crate::staging::stage::Stage;

/// What `/.fgdb-staging/CODE/` adds to a path.
const STAGE_LENGTH: usize = STAGING.len() + 64 + 3;
/// A block may also write files that it does not keep, with names of about this length.
const TEMPORARY_NAME: usize = 30;

/// A scratch folder, which is removed when this is dropped.
pub enum Scratch {
    /// Beside the store there is room for its data, and a clean-up follows a crash.
    InStore(Stage),
    /// For a store that cannot be written, or in which the paths would get too long.
    Elsewhere(TempDir),
}

impl Scratch {
    /// `longest_file` is the length of the longest name in any block that will be made here.
    pub fn new(root: &Path, temp_dir: &Path, longest_file: usize) -> Result<Self> {
        if let Ok(stage) = Stage::new(root, "replay") {
            let length = path_length(&stage.folder);
            let needed = length + STAGE_LENGTH + longest_file.max(TEMPORARY_NAME);
            if needed <= LONGEST_PATH || length <= path_length(temp_dir) {
                return Ok(Self::InStore(stage));
            }
        }
        Self::outside(temp_dir)
    }

    /// A new folder in `temp_dir`.
    pub fn outside(temp_dir: &Path) -> Result<Self> {
        let folder = tempfile::tempdir_in(temp_dir).with_path("write in", temp_dir)?;
        Ok(Self::Elsewhere(folder))
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        match self {
            Self::InStore(stage) => &stage.folder,
            Self::Elsewhere(folder) => folder.path(),
        }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // `TempDir` alone would leave what is read-only.
        let _ = retrying::remove_folder(self.path());
    }
}
