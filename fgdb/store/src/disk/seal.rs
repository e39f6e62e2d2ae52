//! Turns what a block or a user left in a folder into plain files that nothing outside can change.

use std::fs::{self, Permissions};
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::disk::folder::FolderEntry;
use crate::disk::real_path::existing_real_path;
use crate::disk::retrying;
use crate::disk::stamp::{ALWAYS_HASHED, Stamp};
use crate::disk::{file_system, folder};
use crate::model::block::{FileRecord, Structure};
use crate::model::error::{Error, Result, WithPath};
use crate::model::observer::StoreObserver;

/// What a sealed folder holds.
pub struct Contents {
    /// Sorted by name.
    pub files: Vec<FileRecord>,
    /// The empty folders and executable bits.
    pub structure: Structure,
    /// The stamps of the large files, by name, from just before they were hashed.
    pub(crate) stamps: Vec<(String, Stamp)>,
    /// Every file and subfolder.
    pub(crate) paths: Vec<PathBuf>,
}

/// Replaces links with copies, and then protects and hashes the files. `usual` are the permissions
/// that the folder had when it was new; they say who may read the block.
///
/// The files in which macOS keeps attributes stay as litter. Only if the block is made again, and
/// such a file is among those `recorded` for it, does that count.
pub fn seal(
    folder: &Path,
    usual: &Permissions,
    recorded: &[FileRecord],
    observer: &dyn StoreObserver,
) -> Result<Contents> {
    let mut entries = folder::entries(folder)?;
    for entry in entries.iter().filter(|entry| entry.metadata.is_dir()) {
        // FAT and many shares refuse this.
        let _ = fs::set_permissions(&entry.path, usual.clone());
        entry.require_utf8_name()?;
    }
    if entries.iter().any(needs_copy) {
        replace_links(folder, &entries, observer)?;
        entries = folder::entries(folder)?;
    }
    let is_recorded = |entry: &FolderEntry| recorded.iter().any(|record| record.file == entry.name);
    entries.retain(|entry| !entry.holds_attributes() || is_recorded(entry));
    let mut files = Vec::new();
    let mut stamps = Vec::new();
    for entry in entries.iter().filter(|entry| !entry.metadata.is_dir()) {
        file_system::protect_file(&entry.path, &entry.metadata, usual);
        if entry.metadata.len() > ALWAYS_HASHED {
            let protected = fs::metadata(&entry.path).with_path("read", &entry.path)?;
            stamps.push((entry.name.clone(), Stamp::of(&protected)));
        }
        files.push(entry.record(observer)?);
    }
    let structure = Structure::of(&entries);
    let paths = entries.into_iter().map(|entry| entry.path).collect();
    Ok(Contents {
        files,
        structure,
        stamps,
        paths,
    })
}

fn needs_copy(entry: &FolderEntry) -> bool {
    if entry.metadata.is_file() {
        return file_system::is_hard_linked(&entry.path, &entry.metadata);
    }
    !entry.metadata.is_dir()
}

fn replace_links(folder: &Path, entries: &[FolderEntry], observer: &dyn StoreObserver) -> Result {
    let links: Vec<_> = entries.iter().filter(|entry| needs_copy(entry)).collect();
    // All are checked first, so that a folder which is refused stays as it was.
    for link in &links {
        check_link(folder, link)?;
    }
    for link in links.iter().filter(|link| link.path.is_dir()) {
        refuse_loops(link)?;
    }
    for link in links {
        let draft = tempfile::tempdir_in(folder).with_path("write in", folder)?;
        let copy = draft.path().join("copy");
        if link.path.is_dir() {
            folder::copy(&link.path, &copy, observer)?;
        } else {
            folder::copy_file(&link.path, &copy).with_path("copy", &link.path)?;
        }
        replace(&link.path, &copy).with_path("replace", &link.path)?;
    }
    Ok(())
}

/// A link may lead to any file, but only to a folder of the block's own.
fn check_link(folder: &Path, link: &FolderEntry) -> Result {
    let name = &link.name;
    if link.path.is_file() {
        return Ok(());
    }
    if !link.path.is_dir() {
        let message = format!("`{name}` is neither a file, a folder nor a link to one");
        return Err(Error::new(message));
    }
    let home = existing_real_path(folder).with_path("read", folder)?;
    let destination = existing_real_path(&link.path).with_path("read", &link.path)?;
    if !destination.starts_with(home) {
        return Err(Error::new(format!(
            "the link `{name}` leads out of the folder"
        )));
    }
    Ok(())
}

fn refuse_loops(link: &FolderEntry) -> Result {
    for entry in WalkDir::new(&link.path).follow_links(true) {
        if entry.is_err_and(|error| error.loop_ancestor().is_some()) {
            return Err(Error::new(format!("the link `{}` makes a loop", link.name)));
        }
    }
    Ok(())
}

fn replace(link: &Path, copy: &Path) -> io::Result<()> {
    if link.is_dir() {
        retrying::remove_folder(link)?;
    } else {
        retrying::remove_file(link)?;
    }
    retrying::rename(copy, link)
}
