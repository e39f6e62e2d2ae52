//! A block's folder on the disk: listing, hashing, sealing, copying and removing it.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::model::block::FileRecord;
use crate::model::error::{Doing, Error, Result};
use crate::model::observer::{Observer, keep_going};
use crate::system::{digest, platform};

/// Anything in a folder, at any depth. Links are not followed.
pub(crate) struct Entry {
    /// Its path in the folder, with `/`.
    pub(crate) name: String,
    pub(crate) path: PathBuf,
    pub(crate) metadata: Metadata,
}

impl Entry {
    pub(crate) fn record(&self, observer: &dyn Observer) -> Result<FileRecord> {
        keep_going(observer)?;
        if self.path.to_str().is_none() {
            return Err(Error::new(format!(
                "the file name `{}` is not UTF-8",
                self.name
            )));
        }
        let size = self.metadata.len();
        Ok(FileRecord {
            file: self.name.clone(),
            size,
            sha256: digest::of_file(&self.path, size, observer)?,
        })
    }
}

pub(crate) fn relative_name(path: &Path, folder: &Path) -> String {
    let parts = path.strip_prefix(folder).unwrap_or(path).iter();
    parts
        .map(|part| part.to_string_lossy())
        .collect::<Vec<_>>()
        .join("/")
}

/// Sorted by name.
pub(crate) fn entries(folder: &Path) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for entry in WalkDir::new(folder).min_depth(1) {
        let entry = entry.doing("read", folder)?;
        let metadata = fs::symlink_metadata(entry.path()).doing("read", entry.path())?;
        entries.push(Entry {
            name: relative_name(entry.path(), folder),
            path: entry.into_path(),
            metadata,
        });
    }
    entries.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(entries)
}

/// The files of a folder that the Python FGDB made, which may hold anything, and what cannot be
/// recorded. A link counts as the file that it leads to, and `__pycache__` comes and goes.
pub(crate) fn imported_files(folder: &Path) -> Result<(Vec<Entry>, Vec<Entry>)> {
    let kept = |entry: &Entry| {
        !entry.metadata.is_dir() && !entry.name.split('/').any(|part| part == "__pycache__")
    };
    let followed = |entry: Entry| Entry {
        metadata: fs::metadata(&entry.path).unwrap_or(entry.metadata),
        ..entry
    };
    let entries = entries(folder)?.into_iter().filter(kept).map(followed);
    Ok(entries.partition(|entry| entry.metadata.is_file() && entry.path.to_str().is_some()))
}

/// The names of the files that may be run as programs.
pub(crate) fn executables(folder: &Path) -> Result<BTreeSet<String>> {
    let entries = entries(folder)?
        .into_iter()
        .filter(|entry| platform::is_executable(&entry.metadata));
    Ok(entries.map(|entry| entry.name).collect())
}

/// Hashes the files, makes them read-only and puts them on the disk. A link becomes a copy, so
/// that nothing outside can change the block.
pub(crate) fn seal(folder: &Path, observer: &dyn Observer) -> Result<Vec<FileRecord>> {
    let mut files = Vec::new();
    let mut folders = vec![folder.to_owned()];
    for mut entry in entries(folder)? {
        if entry.metadata.is_dir() {
            folders.push(entry.path);
            continue;
        }
        if !entry.metadata.is_file() || platform::is_hard_linked(&entry.path, &entry.metadata) {
            if !entry.path.is_file() {
                return Err(Error::new(format!(
                    "`{}` is neither a file nor a link to one",
                    entry.name
                )));
            }
            entry.metadata = detach(&entry.path, folder).doing("copy", &entry.path)?;
        }
        platform::seal_file(&entry.path, &entry.metadata).doing("write", &entry.path)?;
        files.push(entry.record(observer)?);
    }
    folders
        .iter()
        .try_for_each(|folder| platform::sync_folder(folder).doing("write", folder))?;
    Ok(files)
}

fn detach(link: &Path, folder: &Path) -> io::Result<Metadata> {
    let copy = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
    fs::copy(link, &copy)?;
    remove_file(link)?;
    copy.persist(link)?;
    fs::metadata(link)
}

pub(crate) fn copy(from: &Path, to: &Path, observer: &dyn Observer) -> Result {
    fs::create_dir_all(to).doing("create", to)?;
    for entry in entries(from)? {
        keep_going(observer)?;
        let target = to.join(&entry.name);
        if entry.metadata.is_dir() {
            fs::create_dir(&target).doing("create", &target)?;
        } else {
            fs::copy(&entry.path, &target).doing("copy", &entry.path)?;
        }
    }
    Ok(())
}

/// Some file systems refuse to remove a read-only file.
pub(crate) fn remove_file(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|_| {
        let metadata = fs::symlink_metadata(path)?;
        if metadata.is_file() {
            platform::make_writable(path, &metadata)?;
        }
        fs::remove_file(path)
    })
}

/// Removes a folder, read-only parts too. One that is not there is no error.
pub(crate) fn remove(folder: &Path) -> io::Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(_) => {
            for entry in WalkDir::new(folder).into_iter().flatten() {
                let path = entry.path();
                let _ = if entry.file_type().is_dir() {
                    fs::metadata(path).and_then(|metadata| platform::make_writable(path, &metadata))
                } else {
                    remove_file(path)
                };
            }
            fs::remove_dir_all(folder)
        }
        Ok(()) => Ok(()),
    }
}
