//! Gives a user ordinary, writable copies of a block's files.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::disk::retrying;
use crate::disk::{digest, file_system, folder};
use crate::model::block::FileRecord;
use crate::model::error::{Error, Result, WithPath};
use crate::model::observer::StoreObserver;

/// A file of a block, and the path of its copy.
pub struct FileCopy<'a> {
    /// The file as it was stored.
    pub record: &'a FileRecord,
    /// The path of the copy.
    pub target: PathBuf,
    /// Whether a file that is at `target` may be replaced.
    pub replaces: bool,
}

/// `from` is the block's folder. No copy takes its place until all are made.
pub fn copy_files(from: &Path, files: &[FileCopy], observer: &dyn StoreObserver) -> Result {
    for FileCopy { target, .. } in files.iter().filter(|file| !file.replaces) {
        refuse_existing(target)?;
    }
    let mut drafts = Vec::new();
    for wanted in files {
        drafts.push(checked_draft(from, wanted, observer)?.into_temp_path());
    }
    for (
        draft,
        FileCopy {
            target, replaces, ..
        },
    ) in drafts.iter().zip(files)
    {
        if *replaces {
            retrying::rename(draft, target).with_path("replace", target)?;
        } else {
            retrying::rename_new(draft, target).with_path("create", target)?;
        }
    }
    Ok(())
}

/// Fails if anything is at that path, even a broken link.
pub fn refuse_existing(path: &Path) -> Result {
    if path.symlink_metadata().is_ok() {
        let error = Error::new(format!("{} exists already", path.display()));
        return Err(
            error.with_hint("fgdb does not overwrite your work; remove it, or name another path")
        );
    }
    Ok(())
}

/// A file beside `target` with the usual permissions. It is removed unless it is given to `finish`.
pub fn draft_of(target: &Path) -> Result<NamedTempFile> {
    let parent = target.parent().unwrap_or(target);
    fs::create_dir_all(parent).with_path("create", parent)?;
    let draft = tempfile::Builder::new().make_in(parent, |path| File::create_new(path));
    draft.with_path("write in", parent)
}

/// Gives a draft its name, unless a file has taken that meanwhile.
pub fn finish(draft: NamedTempFile, target: &Path) -> Result {
    // Windows renames no file that is open.
    let draft = draft.into_temp_path();
    retrying::rename_new(&draft, target).with_path("create", target)
}

fn checked_draft(
    from: &Path,
    FileCopy { record, target, .. }: &FileCopy,
    observer: &dyn StoreObserver,
) -> Result<NamedTempFile> {
    let source = folder::FolderEntry::named(from, &record.file)?.followed();
    let bytes = File::open(&source.path).with_path("read", &source.path)?;
    let mut draft = draft_of(target)?;
    if !digest::copy_and_compare(bytes, &mut draft, record, observer)? {
        let message = format!("the store has damage: {} is changed", source.path.display());
        return Err(Error::new(message).with_hint("`fgdb verify` lists all damage"));
    }
    if file_system::is_executable(&source.metadata) {
        // Not every file system has that bit.
        let _ = file_system::flip_executable_bit(draft.path());
    }
    Ok(draft)
}
