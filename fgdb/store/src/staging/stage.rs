//! Staging folders, in which a block is made before it takes its place.
//!
//! `.fgdb-staging/CODE/` belongs to the process that `.fgdb-staging/CODE.lock` names. The lock file
//! outlives the folder's rename to `CODE/` until the commit, so a clean-up learns of a block that
//! the journal may lack.

use std::fs::Permissions;
use std::path::{Path, PathBuf};

use crate::disk::{file_system, folder, retrying};
use crate::folders::identity::Identity;
use crate::folders::system_file;
use crate::folders::system_file::SystemHeader;
use crate::layout::STAGING;
use crate::model::block::Category;
use crate::model::error::{Error, Result, WithPath};
use crate::model::run::RunRecord;
use crate::staging::kept;
use crate::staging::kept::StagedStep;
use crate::staging::stage_lock::{Owner, StageLock, StageMark};

/// A folder in the staging folder, which this process has locked. It is removed when this is
/// dropped.
pub struct Stage {
    /// The folder, which is named by its code.
    pub folder: PathBuf,
    root: PathBuf,
    identity: Identity,
    lock: StageLock,
    /// The permissions of the folder when it was new, which follow from the umask.
    pub(crate) permissions: Permissions,
    /// The folder and the lock file stay when this is dropped.
    is_left_behind: bool,
}

impl Stage {
    /// Makes an empty stage whose id starts with `name`.
    pub fn new(root: &Path, name: &str) -> Result<Self> {
        Self::create(root, name, &Owner::this_process(None))
    }

    /// The output folder of a step. If the host is killed, a clean-up keeps its files.
    pub fn for_step(root: &Path, name: &str, record: &RunRecord) -> Result<Self> {
        let owner = Owner::this_process(Some(StagedStep::new(name, record)));
        let stage = Self::create(root, name, &owner)?;
        stage.write_system_file(name, Category::Data)?;
        Ok(stage)
    }

    fn create(root: &Path, name: &str, owner: &Owner) -> Result<Self> {
        let identity = Identity::new(name)?;
        let lock = StageLock::create(root, &identity.code, owner)?;
        let folder = root.join(STAGING).join(&identity.code);
        let permissions = folder::create(&folder).inspect_err(|_| lock.remove());
        Ok(Self {
            permissions: permissions.with_path("write in", root)?,
            folder,
            root: root.into(),
            identity,
            lock,
            is_left_behind: false,
        })
    }

    /// Fails if another program has cleared the stage, since the folder may then lack files.
    pub fn require_undisturbed(&self) -> Result {
        if !self.lock.is_gone() {
            return Ok(());
        }
        let message = format!(
            "another program cleared {} while it was being written",
            self.folder.display()
        );
        Err(Error::new(message).with_hint(format!(
            "run it again; meanwhile nothing must be removed from {STAGING}"
        )))
    }

    /// Writes system.json with the Python FGDB's keys alone.
    pub fn write_system_file(&self, name: &str, category: Category) -> Result {
        system_file::write(&self.folder, &self.header(name, category), None)
    }

    pub(crate) fn header(&self, name: &str, category: Category) -> SystemHeader {
        self.identity.header(&self.root, name, category)
    }

    /// Gives the folder its final name. Unless `settle` follows, the lock file stays for a
    /// clean-up.
    pub(crate) fn publish(&mut self) -> Result {
        self.require_undisturbed()?;
        let destination = self.root.join(&self.identity.code);
        retrying::rename(&self.folder, &destination).with_path("create", &destination)?;
        self.is_left_behind = true;
        Ok(())
    }

    /// Notes that the step has succeeded, so that a clean-up keeps its output after a kill.
    pub fn mark_as_finished(&self) {
        let _ = self.lock.set_mark(StageMark::Finished);
    }

    /// From now until `settle`, a clean-up finishes the work that the mark names, even after a loss
    /// of power.
    pub(crate) fn promise(&mut self, mark: StageMark) -> Result {
        self.require_undisturbed()?;
        let staging = self.root.join(STAGING);
        self.lock.set_mark(mark).with_path("write in", &staging)?;
        self.is_left_behind = true;
        self.lock.sync().with_path("write in", &staging)?;
        file_system::sync_folder(&staging).with_path("write", &staging)
    }

    pub(crate) fn is_published(&self) -> bool {
        self.is_left_behind
    }

    pub(crate) fn settle(&mut self) {
        self.is_left_behind = false;
    }

    /// Hands the folder to the user, as the output of a step that succeeded but cannot be stored.
    /// Returns `error`, which then says where that is.
    pub(crate) fn keep(self, error: Error) -> Error {
        let destination = self.set_aside();
        let hint = "`fgdb add-block -d` takes that folder once the cause is mended; \
                    fgdb never removes it";
        let hint = error.hint().unwrap_or(hint).to_owned();
        let sequel = format_args!("its output is kept in {}", destination.display());
        error.and(sequel).with_hint(hint)
    }

    /// Keeps the files of a step that has failed, if there are any, and returns their folder.
    pub fn keep_as_failed(self, name: &str, record: &RunRecord) -> Option<PathBuf> {
        match kept::keep_failed(&self.root, &self.folder, &StagedStep::new(name, record)) {
            Ok(destination) => destination,
            Err(_) => Some(self.set_aside()),
        }
    }

    /// Returns where the folder is kept. On a full or read-only disk it stays where it is.
    fn set_aside(mut self) -> PathBuf {
        if let Ok(destination) = kept::keep_for_good(&self.root, &self.folder) {
            return destination;
        }
        let _ = self.lock.set_mark(StageMark::Kept);
        self.is_left_behind = true;
        self.folder.clone()
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        if self.is_left_behind {
            return;
        }
        // If the folder cannot be removed now, its lock file stays, and a clean-up tries again.
        if retrying::remove_folder(&self.folder).is_ok() {
            self.lock.remove();
        }
    }
}
