//! Dropping a block: its files go, and its record stays.
//!
//! Only `drop_blocks` erases a stored file. A record that a block was dropped may be older than
//! the files in its folder, so it is never a reason to erase them.

mod erase;

use std::collections::HashSet;
use std::fs::{self, File};
use std::slice;

use crate::disk::{file_system, folder};
use crate::folders::system_file::{self, is_described};
use crate::journal::event::Event;
use crate::journal::printed;
use crate::model::block::{Block, Category};
use crate::model::error::{Error, Result, WithPath};
use crate::model::observer::StoreObserver;
use crate::staging::claims::refuse_claimed;
use crate::staging::stage::Stage;
use crate::{INDEX_FILE, Reader, Store, Transaction};

/// This file in a block's folder says that a drop has erased the block, and had no room to record
/// that. Without it, the files might only be late.
const ERASED_MARK: &str = ".fgdb-erased";

/// What one drop takes.
pub struct Removal<'a> {
    /// The blocks whose files go.
    pub blocks: &'a [Block],
    /// The names that go, each with its category. Their blocks stay.
    pub names: Vec<(Category, &'a str)>,
    /// Whether the blocks go because no name needs them, and not because the user has named them.
    pub is_tidying: bool,
}

/// Whether a drop has erased the block's files on a full disk, and is still to be recorded.
pub fn is_erased_unrecorded(block: &Block) -> bool {
    block.path.join(ERASED_MARK).exists()
}

impl Transaction<'_> {
    fn record_removal(&self, removal: &Removal) -> Result {
        let moment = self.next_moment();
        for &(category, name) in &removal.names {
            self.record(&Event::Unname {
                name: name.into(),
                category,
                moment,
                knew: self.current_moments(category, name)?,
            })?;
        }
        let codes = removal.blocks.iter().map(|block| block.code.clone());
        if removal.is_tidying {
            let blocks = codes.collect();
            self.record(&Event::Tidy { blocks, moment })?;
            return Ok(());
        }
        for block in codes {
            self.record(&Event::Drop { block, moment })?;
        }
        Ok(())
    }
}

impl Store {
    /// Drops all of it or none, and finishes the blocks that were dropped before. `last_check` is
    /// made while no other process can write, and can refuse the drop.
    pub fn drop_blocks(
        &self,
        removal: &Removal,
        last_check: &dyn Fn(&Reader) -> Result,
        observer: &dyn StoreObserver,
    ) -> Result {
        let blocks = removal.blocks;
        let check = || refuse_claimed(&self.root, blocks).and_then(|()| last_check(self));
        let commit = || {
            self.write(|transaction| {
                check()?;
                transaction.record_removal(removal)
            })
        };
        if let Err(error) = commit() {
            if blocks.is_empty() || !self.lacks_room_for_a_commit() {
                return Err(error);
            }
            // Erasing makes room. The lock keeps runs from starting to read the blocks meanwhile.
            self.while_locked(|| {
                check()?;
                self.erase_and_mark(blocks).map_err(unfinished)
            })?;
            commit().map_err(unfinished)?;
        }
        if blocks.is_empty() {
            return Ok(());
        }
        self.finish_drop(blocks, observer).map_err(unfinished)
    }

    fn erase_and_mark(&self, blocks: &[Block]) -> Result {
        for block in blocks.iter().filter(|block| block.path.is_dir()) {
            erase::files(&self.root, slice::from_ref(block))?;
            // An empty file needs only the room that the erased ones had in the folder.
            File::create(block.path.join(ERASED_MARK)).with_path("write in", &block.path)?;
        }
        Ok(())
    }

    /// A commit of the index may need as many bytes as the index has.
    pub fn lacks_room_for_a_commit(&self) -> bool {
        let index = fs::metadata(self.root.join(INDEX_FILE));
        index.is_ok_and(|index| folder::lacks_room(&self.root, index.len()))
    }

    /// Erases what is left of the blocks. This can be repeated. What frees space comes before what
    /// needs some, and what `verify` cannot see comes before what it can.
    fn finish_drop(&self, blocks: &[Block], observer: &dyn StoreObserver) -> Result {
        erase::other_copies(&self.root, blocks, observer);
        erase::files(&self.root, blocks)?;
        erase::printed_in_old_indexes(&self.root, blocks, observer);
        let scratch = Stage::new(&self.root, "drop")?;
        let mut run_keys = HashSet::new();
        for block in blocks {
            run_keys.extend(self.runs_that_quote(block)?);
            if !block.path.is_dir() {
                continue;
            }
            // A description that cannot be read may have what the run printed.
            if block.structure.is_some() && !is_described(&block.path)? {
                self.describe_again(block, &scratch.folder)?;
            }
            system_file::forget_output(&block.path, &scratch.folder)?;
            file_system::sync_folder(&block.path).with_path("write", &block.path)?;
        }
        printed::erase(&self.root, &run_keys)
    }
}

fn unfinished(error: Error) -> Error {
    error
        .and("the drop is not finished")
        .with_hint("run the same `fgdb drop` again; if the disk is full, name a larger block too")
}
