//! Dropping a block: its files go, and its record stays.
//!
//! Only `drop_blocks` erases a stored file. A record that a block was dropped may be older than
//! the files in its folder, so it is never a reason to erase them.

mod erase;

use std::collections::HashSet;
use std::slice;

use crate::disk::file_system;
use crate::folders::erased::mark_as_erased;
use crate::folders::system_file;
use crate::folders::system_file::is_described;
use crate::index::queries::printed::runs_that_quote;
use crate::index::reader::Reader;
use crate::integrity::claims::refuse_claimed;
use crate::integrity::restore::describe_again;
use crate::journal;
use crate::journal::event::Event;
use crate::model::block::{Block, Category};
use crate::model::error::{Error, Result, WithPath};
use crate::model::observer::StoreObserver;
use crate::recording::transaction::Transaction;
use crate::staging::stage::Stage;
use crate::writer::Writer;

/// What one drop takes.
pub struct Removal<'a> {
    /// The blocks whose files go.
    pub blocks: &'a [Block],
    /// The names that go, each with its category. Their blocks stay.
    pub names: Vec<(Category, &'a str)>,
    /// Whether the blocks go because no name needs them, and not because the user has named them.
    pub is_tidying: bool,
}

fn record_removal(transaction: &Transaction, removal: &Removal) -> Result {
    let timestamp = transaction.next_timestamp();
    for &(category, name) in &removal.names {
        transaction.record(&Event::Unname {
            name: name.into(),
            category,
            timestamp,
            known: transaction.binding_timestamps(category, name)?,
        })?;
    }
    let codes = removal.blocks.iter().map(|block| block.code.clone());
    if removal.is_tidying {
        let blocks = codes.collect();
        transaction.record(&Event::Tidy { blocks, timestamp })?;
        return Ok(());
    }
    for block in codes {
        transaction.record(&Event::Drop { block, timestamp })?;
    }
    Ok(())
}

/// Drops all of it or none, and finishes the blocks that were dropped before. `last_check` is
/// made while no other process can write, and can refuse the drop.
pub fn drop_blocks(
    store: &Writer,
    removal: &Removal,
    last_check: &dyn Fn(&Reader) -> Result,
    observer: &dyn StoreObserver,
) -> Result {
    let blocks = removal.blocks;
    let check = |index: &Reader| {
        refuse_claimed(&store.root, blocks)?;
        last_check(index)
    };
    let commit = || {
        store.write(|transaction| {
            check(transaction)?;
            record_removal(transaction, removal)
        })
    };
    if let Err(error) = commit() {
        if blocks.is_empty() || !store.lacks_room_for_a_commit() {
            return Err(error);
        }
        // Erasing makes room. The lock keeps runs from starting to read the blocks meanwhile.
        let index = store.lock_index()?;
        // The index file can be behind on a full disk. Then only the writer's own index is current.
        check(if store.reads_index_file() {
            &index
        } else {
            store
        })?;
        erase_and_mark(store, blocks).map_err(unfinished)?;
        drop(index);
        commit().map_err(unfinished)?;
    }
    if blocks.is_empty() {
        return Ok(());
    }
    finish_drop(store, blocks, observer).map_err(unfinished)
}

fn erase_and_mark(store: &Writer, blocks: &[Block]) -> Result {
    for block in blocks.iter().filter(|block| block.path.is_dir()) {
        erase::files(&store.root, slice::from_ref(block))?;
        mark_as_erased(block)?;
    }
    Ok(())
}

/// Erases what is left of the blocks. This can be repeated. What frees space comes before what
/// needs some, and what `verify` cannot see comes before what it can.
fn finish_drop(store: &Writer, blocks: &[Block], observer: &dyn StoreObserver) -> Result {
    erase::other_copies(&store.root, blocks, observer);
    erase::files(&store.root, blocks)?;
    let scratch = Stage::new(&store.root, "drop")?;
    let mut run_keys = HashSet::new();
    for block in blocks {
        run_keys.extend(runs_that_quote(store, block)?);
        if !block.path.is_dir() {
            continue;
        }
        // A description that cannot be read may have what the run printed.
        if block.structure.is_some() && !is_described(&block.path)? {
            describe_again(store, block, &scratch.folder)?;
        }
        system_file::forget_output(&block.path, &scratch.folder)?;
        file_system::sync_folder(&block.path).with_path("write", &block.path)?;
    }
    journal::printed::erase(&store.root, &run_keys)
}

fn unfinished(error: Error) -> Error {
    error
        .and("the drop is not finished")
        .with_hint("run the same `fgdb drop` again; if the disk is full, name a larger block too")
}
