//! Staging folders, in which a block is made before it takes its place.
//!
//! `.fgdb-staging/CODE/` belongs to whoever holds the lock on `.fgdb-staging/CODE.lock`. The system
//! drops that lock when its process dies. The lock file outlives the folder's rename to `CODE/`
//! until the commit, so a clean-up can tell our unfinished block from a folder that is not ours.

use std::fs::{self, File, Permissions};
use std::io;
use std::path::{Path, PathBuf};

use rand::TryRng;
use rand::rngs::SysRng;
use serde_json::json;

use crate::model::block::{Block, Category, FileRecord, SYSTEM_FILE};
use crate::model::error::{Error, Result, WithPath};
use crate::model::name;
use crate::model::observer::Observer;
use crate::model::run::now;
use crate::store::error::no_locks;
use crate::store::new_block::NewBlock;
use crate::system::seal::{Contents, seal};
use crate::system::{digest, file_names, folder, platform};

pub(crate) const STAGING: &str = ".fgdb-staging";
const SHOWN_PROBLEMS: usize = 3;

pub(crate) struct Identity {
    /// The name, the time in seconds and 128 random bits. The Python FGDB's had only the first two,
    /// which are not unique.
    id: String,
    /// The SHA-256 of `id`.
    pub(super) code: String,
}

pub(crate) struct Stage {
    pub(crate) folder: PathBuf,
    root: PathBuf,
    identity: Identity,
    _lock: File,
    /// Those of the folder when it was new, which follow from the umask.
    permissions: Permissions,
    /// The folder has its final name, but the index may not know it.
    in_doubt: bool,
}

/// A staged block that is hashed, read-only and on the disk.
pub(crate) struct Sealed {
    pub(super) stage: Stage,
    pub(super) new: NewBlock,
}

impl Identity {
    pub(super) fn new(name: &str) -> Result<Self> {
        let mut random = [0; 16];
        if let Err(error) = SysRng.try_fill_bytes(&mut random) {
            return Err(Error::new(format!("cannot draw an id: {error}")));
        }
        let random = base16ct::lower::encode_string(&random);
        let second = jiff::Timestamp::now().as_second();
        let id = format!("{name}{second}-{random}");
        let code = digest::of_bytes(&id);
        Ok(Self { id, code })
    }
}

impl Sealed {
    /// Its `path` is still the staging folder.
    pub(crate) fn block(&self) -> &Block {
        &self.new.block
    }
}

impl Stage {
    pub(crate) fn new(root: &Path, name: &str) -> Result<Self> {
        loop {
            let identity = Identity::new(name)?;
            let lock_path = lock_path(root, &identity.code);
            let lock = create_lock_file(root, &lock_path).with_path("write in", root)?;
            if let Err(error) = lock.lock() {
                let _ = fs::remove_file(&lock_path);
                return Err(no_locks(error));
            }
            // A clean-up may have taken the file between its creation and the lock.
            if !lock_path.exists() {
                continue;
            }
            let folder = root.join(STAGING).join(&identity.code);
            return Ok(Self {
                permissions: folder::create(&folder).with_path("write in", root)?,
                folder,
                root: root.into(),
                identity,
                _lock: lock,
                in_doubt: false,
            });
        }
    }

    /// Writes system.json afresh, whatever a block did to it.
    pub(crate) fn write_system_file(&self, name: &str, category: Category) -> Result {
        let Identity { id, code } = &self.identity;
        let shape = match category {
            Category::Function => "rectangle",
            _ => "ellipse",
        };
        let record = json!({
            "category": category,
            "name": name,
            "id": id,
            "shape": shape,
            "code": code,
            "head": code[..name::HEAD],
            "path": self.root.join(code).to_string_lossy(),
        });
        let path = self.folder.join(SYSTEM_FILE);
        let _ = folder::remove_file(&path);
        fs::write(&path, format!("{record:#}\n")).with_path("write", &path)
    }

    pub(crate) fn seal(
        self,
        name: &str,
        category: Category,
        observer: &dyn Observer,
    ) -> Result<Sealed> {
        // A block that copies a tree may copy its mode too. FAT and many shares refuse this.
        let _ = fs::set_permissions(&self.folder, self.permissions.clone());
        self.write_system_file(name, category)?;
        let Contents { files, structure } = seal(&self.folder, &self.permissions, observer)?;
        for entry in folder::entries(&self.folder)? {
            let sync = if entry.metadata.is_dir() {
                platform::sync_folder
            } else {
                platform::sync_file
            };
            sync(&entry.path).with_path("write", &entry.path)?;
        }
        platform::sync_folder(&self.folder).with_path("write", &self.folder)?;
        warn_of_unportable_names(name, &files, observer);
        let mut new = NewBlock::new(name, category, self.folder.clone(), files);
        new.block.created = Some(now());
        new.block.structure = Some(structure);
        Ok(Sealed { stage: self, new })
    }

    /// Gives the folder its final name. Unless `settle` follows, the lock file stays for a
    /// clean-up.
    pub(super) fn publish(&mut self) -> Result {
        let path = self.root.join(&self.identity.code);
        platform::rename_folder(&self.folder, &path).with_path("create", &path)?;
        self.in_doubt = true;
        platform::sync_folder(&self.root).with_path("write", &self.root)
    }

    pub(super) fn settle(&mut self) {
        self.in_doubt = false;
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        if self.in_doubt {
            return;
        }
        // If the folder cannot be removed now, its lock file stays, and a clean-up tries again.
        if folder::remove(&self.folder).is_ok() {
            let _ = fs::remove_file(lock_path(&self.root, &self.identity.code));
        }
    }
}

fn warn_of_unportable_names(block: &str, files: &[FileRecord], observer: &dyn Observer) {
    let mut problems = file_names::portability_problems(files);
    if problems.len() > SHOWN_PROBLEMS {
        let more = problems.split_off(SHOWN_PROBLEMS).len();
        problems.push(format!("and {more} more"));
    }
    if !problems.is_empty() {
        let problems = problems.join("; ");
        observer.warning(&format!(
            "`{block}` cannot be copied to every system: {problems}"
        ));
    }
}

pub(super) fn lock_path(root: &Path, code: &str) -> PathBuf {
    root.join(STAGING).join(code).with_extension("lock")
}

/// Whether some process is making this block, or is between its rename and its commit.
pub(super) fn is_staged(root: &Path, code: &str) -> bool {
    lock_path(root, code).exists()
}

fn create_lock_file(root: &Path, path: &Path) -> io::Result<File> {
    if let Ok(file) = File::create_new(path) {
        return Ok(file);
    }
    fs::create_dir_all(root.join(STAGING))?;
    File::create_new(path)
}
