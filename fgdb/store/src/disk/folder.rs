//! A block's folder on the disk: listing, hashing, copying and removing it.

use std::fs::{self, File, Metadata, Permissions};
use std::io::ErrorKind::{QuotaExceeded, StorageFull};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::disk::{digest, file_names, file_system};
use crate::model::block::{FileRecord, SYSTEM_FILE};
use crate::model::error::{Error, Result, WithPath};
use crate::model::observer::{StoreObserver, stop_if_cancelled};

const COPY_BYTES: usize = 256 << 10;

/// Anything in a folder, at any depth. Links are not followed.
pub struct FolderEntry {
    /// Its path in the folder, with `/`.
    pub name: String,
    /// Its whole path.
    pub path: PathBuf,
    /// What the file system said of it when it was listed.
    pub metadata: Metadata,
}

/// What a folder of the Python FGDB holds, which may be anything.
#[derive(Default)]
pub struct ImportedFiles {
    /// The files, with links followed.
    pub files: Vec<FolderEntry>,
    /// What is no file, or has a name that is not UTF-8.
    pub unrecordable: Vec<FolderEntry>,
}

impl FolderEntry {
    /// The entry of that name in a folder.
    pub(crate) fn named(folder: &Path, name: &str) -> Result<Self> {
        let path = folder.join(name);
        Ok(Self {
            name: name.into(),
            metadata: fs::symlink_metadata(&path).with_path("read", &path)?,
            path,
        })
    }

    /// A link that leads somewhere takes the metadata of that.
    pub(crate) fn followed(self) -> Self {
        let metadata = fs::metadata(&self.path).unwrap_or(self.metadata);
        Self { metadata, ..self }
    }

    pub(crate) fn require_utf8_name(&self) -> Result {
        if self.path.to_str().is_none() {
            let message = format!("the file name `{}` is not UTF-8", self.name);
            return Err(Error::new(message));
        }
        Ok(())
    }

    /// Whether it is the file `._NAME` in which macOS keeps the attributes of `NAME`, on a file
    /// system such as exFAT. Its bytes differ from run to run.
    pub(crate) fn holds_attributes(&self) -> bool {
        const APPLE_DOUBLE: [u8; 4] = [0x00, 0x05, 0x16, 0x07];
        let name = self.name.rsplit('/').next().unwrap_or_default();
        let Some(owner) = name.strip_prefix("._") else {
            return false;
        };
        let mut start = [0; 4];
        self.metadata.is_file()
            && self.path.with_file_name(owner).exists()
            && File::open(&self.path).is_ok_and(|mut file| file.read_exact(&mut start).is_ok())
            && start == APPLE_DOUBLE
    }

    /// Hashes the file.
    pub fn record(&self, observer: &dyn StoreObserver) -> Result<FileRecord> {
        stop_if_cancelled(observer)?;
        self.require_utf8_name()?;
        let size = self.metadata.len();
        Ok(FileRecord {
            file: self.name.clone(),
            size,
            sha256: digest::of_file(&self.path, size, observer)?,
        })
    }
}

/// The part of `path` below `folder`, with `/`.
pub fn relative_name(path: &Path, folder: &Path) -> String {
    let below = path.strip_prefix(folder).unwrap_or(path);
    let parts: Vec<_> = below.iter().map(|part| part.to_string_lossy()).collect();
    parts.join("/")
}

/// All that is in the folder, sorted by name.
pub fn entries(folder: &Path) -> Result<Vec<FolderEntry>> {
    let mut entries = Vec::new();
    for entry in WalkDir::new(folder).min_depth(1) {
        let path = entry.with_path("read", folder)?.into_path();
        entries.push(FolderEntry {
            name: relative_name(&path, folder),
            metadata: fs::symlink_metadata(&path).with_path("read", &path)?,
            path,
        });
    }
    entries.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(entries)
}

/// The names at the top of a folder, sorted. A folder that cannot be read has none.
pub fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect();
    names.sort();
    names
}

/// Whether it is a folder, and no link to one.
pub fn is_real(folder: &Path) -> bool {
    folder.symlink_metadata().is_ok_and(|found| found.is_dir())
}

