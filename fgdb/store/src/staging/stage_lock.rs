//! The lock file of a stage. It says whose stage it is, and how far its work has come.
//!
//! The file has its owner as JSON, and then as many zero bytes as its mark's number. So setting a
//! mark takes neither space nor the right to write in the store.
//!
//! The system drops a lock when its process dies. But on many cluster file systems a lock holds
//! only within one machine, so only the owner's machine can tell from it that the owner is dead.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::disk::{folder, retrying};
use crate::layout::STAGING;
use crate::model::error::{Result, WithPath, no_locks};
use crate::model::name;
use crate::staging::kept::StagedStep;

const LOCK_ENDING: &str = ".lock";
/// A lock file has this ending until it is written and locked.
const DRAFT_ENDING: &str = ".new";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum StageMark {
    #[default]
    None = 0,
    /// The user was told that the step's output is kept in this folder.
    Kept = 1,
    /// The step has succeeded, so its output is to be kept if its host dies.
    Finished = 2,
    /// The folder has all the new blocks of an archive, and each of them is to be taken in.
    Receiving = 4,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Owner {
    machine: String,
    /// The step whose output the stage is.
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<StagedStep>,
}

/// What a lock file says.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct LockText {
    /// A lock file that a loss of power has emptied has none.
    owner: Option<Owner>,
    pub(crate) mark: StageMark,
}

/// A stage that was made on another machine. Its process may still be writing it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RemoteStage {
    /// That machine's name.
    pub machine: String,
    /// Once this file is removed, the next write on any machine finishes or clears the stage.
    pub lock_file: PathBuf,
}

/// A lock that this process holds.
pub(crate) struct StageLock {
    file: File,
    path: PathBuf,
    owner_length: u64,
}

impl Owner {
    pub(crate) fn this_process(step: Option<StagedStep>) -> Self {
        Self {
            machine: this_machine(),
            step,
        }
    }
}

impl LockText {
    pub(crate) fn read(mut file: &File) -> io::Result<Self> {
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(Self::parse(&bytes))
    }

    fn parse(bytes: &[u8]) -> Self {
        let zeros = bytes.iter().rev().take_while(|&&byte| byte == 0).count();
        Self {
            owner: serde_json::from_slice(&bytes[..bytes.len() - zeros]).ok(),
            mark: match zeros {
                1 => StageMark::Kept,
                2 => StageMark::Finished,
                4 => StageMark::Receiving,
                _ => StageMark::None,
            },
        }
    }

    pub(crate) fn step(&self) -> Option<&StagedStep> {
        self.owner.as_ref()?.step.as_ref()
    }

    /// The owner's machine, unless it is this one.
    pub(crate) fn other_machine(&self) -> Option<&str> {
        let machine = &self.owner.as_ref()?.machine;
        (*machine != this_machine()).then_some(machine)
    }
}

impl RemoteStage {
    pub(crate) fn of(root: &Path, code: &str, text: &LockText) -> Option<Self> {
        Some(Self {
            machine: text.other_machine()?.into(),
            lock_file: lock_path(root, code),
        })
    }
}

impl StageLock {
    /// No process ever sees the lock file without its owner, or unlocked.
    pub(crate) fn create(root: &Path, code: &str, owner: &Owner) -> Result<Self> {
        let text = serde_json::to_string(owner).expect("an owner is plain data");
        let path = lock_path(root, code);
        let draft = root.join(STAGING).join(format!("{code}{DRAFT_ENDING}"));
        loop {
            // Closing the file is what makes a network file system show it to other machines.
            if let Err(error) = write_draft(root, &draft, &text) {
                let _ = retrying::remove_file(&draft);
                return Err(error).with_path("write in", root);
            }
            match lock_and_rename(&draft, &path) {
                Ok(file) => {
                    return Ok(Self {
                        file,
                        path,
                        owner_length: text.len() as u64,
                    });
                }
                // A clean-up has taken the draft for a dead process's.
                Err(_) if !draft.exists() => {}
                Err(error) => {
                    let _ = retrying::remove_file(&draft);
                    return Err(error);
                }
            }
        }
    }

    pub(crate) fn set_mark(&self, mark: StageMark) -> io::Result<()> {
        self.file.set_len(self.owner_length + mark as u64)
    }

    pub(crate) fn sync(&self) -> io::Result<()> {
        self.file.sync_all()
    }

    /// A network file system may answer a mere look-up from its cache, so this opens the file.
    pub(crate) fn is_gone(&self) -> bool {
        File::open(&self.path).is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
    }

    pub(crate) fn remove(&self) {
        let _ = retrying::remove_file(&self.path);
    }
}

pub(crate) fn lock_path(root: &Path, code: &str) -> PathBuf {
    root.join(STAGING).join(format!("{code}{LOCK_ENDING}"))
}

/// The codes that have a folder or a lock file in the staging folder, sorted.
pub(crate) fn staged_codes(root: &Path) -> Vec<String> {
    let mut codes = Vec::new();
    for file_name in folder::names(&root.join(STAGING)) {
        let code = file_name.trim_end_matches(LOCK_ENDING);
        if name::is_code(code) {
            codes.push(code.to_owned());
        }
    }
    codes.dedup();
    codes
}

/// What each lock file says, by its code. Windows lets no one read a locked file, so there the
/// live stages are left out.
pub(crate) fn lock_texts(root: &Path) -> BTreeMap<String, LockText> {
    let mut texts = BTreeMap::new();
    for code in staged_codes(root) {
        if let Ok(bytes) = fs::read(lock_path(root, &code)) {
            texts.insert(code, LockText::parse(&bytes));
        }
    }
    texts
}

/// Removes the drafts that no process of this machine has locked. A live owner writes another.
pub(crate) fn remove_drafts(root: &Path) {
    let staging = root.join(STAGING);
    for file_name in folder::names(&staging) {
        let path = staging.join(&file_name);
        if file_name.ends_with(DRAFT_ENDING)
            && let Ok(draft) = File::options().write(true).open(&path)
            && draft.try_lock().is_ok()
        {
            let _ = retrying::remove_file(path);
        }
    }
}

fn this_machine() -> String {
    gethostname::gethostname().to_string_lossy().into_owned()
}

fn write_draft(root: &Path, draft: &Path, text: &str) -> io::Result<()> {
    if fs::write(draft, text).is_ok() {
        return Ok(());
    }
    fs::create_dir_all(root.join(STAGING))?;
    fs::write(draft, text)
}

fn lock_and_rename(draft: &Path, path: &Path) -> Result<File> {
    let file = File::options().write(true).open(draft);
    let file = file.with_path("open", draft)?;
    file.lock().map_err(no_locks)?;
    retrying::rename(draft, path).with_path("create", path)?;
    Ok(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_file_gives_its_owner_and_its_mark() {
        let theirs = LockText::parse(b"{\"machine\":\"another node\"}\0\0");
        assert_eq!(theirs.other_machine(), Some("another node"));
        assert_eq!(theirs.mark, StageMark::Finished);

        let ours = LockText::parse(&serde_json::to_vec(&Owner::this_process(None)).unwrap());
        assert_eq!(ours.other_machine(), None);
        assert_eq!(ours.mark, StageMark::None);
    }

    #[test]
    fn a_lock_file_without_an_owner_is_of_this_machine() {
        for (length, mark) in [
            (0, StageMark::None),
            (4, StageMark::Receiving),
            (20, StageMark::None),
        ] {
            let text = LockText::parse(&vec![0; length]);
            assert_eq!(text.other_machine(), None);
            assert_eq!(text.mark, mark);
        }
    }
}
