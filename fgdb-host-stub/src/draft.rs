//! A block's folder while it is being made. It joins the store whole, by a rename, or not at all.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fgdb_block::host::when_released;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::store::SYSTEM_FILE;

const PREFIX: &str = ".draft-";
const LOCK_FILE: &str = "lock";

/// Dropping it removes all that was not published.
pub(crate) struct Draft {
    /// The block's files go here.
    pub(crate) folder: PathBuf,
    /// A random name, which the folder around it has.
    pub(crate) name: String,
    /// The system gives the lock up if this process dies. It is closed before `_home` is removed.
    _lock: File,
    _home: TempDir,
}

impl Draft {
    /// Also removes the drafts that crashed blocks have left in the store at `root`.
    pub(crate) fn new(root: &Path) -> Result<Self> {
        fs::create_dir_all(root).with_context(|| format!("cannot create {}", root.display()))?;
        for entry in fs::read_dir(root)?.flatten() {
            let is_draft = entry.file_name().to_string_lossy().starts_with(PREFIX);
            if is_draft && is_abandoned(&entry.path()) {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        let home = tempfile::Builder::new()
            .prefix(PREFIX)
            .rand_bytes(16)
            .tempdir_in(root)?;
        let lock = File::create_new(home.path().join(LOCK_FILE))?;
        lock.lock()?;
        let folder = home.path().join("block");
        fs::create_dir(&folder)?;
        Ok(Self {
            folder,
            name: file_name(home.path()),
            _lock: lock,
            _home: home,
        })
    }

    /// Puts the files on the disk, makes them read-only, and gives the folder its name.
    pub(crate) fn publish(self, destination: &Path) -> Result<()> {
        let mut has_content = false;
        for entry in WalkDir::new(&self.folder) {
            let entry = entry?;
            let (name, kind) = (entry.file_name().display(), entry.file_type());
            if !kind.is_dir() {
                ensure!(kind.is_file(), "{name} is not a plain file");
                protect(entry.path()).with_context(|| format!("cannot store {name}"))?;
                has_content |= entry.path() != self.folder.join(SYSTEM_FILE);
            }
        }
        ensure!(has_content, "there is no file to store");
        Ok(when_released(|| fs::rename(&self.folder, destination))?)
    }
}

pub(crate) fn file_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into()
}

/// A draft's owner makes the block's folder only once it has the lock.
fn is_abandoned(home: &Path) -> bool {
    let lock = File::options().write(true).open(home.join(LOCK_FILE));
    home.join("block").exists() && lock.is_ok_and(|lock| lock.try_lock().is_ok())
}

fn protect(path: &Path) -> Result<()> {
    let mut permissions = path.metadata()?.permissions();
    // Windows syncs only a file that is open for writing.
    let can_write = !permissions.readonly();
    if can_write || cfg!(unix) {
        let file = File::options().read(true).write(can_write).open(path)?;
        file.sync_all()?;
    }
    permissions.set_readonly(true);
    // FAT and many shares refuse this.
    let _ = fs::set_permissions(path, permissions);
    Ok(())
}
