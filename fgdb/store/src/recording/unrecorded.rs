//! Blocks that are in the store's folder, but not in its journal.

use std::path::Path;

use crate::folders::found::{FoundBlock, block_folders};
use crate::index::reader::Reader;
use crate::journal;
use crate::model::block::Block;
use crate::model::error::Result;
use crate::model::observer::{StoreObserver, stop_if_cancelled};
use crate::recording::transaction::Transaction;
use crate::staging::stage_lock::{StageMark, lock_path, lock_texts};

/// The folders that are named like a block, but that the store does not know.
#[derive(Default)]
pub(crate) struct Unrecorded {
    /// The folders that fgdb made, oldest first.
    pub(crate) blocks: Vec<FoundBlock>,
    /// The names of the others.
    pub(crate) strays: Vec<String>,
}

impl Unrecorded {
    /// Without a store, every folder is unknown.
    pub(crate) fn find(
        root: &Path,
        store: Option<&Reader>,
        observer: &dyn StoreObserver,
    ) -> Result<Self> {
        let mut unrecorded = Self::default();
        for code in block_folders(root)? {
            stop_if_cancelled(observer)?;
            // A writer renames a folder under its lock, so this waits for the commit of that block.
            if let Some(store) = store
                && store.by_code(&code)?.is_some()
            {
                continue;
            }
            match FoundBlock::read(&root.join(&code))? {
                Some(found) => unrecorded.blocks.push(found),
                None => unrecorded.strays.push(code),
            }
        }
        FoundBlock::sort(&mut unrecorded.blocks);
        Ok(unrecorded)
    }
}

/// Those folders, by what will become of them.
#[derive(Default)]
pub struct UnrecordedFolders {
    /// The blocks whose command has ended before its commit. The next write records them.
    pub waiting: Vec<Block>,
    /// The blocks whose entry in the journal is late or lost.
    pub forgotten: Vec<Block>,
    /// The names of the folders that are no blocks.
    pub strays: Vec<String>,
}

/// Lists the store's folder, and looks up each block in it.
pub fn unrecorded_folders(
    store: &Reader,
    observer: &dyn StoreObserver,
) -> Result<UnrecordedFolders> {
    let Unrecorded { blocks, strays } = Unrecorded::find(&store.root, Some(store), observer)?;
    let mut folders = UnrecordedFolders {
        strays,
        ..UnrecordedFolders::default()
    };
    let locks = lock_texts(&store.root);
    let has_delivery = locks.values().any(|text| text.mark == StageMark::Receiving);
    for FoundBlock { new, .. } in blocks {
        if has_delivery || lock_path(&store.root, &new.block.code).exists() {
            folders.waiting.push(new.block);
        } else {
            folders.forgotten.push(new.block);
        }
    }
    // Another process may have committed some of them meanwhile.
    if !folders.forgotten.is_empty() {
        let latest = store.rebuilt_from(&journal::entry_names(&store.root)?)?;
        for block in std::mem::take(&mut folders.forgotten) {
            if latest.by_code(&block.code)?.is_none() {
                folders.forgotten.push(block);
            }
        }
    }
    Ok(folders)
}

/// The folders that describe themselves and that the store lacks, oldest first.
pub(crate) fn described_but_unrecorded(store: &Reader) -> Result<Vec<FoundBlock>> {
    let mut blocks = Unrecorded::find(&store.root, Some(store), &())?.blocks;
    blocks.retain(|found| found.description.is_some());
    Ok(blocks)
}

/// Records those of the blocks whose inputs the store has. An input may yet be copied in, so giving
/// up a run is left to `fgdb repair`.
pub(crate) fn take_in_with_their_inputs(
    transaction: &Transaction,
    blocks: &[FoundBlock],
) -> Result {
    for found in blocks {
        if has_inputs_of(transaction, found)? {
            transaction.record_block(found)?;
        }
    }
    Ok(())
}

fn has_inputs_of(store: &Reader, found: &FoundBlock) -> Result<bool> {
    for code in found.run().iter().flat_map(|run| &run.inputs) {
        if store.by_code(code)?.is_none() {
            return Ok(false);
        }
    }
    Ok(true)
}
