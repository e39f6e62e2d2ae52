//! Dropping a block: its files go, and its record stays.
//!
//! Only `drop_blocks` erases a stored file. A record that a block was dropped may be older than
//! the files in its folder, so it is never a reason to erase them.

mod erase;

use std::collections::HashSet;
use std::fs;

use crate::disk::{file_system, folder};
use crate::folders::system_file::{self, is_described};
use crate::journal::event::Event;
use crate::journal::printed;
use crate::model::block::Block;
use crate::model::error::{Error, Result, WithPath};
use crate::model::observer::StoreObserver;
use crate::staging::claims::refuse_claimed;
use crate::staging::stage::Stage;
use crate::{INDEX_FILE, Reader, Store};

impl Store {
    /// Drops all of the blocks or none, and finishes those that were dropped before. `last_check`
    /// is made while no other process can write, and can refuse the drop.
    pub fn drop_blocks(
        &self,
        blocks: &[Block],
        last_check: &dyn Fn(&Reader) -> Result,
        observer: &dyn StoreObserver,
    ) -> Result {
        let check = || refuse_claimed(&self.root, blocks).and_then(|()| last_check(self));
        let commit = || {
            self.write(|transaction| {
                check()?;
                let moment = transaction.next_moment();
                for block in blocks {
                    let block = block.code.clone();
                    transaction.record(&Event::Drop { block, moment })?;
                }
                Ok(())
            })
        };
        if let Err(error) = commit() {
            if !self.lacks_room_for_a_commit() {
                return Err(error);
            }
            // Erasing makes room. The lock keeps runs from starting to read the blocks meanwhile.
            self.while_locked(|| {
                check()?;
                erase::files(&self.root, blocks).map_err(unfinished)
            })?;
            commit().map_err(unfinished)?;
        }
        self.finish_drop(blocks, observer).map_err(unfinished)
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
