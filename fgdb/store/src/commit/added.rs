//! Commits the blocks that a user adds.

use std::path::Path;

use crate::commit::sealed::{Sealed, publish, sync_content};
use crate::disk::structure::have_same_content;
use crate::index::queries::sources::BlockSource;
use crate::index::reader::Reader;
use crate::model::block::{AddEffect, Added, Block, Category};
use crate::model::error::Result;
use crate::model::family::Member;
use crate::writer::Writer;

/// Adds a block and binds its name. Nothing is added if the name's current block has the same
/// content, and `is_good` accepts that block.
pub fn commit_added(
    store: &Writer,
    mut sealed: Sealed,
    is_good: impl Fn(&Block) -> Result<bool>,
) -> Result<Added> {
    let code = sealed.block().code.clone();
    let added = |block: Block| Added {
        effect: if block.code == code {
            AddEffect::New
        } else {
            AddEffect::Unchanged
        },
        block,
        builtin: false,
    };
    let mut outdated = None;
    if let Some(twin) = current_twin(store, sealed.block())? {
        if is_good(&twin)? {
            settle_conflict(store, &sealed.block().name, &twin)?;
            return Ok(added(twin));
        }
        outdated = Some(twin.code);
    }
    sync_content(&mut [&mut sealed])?;
    let block = store.write(|transaction| {
        // Another process may have added the same meanwhile. That block is new, and so good.
        if let Some(twin) = current_twin(transaction, sealed.block())?
            && Some(&twin.code) != outdated.as_ref()
        {
            return Ok(twin);
        }
        let block = sealed.record(transaction, None)?;
        if let Some(source) = &sealed.source {
            transaction.record_source(&block, source)?;
        }
        publish(&store.root, &mut [&mut sealed])?;
        Ok(block)
    })?;
    sealed.stage.settle();
    Ok(added(block))
}

/// Records where the block was added from, unless that is known already.
pub fn commit_source(store: &Writer, block: &Block, source: &BlockSource) -> Result {
    if store.knows_source(block, source)? {
        return Ok(());
    }
    store.write(|transaction| transaction.record_source(block, source))
}

/// Records that the lines of `file` govern these names, or with `None` that no file does.
pub fn commit_study_file(
    store: &Writer,
    names: Vec<(Category, String)>,
    file: Option<&Path>,
) -> Result {
    let mut changed = Vec::new();
    for (category, name) in names {
        let is_known = match file {
            Some(file) => store.is_governed_by(category, &name, file)?,
            None => store.study_file(category, &name)?.is_none(),
        };
        if !is_known {
            changed.push((category, name));
        }
    }
    if changed.is_empty() {
        return Ok(());
    }
    store.write(|transaction| transaction.record_study_file(changed.clone(), file))
}

/// Makes a family of blocks that were added, unless it is that already.
pub fn commit_members(store: &Writer, members: &[(Member, Block)]) -> Result {
    if has_all_members(store, members)? {
        return Ok(());
    }
    store.write(|transaction| {
        for (member, block) in members {
            let timestamp = transaction.next_timestamp();
            transaction.record_name(&member.name(), block, timestamp, Some(member))?;
        }
        Ok(())
    })
}

fn has_all_members(store: &Reader, members: &[(Member, Block)]) -> Result<bool> {
    for (member, block) in members {
        if !store.has_member_already(member, block)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Binds the name to its current block again, if another copy of the store has bound it too.
fn settle_conflict(store: &Writer, name: &str, block: &Block) -> Result {
    if !store.is_in_conflict(block.category, name)? {
        return Ok(());
    }
    store.write(|transaction| {
        transaction.record_name(name, block, transaction.next_timestamp(), None)
    })
}

/// The block that the name of `new` means now, if that has the same content.
fn current_twin(store: &Reader, new: &Block) -> Result<Option<Block>> {
    let current = store.by_name(new.category, &new.name)?;
    Ok(current.filter(|current| have_same_content(current, new)))
}
