//! Blocks that are in the store's folder, but not in its journal.

use std::path::Path;

use crate::folders::found::{FoundBlock, block_folders};
use crate::model::block::Block;
use crate::model::error::Result;
use crate::model::observer::{StoreObserver, stop_if_cancelled};
use crate::staging::stage_lock::{StageMark, lock_path, lock_texts};
use crate::{Reader, Transaction};

/// The folders that are named like a block, but that the store does not know.
#[derive(Default)]
pub struct Unrecorded {
    /// The folders that fgdb made, oldest first.
    pub blocks: Vec<FoundBlock>,
    /// The names of the others.
    pub strays: Vec<String>,
}

impl Unrecorded {
    /// Without a store, every folder is unknown.
    pub fn find(root: &Path, store: Option<&Reader>, observer: &dyn StoreObserver) -> Result<Self> {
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
    /// The blocks whose entry is late or lost, or that an older release has made in another copy.
    pub forgotten: Vec<Block>,
    /// The names of the folders that are no blocks.
    pub strays: Vec<String>,
}

impl Reader {
    /// Lists the store's folder, and looks up each block in it.
    pub fn unrecorded_folders(&self, observer: &dyn StoreObserver) -> Result<UnrecordedFolders> {
        let Unrecorded { blocks, strays } = Unrecorded::find(&self.root, Some(self), observer)?;
        let mut folders = UnrecordedFolders {
            strays,
            ..UnrecordedFolders::default()
        };
        let locks = lock_texts(&self.root);
        let has_delivery = locks.values().any(|text| text.mark == StageMark::Receiving);
        for FoundBlock { new, .. } in blocks {
            if has_delivery || lock_path(&self.root, &new.block.code).exists() {
                folders.waiting.push(new.block);
                continue;
            }
            // Another process may have committed it meanwhile.
            self.refresh();
            if self.by_code(&new.block.code)?.is_none() {
                folders.forgotten.push(new.block);
            }
        }
        Ok(folders)
    }
}

impl Transaction<'_> {
    /// Records those of the blocks whose inputs the store has. An input may yet be copied in, so
    /// giving up a run is left to `fgdb repair`.
    pub(crate) fn take_in_with_their_inputs(&self, blocks: &[FoundBlock]) -> Result {
        for found in blocks {
            if self.has_inputs_of(found)? {
                self.record_block(found)?;
            }
        }
        Ok(())
    }

    fn has_inputs_of(&self, found: &FoundBlock) -> Result<bool> {
        let description = found.description.as_ref();
        let run = description.and_then(|description| description.run.as_ref());
        for code in run.iter().flat_map(|run| &run.inputs) {
            if self.by_code(code)?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
