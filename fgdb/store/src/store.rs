//! Creating a store, and opening one.

use std::path::Path;
use std::sync::Arc;

use crate::disk::folder;
use crate::folders::found::{FoundBlock, block_folders};
use crate::folders::outputs::guard_output;
use crate::index::error::records_lost;
use crate::model::error::{Error, ErrorKind, Result, WithPath};
use crate::model::observer::WaitObserver;
use crate::staging::stage::Identity;
use crate::{INDEX_FILE, PICKLE_FILE, Reader, Roots, Store, journal};

impl Store {
    /// Whether the folder has a journal, or the index of an older format.
    pub fn exists(root: &Path) -> bool {
        let index = root.join(INDEX_FILE).metadata();
        index.is_ok_and(|index| index.len() > 0) || journal::has_entries(root)
    }

    /// Opens the store in the absolute folder `root`. This changes nothing.
    pub fn open(root: &Path, wait_observer: Option<Arc<dyn WaitObserver>>) -> Result<Self> {
        if !Self::exists(root) {
            refuse_lost_records(root)?;
            return Err(no_store(root));
        }
        Self::at(root, wait_observer)
    }

    /// Creates an empty store unless there is one, and says whether it did.
    pub fn init(root: &Path) -> Result<bool> {
        if Self::exists(root) {
            return Ok(false);
        }
        guard_output(root)?;
        refuse_lost_records(root)?;
        let store = Self::at(root, None)?;
        folder::create_durably(root).with_path("create", root)?;
        store.write(|transaction| Ok(transaction.own_heads()?.is_empty()))
    }

    /// The store that is in the folder, or that its first write will make there.
    pub fn at(root: &Path, wait_observer: Option<Arc<dyn WaitObserver>>) -> Result<Self> {
        let reader = Reader::new(root, wait_observer)?;
        Ok(Self { reader })
    }
}

impl Roots {
    pub(crate) fn new() -> Result<Self> {
        Ok(Self {
            mg: Identity::new("mg_root_")?.code,
            og: Identity::new("og_root_")?.code,
        })
    }
}

pub(crate) fn no_store(root: &Path) -> Error {
    let message = format!("there is no store in {}", root.display());
    let hint = "create one with `fgdb init`, or name one with --store or FGDB_STORE";
    Error::of(ErrorKind::NotFound, message).with_hint(hint)
}

/// Fails if the folder has blocks or a pickle, and no journal, since an empty store would hide
/// them.
pub(crate) fn refuse_lost_records(root: &Path) -> Result {
    if journal::has_entries(root) {
        return Ok(());
    }
    refuse_own_blocks(root)?;
    if root.join(PICKLE_FILE).exists() {
        let message = format!("{} is a store of the Python FGDB", root.display());
        let hint = "adopt it with `fgdb import`, which changes none of its files; \
                    `fgdb repair` does the same if it was adopted before";
        // An index with no records beside the pickle is what a killed import leaves.
        let kind = if Store::exists(root) {
            ErrorKind::IndexDamaged
        } else {
            ErrorKind::Other
        };
        return Err(Error::of(kind, message).with_hint(hint));
    }
    Ok(())
}

/// Fails if the folder has no journal, but block folders that no pickle could account for.
pub fn refuse_own_blocks(root: &Path) -> Result {
    let has_pickle = root.join(PICKLE_FILE).exists();
    let is_ours =
        |code: &String| !has_pickle || !matches!(FoundBlock::read(&root.join(code)), Ok(None));
    let has_blocks = block_folders(root).is_ok_and(|codes| codes.iter().any(is_ours));
    // Another process may have made the journal and a block meanwhile, so this asks last.
    if has_blocks && !journal::has_entries(root) {
        return Err(records_lost(root));
    }
    Ok(())
}
