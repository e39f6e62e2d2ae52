//! Staging folders, in which a block is made before it takes its place.
//!
//! `.fgdb-staging/CODE/` belongs to whoever holds the lock on `.fgdb-staging/CODE.lock`. The system
//! drops that lock when its process dies. The lock file outlives the folder's rename to `CODE/`
//! until the commit, so a sweep can tell our unfinished block from a folder that is not ours.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use rand::TryRng;
use rand::rngs::SysRng;
use serde_json::json;

use crate::model::block::{Block, Category, FileRecord, SYSTEM_FILE};
use crate::model::error::{Doing, Error, Result};
use crate::model::name;
use crate::model::observer::Observer;
use crate::model::run::now;
use crate::system::{digest, folder, platform};

pub(crate) const STAGING: &str = ".fgdb-staging";

pub(crate) struct Stage {
    pub(crate) folder: PathBuf,
    root: PathBuf,
    id: String,
    code: String,
    _lock: File,
    /// The folder has its final name, but the index may not know it.
    in_doubt: bool,
}

/// A staged block that is hashed, read-only and on the disk.
pub(crate) struct Sealed {
    pub(super) stage: Stage,
    /// Its `path` is still the staging folder.
    pub(crate) block: Block,
    pub(super) files: Vec<FileRecord>,
}

/// An id that is unique, where the Python FGDB's name and second were not, and its code.
pub(super) fn new_identity(name: &str) -> Result<(String, String)> {
    let mut random = [0; 16];
    SysRng
        .try_fill_bytes(&mut random)
        .map_err(|error| Error::new(format!("cannot draw an id: {error}")))?;
    let id = format!(
        "{name}{}-{}",
        jiff::Timestamp::now().as_second(),
        base16ct::lower::encode_string(&random)
    );
    let code = digest::of_bytes(&id);
    Ok((id, code))
}

impl Stage {
    pub(crate) fn new(root: &Path, name: &str) -> Result<Self> {
        let staging = root.join(STAGING);
        loop {
            let (id, code) = new_identity(name)?;
            let folder = staging.join(&code);
            let lock_path = folder.with_extension("lock");
            let lock = File::create_new(&lock_path)
                .or_else(|_| {
                    fs::create_dir_all(&staging).and_then(|()| File::create_new(&lock_path))
                })
                .doing("write in", root)?;
            lock.lock().doing("lock", &lock_path)?;
            // A sweep may have taken the file between its creation and the lock.
            if lock_path.exists() {
                let stage = Self {
                    folder,
                    root: root.into(),
                    id,
                    code,
                    _lock: lock,
                    in_doubt: false,
                };
                fs::create_dir(&stage.folder).doing("write in", root)?;
                return Ok(stage);
            }
        }
    }

    /// Writes system.json afresh, whatever a block did to it.
    pub(crate) fn write_system_file(&self, name: &str, category: Category) -> Result {
        let record = json!({
            "category": category,
            "name": name,
            "id": self.id,
            "shape": if category == Category::Function { "rectangle" } else { "ellipse" },
            "code": self.code,
            "head": self.code[..name::HEAD],
            "path": self.root.join(&self.code).to_string_lossy(),
        });
        let path = self.folder.join(SYSTEM_FILE);
        let _ = folder::remove_file(&path);
        fs::write(&path, format!("{record:#}\n")).doing("write", &path)
    }

    pub(crate) fn seal(
        self,
        name: &str,
        category: Category,
        observer: &dyn Observer,
    ) -> Result<Sealed> {
        // A block that copies a read-only tree may copy its mode too.
        let metadata = fs::metadata(&self.folder).doing("read", &self.folder)?;
        if metadata.permissions().readonly() {
            platform::make_writable(&self.folder, &metadata).doing("write", &self.folder)?;
        }
        self.write_system_file(name, category)?;
        let files = folder::seal(&self.folder, observer)?;
        let block = Block::new(
            name,
            &self.code,
            category,
            self.folder.clone(),
            &files,
            Some(now()),
        );
        Ok(Sealed {
            stage: self,
            block,
            files,
        })
    }

    /// Gives the folder its final name. Unless `settle` follows, the lock file stays for a sweep.
    pub(super) fn publish(&mut self) -> Result {
        let path = self.root.join(&self.code);
        platform::rename_folder(&self.folder, &path).doing("create", &path)?;
        self.in_doubt = true;
        platform::sync_folder(&self.root).doing("write", &self.root)
    }

    pub(super) fn settle(&mut self) {
        self.in_doubt = false;
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        if !self.in_doubt && folder::remove(&self.folder).is_ok() {
            let _ = fs::remove_file(self.folder.with_extension("lock"));
        }
    }
}

impl super::Store {
    /// Whether some process is between the rename and the commit of this block.
    pub(crate) fn is_staged(&self, code: &str) -> bool {
        self.root
            .join(STAGING)
            .join(code)
            .with_extension("lock")
            .exists()
    }
}
