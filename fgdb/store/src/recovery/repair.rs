//! `fgdb repair`, which reads all of the store, and may give something up.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use crate::folders::found::{FoundBlock, block_folders};
use crate::folders::identity::new_roots;
use crate::folders::locate::no_store;
use crate::index::compare::check_records;
use crate::index::reader::Reader;
use crate::integrity::auditor::Auditor;
use crate::integrity::damage::Damage;
use crate::integrity::structure::mend_structures;
use crate::journal;
use crate::journal::event::Event;
use crate::layout::PICKLE_FILE;
use crate::migration::has_records;
use crate::migration::leftovers::record_marked_drops;
use crate::model::block::{Block, Roots};
use crate::model::error::{ErrorKind, Result};
use crate::model::observer::{StoreObserver, WaitObserver};
use crate::recording::adopt::{Adoption, timestamp_of};
use crate::recording::transaction::Transaction;
use crate::recording::unrecorded::Unrecorded;
use crate::recovery::cleanup::clean_up_thoroughly;
use crate::writer::Writer;

/// What a repair did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Repaired {
    /// The store had lost its records, and they were made again from the folders. Failed runs, and
    /// names that were bound by reuse, are lost then.
    pub rebuilt: bool,
    /// How many blocks were taken into the journal.
    pub recovered: usize,
    /// How many of them had recorded no hashes, so that their files were taken as they are now.
    pub hashed_anew: usize,
    /// The blocks whose run is lost: their system.json does not describe it, or an input's folder
    /// is gone.
    pub without_history: Vec<Block>,
    /// The files of the journal that are lost or damaged, and that the store now goes on without.
    pub given_up: Vec<PathBuf>,
    /// Where the index from before is kept, if it was wrong.
    pub old_index: Option<PathBuf>,
    /// The empty folders and executable bits that were put back.
    pub mended: Vec<Damage>,
    /// The dropped blocks of which something is left. A repair erases nothing.
    pub unfinished_drops: Vec<Block>,
    /// Folders that are named like a block but are none. They are left alone.
    pub stray_folders: Vec<String>,
}

/// The blocks that the journal lacks.
struct MissingBlocks {
    /// The folders that fgdb made, oldest first.
    own: Vec<FoundBlock>,
    imported: Option<Adoption>,
}

/// Records the blocks in `root` that its journal lacks, and puts back their empty folders and
/// executable bits. `survey` finds the blocks of the Python FGDB, if its pickle is needed. It gets
/// the store unless that has lost its records.
pub fn repair(
    root: &Path,
    wait_observer: Option<Arc<dyn WaitObserver>>,
    survey: impl FnOnce(Option<&Reader>) -> Result<Adoption>,
    observer: &dyn StoreObserver,
) -> Result<Repaired> {
    let store = Writer::at(root, wait_observer)?;
    let known = has_sound_records(&store)?.then_some(&*store);
    let mut old_index = None;
    if known.is_some() && check_records(&store)?.index_damage.is_some() {
        old_index = store.set_index_aside()?;
        store.update_index()?;
    }
    let Unrecorded { blocks, strays } = Unrecorded::find(root, known, observer)?;
    let mut imported = None;
    if root.join(PICKLE_FILE).is_file() && (known.is_none() || !strays.is_empty()) {
        imported = Some(survey(known)?);
    }
    let missing = MissingBlocks::new(blocks, imported, observer)?;
    let mut count_before = 0;
    match known {
        Some(known) => count_before = known.block_count()?,
        None => old_index = store.set_index_aside()?,
    }
    let (given_up, without_history) = store
        .write_with_roots(Some(&missing.roots()?), |transaction| {
            Ok((give_up_awaited(transaction)?, missing.record(transaction)?))
        })?;
    clean_up_thoroughly(&store, observer)?;
    Ok(Repaired {
        rebuilt: known.is_none(),
        recovered: store.block_count()?.saturating_sub(count_before) as usize,
        hashed_anew: missing.undescribed_count(),
        without_history,
        given_up,
        old_index,
        mended: mend_structures(&store, observer)?,
        unfinished_drops: Auditor::new(&store, &()).unfinished_drops()?,
        stray_folders: Unrecorded::find(root, Some(&store), observer)?.strays,
    })
}

/// Whether anything but the folders says what the store holds. It fails if there is no store.
fn has_sound_records(store: &Writer) -> Result<bool> {
    let root = &store.root;
    if !has_records(root) {
        let has_blocks = block_folders(root).is_ok_and(|codes| !codes.is_empty());
        if !has_blocks && !root.join(PICKLE_FILE).exists() {
            return Err(no_store(root));
        }
        return Ok(false);
    }
    match store.catch_up_thoroughly() {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::IndexDamaged => Ok(false),
        Err(error) => Err(error),
    }
}

/// Goes on without the entries that are awaited, and returns their files.
fn give_up_awaited(transaction: &Transaction) -> Result<Vec<PathBuf>> {
    let files = transaction.awaited_files()?;
    for entry in transaction.awaited_entries()? {
        transaction.record(&Event::GiveUp(entry))?;
    }
    for head in journal::heads_without_entry(&transaction.root)? {
        journal::remove_head(&transaction.root, &head);
    }
    Ok(files)
}

impl MissingBlocks {
    /// Hashes the files of those blocks that have recorded no hashes.
    fn new(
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
    fn undescribed_count(&self) -> usize {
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
            (None, None) => new_roots(),
        }
    }

    /// Records the blocks of both kinds in the order of their times, and returns those whose run is
    /// lost.
    fn record(&self, transaction: &Transaction) -> Result<Vec<Block>> {
        let mut without_history = Vec::new();
        let mut own = self.own.iter().peekable();
        let mut record_own_before = |timestamp: i64| -> Result {
            while let Some(found) = own.next_if(|found| found.order < timestamp) {
                let block = transaction.record_block(found)?;
                without_history.extend(block.filter(|block| block.history_lost));
            }
            Ok(())
        };
        if let Some(adoption) = &self.imported {
            for new in &adoption.blocks {
                record_own_before(timestamp_of(&new.block))?;
                adoption.record_block(transaction, new)?;
            }
            adoption.record_loops(transaction)?;
        }
        record_own_before(i64::MAX)?;
        record_marked_drops(transaction)?;
        Ok(without_history)
    }
}