/// Whether a step's output has no file but system.json. One that cannot be read may have some.
pub fn lacks_content(output: &Path) -> bool {
    let is_content = |entry: &FolderEntry| {
        !entry.metadata.is_dir() && entry.name != SYSTEM_FILE && !entry.holds_attributes()
    };
    entries(output).is_ok_and(|entries| !entries.iter().any(is_content))
}

/// Whether the disk, or the user's quota, has no room for a new file of that size in the folder.
pub(crate) fn lacks_room(folder: &Path, size: u64) -> bool {
    let written = tempfile::tempfile_in(folder).and_then(|mut file| {
        io::copy(&mut io::repeat(1).take(size), &mut file)?;
        file.sync_all()
    });
    written.is_err_and(|error| matches!(error.kind(), StorageFull | QuotaExceeded))
}

/// Gives each record the spelling that its name has in the folder now.
pub fn respell(files: &mut [FileRecord], folder: &Path) {
    let has_one_spelling = files.iter().all(|record| record.file.is_ascii());
    if !has_one_spelling && let Ok(entries) = entries(folder) {
        file_names::respell(files, entries.iter().map(|entry| &*entry.name));
    }
}

/// A link counts as the file that it leads to. `__pycache__` comes and goes, and is left out.
pub fn imported_files(folder: &Path) -> Result<ImportedFiles> {
    let mut found = ImportedFiles::default();
    for entry in entries(folder)? {
        let is_cache = entry.name.split('/').any(|part| part == "__pycache__");
        if is_cache || entry.metadata.is_dir() {
            continue;
        }
        let entry = entry.followed();
        if entry.metadata.is_file() && entry.path.to_str().is_some() {
            found.files.push(entry);
        } else {
            found.unrecordable.push(entry);
        }
    }
    Ok(found)
}

/// Creates a folder, and returns the permissions that it was given.
pub fn create(folder: &Path) -> io::Result<Permissions> {
    fs::create_dir_all(folder)?;
    Ok(fs::metadata(folder)?.permissions())
}

/// Creates a folder and its missing ancestors, so that they last through a loss of power.
pub(crate) fn create_durably(folder: &Path) -> io::Result<()> {
    let missing = folder.ancestors().take_while(|path| !path.exists()).count();
    fs::create_dir_all(folder)?;
    // The user may have made the folder a moment ago, so its own parent is always synced.
    for parent in folder.ancestors().skip(1).take(missing.max(1)) {
        match file_system::sync_folder(parent) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {}
            synced => synced?,
        }
    }
    Ok(())
}

/// Unlike `fs::copy`, this works where permissions cannot be set, and never overwrites a file whose
/// name the file system takes for the same.
pub fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    let source = File::open(from)?;
    let mut copy = File::create_new(to)?;
    let _ = copy.set_permissions(source.metadata()?.permissions());
    io::copy(&mut BufReader::with_capacity(COPY_BYTES, source), &mut copy)?;
    Ok(())
}

/// Copies a folder. Links are followed.
pub fn copy(from: &Path, to: &Path, observer: &dyn StoreObserver) -> Result {
    copy_with(copy_file, from, to, observer)
}

/// Copies a folder as hard links, where the file system has them.
pub fn link(from: &Path, to: &Path, observer: &dyn StoreObserver) -> Result {
    let link_file =
        |from: &Path, to: &Path| fs::hard_link(from, to).or_else(|_| copy_file(from, to));
    copy_with(link_file, from, to, observer)
}

fn copy_with(
    copy_file: fn(&Path, &Path) -> io::Result<()>,
    from: &Path,
    to: &Path,
    observer: &dyn StoreObserver,
) -> Result {
    fs::create_dir_all(to).with_path("create", to)?;
    for entry in WalkDir::new(from).min_depth(1).follow_links(true) {
        stop_if_cancelled(observer)?;
        let entry = entry.with_path("read", from)?;
        let below = entry.path().strip_prefix(from);
        let target = to.join(below.expect("the walk stays below its start"));
        if entry.file_type().is_dir() {
            fs::create_dir(&target).with_path("create", &target)?;
        } else {
            copy_file(entry.path(), &target).with_path("copy", entry.path())?;
        }
    }
    Ok(())
}
