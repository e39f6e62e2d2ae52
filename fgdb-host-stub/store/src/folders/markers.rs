//! The empty file `.fgdb-dropped/CODE`, which a drop writes last. It says that the drop was
//! finished, and lets a repair mark the block again in a new or an older index.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::disk::{file_system, folder};
use crate::model::error::{Result, WithPath};

pub(crate) const MARKERS: &str = ".fgdb-dropped";

pub(crate) fn write_markers<'a>(root: &Path, codes: impl Iterator<Item = &'a str>) -> Result {
    let markers = root.join(MARKERS);
    folder::create_durably(&markers).with_path("create", &markers)?;
    for code in codes.filter(|code| !has_marker(root, code)) {
        File::create(markers.join(code)).with_path("write in", &markers)?;
    }
    file_system::sync_folder(&markers).with_path("write", &markers)
}

pub(crate) fn remove_marker(root: &Path, code: &str) -> Result {
    if !has_marker(root, code) {
        return Ok(());
    }
    fs::remove_file(marker(root, code)).with_path("remove", &marker(root, code))?;
    file_system::sync_folder(&root.join(MARKERS)).with_path("write in", root)
}

pub(crate) fn has_marker(root: &Path, code: &str) -> bool {
    marker(root, code).exists()
}

/// The marker's path, as seen from the block's folder.
pub(crate) fn marker_name(code: &str) -> String {
    format!("../{MARKERS}/{code}")
}

fn marker(root: &Path, code: &str) -> PathBuf {
    root.join(MARKERS).join(code)
}
