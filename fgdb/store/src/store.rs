//! The way in: creating a store, and opening one.

use std::path::Path;
use std::sync::Arc;

use crate::disk::folder;
use crate::folders::locate::no_store;
use crate::folders::outputs::guard_output;
use crate::index::reader::Reader;
use crate::journal;
use crate::migration::leftovers::record_marked_drops;
use crate::migration::{has_records, refuse_lost_records, refuse_own_blocks};
use crate::model::error::{Result, WithPath};
use crate::model::observer::{StoreObserver, WaitObserver};
use crate::recording::adopt::Adoption;
use crate::recovery::cleanup::clean_up;
use crate::writer::Writer;

/// An open store. Any number of processes may have the same one open.
pub struct Store(Writer);

impl Store {
    /// Creates an empty store in the absolute folder `root` unless there is one, and says whether it
    /// did.
    pub fn init(root: &Path) -> Result<bool> {
        if has_records(root) {
            return Ok(false);
        }
        guard_output(root)?;
        refuse_lost_records(root)?;
        let writer = Writer::at(root, None)?;
        folder::create_durably(root).with_path("create", root)?;
        writer.write(|transaction| Ok(transaction.own_heads()?.is_empty()))
    }

    /// Opens the store in the absolute folder `root`. This changes nothing.
    pub fn open(root: &Path, wait_observer: Option<Arc<dyn WaitObserver>>) -> Result<Self> {
        if !has_records(root) {
            refuse_lost_records(root)?;
            return Err(no_store(root));
        }
        Writer::at(root, wait_observer).map(Self)
    }

    /// Records the blocks of the Python FGDB in `root`, all or none, and opens that store. `survey`
    /// finds them. It gets the store if that was adopted before.
    pub fn adopt(
        root: &Path,
        wait_observer: Option<Arc<dyn WaitObserver>>,
        survey: impl FnOnce(Option<&Reader>) -> Result<Adoption>,
        observer: &dyn StoreObserver,
    ) -> Result<(Self, Adoption)> {
        let store = Self(Writer::at(root, wait_observer)?);
        let adoption = if has_records(root) {
            survey(Some(store.writer(observer)?))?
        } else {
            refuse_own_blocks(root)?;
            survey(None)?
        };
        store
            .0
            .write_with_roots(Some(&adoption.roots), |transaction| {
                for new in &adoption.blocks {
                    adoption.record_block(transaction, new)?;
                }
                adoption.record_loops(transaction)?;
                record_marked_drops(transaction)
            })?;
        Ok((store, adoption))
    }

    /// Its folder.
    pub fn root(&self) -> &Path {
        &self.0.root
    }

    /// The records as they are now. A query that starts from a name, or from all blocks, needs this.
    pub fn latest(&self) -> Result<&Reader> {
        self.0.refresh()?;
        Ok(&self.0)
    }

    /// The records as they were at least when they were last read. That is enough for a query about
    /// a block that was found then.
    pub fn reader(&self) -> Result<&Reader> {
        if !self.0.is_open() {
            return self.latest();
        }
        Ok(&self.0)
    }

    /// The store for a command that changes it. What dead processes have left is finished first.
    pub fn writer(&self, observer: &dyn StoreObserver) -> Result<&Writer> {
        clean_up(&self.0, observer)?;
        self.0.refresh()?;
        Ok(&self.0)
    }

    /// Removes the stamps that a thorough check has found false, so that no later run trusts them.
    pub fn remove_false_stamps(&self) {
        // Only the index file has such stamps.
        if self.0.unsaved_stamps.has_false_ones() && journal::has_entries(self.root()) {
            // A store that cannot be written runs nothing either.
            let _ = self.0.write(|_| Ok(()));
        }
    }
}
