//! What only `fgdb repair` does to the records, since it reads all of the store or gives something
//! up.

use std::path::PathBuf;

use crate::commit::adopt::{Adoption, moment_of};
use crate::folders::found::{FoundBlock, block_folders};
use crate::index::open::no_store;
use crate::journal::event::Event;
use crate::model::block::Block;
use crate::model::error::{ErrorKind, Result};
use crate::model::observer::StoreObserver;
use crate::{PICKLE_FILE, Roots, Store, Transaction, journal};

/// The blocks that the journal lacks.
pub struct MissingBlocks {
    /// Oldest first.
    own: Vec<FoundBlock>,
    imported: Option<Adoption>,
}

/// What a repair has recorded.
#[derive(Default)]
pub struct Recovered {
    /// The blocks whose run is lost.
    pub without_history: Vec<Block>,
    /// The files of the journal that it goes on without.
    pub given_up: Vec<PathBuf>,
}

impl MissingBlocks {
    /// Hashes the files of those blocks that have recorded no hashes.
    pub fn new(
        mut own: Vec<FoundBlock>,
        imported: Option<Adoption>,
        observer: &dyn StoreObserver,
    ) -> Result<Self> {
        for found in &mut own {
            found.hash_if_undescribed(observer)?;
        }
        Ok(Self { own, imported })
    }

    /// How many of them have no recorded hashes.
    pub fn undescribed_count(&self) -> usize {
        let own = self.own.iter().filter(|found| found.description.is_none());
        let imported = self.imported.iter().flat_map(|adoption| &adoption.blocks);
        own.count() + imported.count()
    }

    fn roots(&self) -> Result<Roots> {
        let mut descriptions = self
            .own
            .iter()
            .filter_map(|found| found.description.as_ref());
        match (descriptions.next_back(), &self.imported) {
            (Some(newest), _) => Ok(newest.roots.clone()),
            (None, Some(adoption)) => Ok(adoption.roots.clone()),
            (None, None) => Roots::new(),
        }
    }

    /// Records the blocks of both kinds in the order of their times, and returns those whose run is
    /// lost.
    fn record(&self, transaction: &Transaction) -> Result<Vec<Block>> {
        let mut without_history = Vec::new();
        let mut own = self.own.iter().peekable();
        let mut record_own_before = |moment: i64| -> Result {
            while let Some(found) = own.next_if(|found| found.order < moment) {
                let block = transaction.record_block(found)?;
                without_history.extend(block.filter(|block| block.history_lost));
            }
            Ok(())
        };
        if let Some(adoption) = &self.imported {
            for new in &adoption.blocks {
                record_own_before(moment_of(&new.block))?;
                transaction.record_adopted(new, adoption)?;
            }
            transaction.record_loops(adoption)?;
        }
        record_own_before(i64::MAX)?;
        Ok(without_history)
    }
}

impl Store {
    /// Whether a journal, or the sound index of an older format, says what the store holds.
    pub fn has_records(&self) -> Result<bool> {
        if !Self::exists(&self.root) {
            let has_blocks = block_folders(&self.root).is_ok_and(|codes| !codes.is_empty());
            if !has_blocks && !self.root.join(PICKLE_FILE).exists() {
                return Err(no_store(&self.root));
            }
            return Ok(false);
        }
        match self.catch_up_thoroughly() {
            Ok(()) => Ok(true),
            Err(error) if error.kind() == ErrorKind::IndexDamaged => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Sets the index aside unless it is just what the journal gives, and returns its new path.
    pub fn set_wrong_index_aside(&self) -> Result<Option<PathBuf>> {
        if self.check_records()?.index_damage.is_none() {
            return Ok(None);
        }
        let aside = self.set_index_aside()?;
        self.update_index()?;
        Ok(aside)
    }

    /// Records the blocks, and goes on without the entries that are awaited.
    pub fn recover(&self, missing: &MissingBlocks) -> Result<Recovered> {
        self.write_with_roots(Some(&missing.roots()?), |transaction| {
            let given_up = transaction.awaited_files()?;
            for entry in transaction.awaited_entries()? {
                transaction.record(&Event::GiveUp(entry))?;
            }
            for head in journal::heads_without_entry(&self.root)? {
                journal::remove_head(&self.root, &head);
            }
            Ok(Recovered {
                without_history: missing.record(transaction)?,
                given_up,
            })
        })
    }
}
