//! Renaming and removing. On Windows these fail while a virus scanner or the search indexer has a
//! new file open, so they are tried again. clippy.toml keeps all other code from the plain calls.
#![expect(clippy::disallowed_methods)]

use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use fgdb_block::host::when_released_within;
use walkdir::WalkDir;

use crate::disk::file_system::{make_writable, try_rename_new};

/// A result depends on a rename, while a failed removal mostly leaves only litter.
const WAIT_TO_RENAME: Duration = Duration::from_secs(30);
const WAIT_TO_REMOVE: Duration = Duration::from_secs(5);

/// Renames a file or a folder within one file system. A file of the new name is replaced.
pub fn rename(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<()> {
    when_released_within(WAIT_TO_RENAME, || fs::rename(&from, &to))
}

/// Renames a file, and fails if its new name is taken.
pub fn rename_new(from: &Path, to: &Path) -> io::Result<()> {
    when_released_within(WAIT_TO_RENAME, || try_rename_new(from, to))
}

/// Removes a file, also where the file system protects one that is read-only.
pub fn remove_file(path: impl AsRef<Path>) -> io::Result<()> {
    remove_read_only(path.as_ref(), |path| fs::remove_file(path))
}

/// Fails if the folder holds anything. It may be read-only, as OneDrive marks its folders.
pub fn remove_empty_folder(folder: &Path) -> io::Result<()> {
    remove_read_only(folder, |folder| fs::remove_dir(folder))
}

fn remove_read_only(path: &Path, remove: fn(&Path) -> io::Result<()>) -> io::Result<()> {
    if remove(path).is_ok() {
        return Ok(());
    }
    let metadata = fs::symlink_metadata(path)?;
    if !metadata.is_symlink() && metadata.permissions().readonly() {
        make_writable(path, &metadata)?;
    }
    when_released_within(WAIT_TO_REMOVE, || remove(path))
}

/// Removes a folder, read-only parts too. One that is not there is no error. Of a link to a folder,
/// only the link is removed.
pub fn remove_folder(folder: &Path) -> io::Result<()> {
    match fs::remove_dir_all(folder) {
        Ok(()) => return Ok(()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        Err(_) => {}
    }
    // Whatever fails in this loop fails again in the last attempt, which reports it.
    for entry in WalkDir::new(folder)
        .follow_root_links(false)
        .into_iter()
        .flatten()
    {
        let Ok(metadata) = fs::symlink_metadata(entry.path()) else {
            continue;
        };
        // A file may be a hard link to a stored one, so its mode changes only if it must.
        if !metadata.is_dir() && fs::remove_file(entry.path()).is_ok() {
            continue;
        }
        if !metadata.is_symlink() {
            let _ = make_writable(entry.path(), &metadata);
        }
    }
    when_released_within(WAIT_TO_REMOVE, || fs::remove_dir_all(folder))
}
