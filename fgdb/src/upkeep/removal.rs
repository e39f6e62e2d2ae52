//! Chooses the blocks to drop, and says what that costs.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use fgdb_store::places::{failed_steps_that_read, is_erased_unrecorded, was_received};
use fgdb_store::records::{Block, Member, Run};
use fgdb_store::{
    Auditor, Error, Reader, Removal, Result, Walk, Writer, drop_blocks, unrecorded_folders,
};
use serde::Serialize;

use crate::observer::Observer;
use crate::upkeep::shared_names::{self, DropChoice, SparedBlock};

/// Which blocks to drop.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ToDrop {
    /// The blocks of these references. One that would keep another name loses only those that are
    /// given here, unless it is given by its code.
    References(Vec<String>),
    /// These blocks, whatever names they have.
    Blocks(Vec<Block>),
    /// Every computed result that no name refers to, and from which no named result descends.
    /// It spares both sides of a conflict, the older members of a family that is incomplete now,
    /// and a result from an archive that never had a name here.
    Superseded,
}

/// What a drop did, or would do.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Dropped {
    /// The blocks, without those whose drop was finished before.
    pub blocks: Vec<Block>,
    /// The blocks that stay for the sake of their other names.
    pub spared: Vec<SparedBlock>,
    /// The bytes of the dropped blocks' files.
    pub freed: u64,
    /// The results that can no longer be replayed, since they need one that cannot be computed.
    pub unreplayable: Vec<Block>,
    /// The blocks that stay, and have the same content as one that was named.
    pub twins: Vec<Block>,
    /// The folders with the files of failed steps that read one of the blocks. They go too.
    pub failed_folders: Vec<PathBuf>,
}

pub(crate) fn drop(store: &Writer, which: &ToDrop, observer: &dyn Observer) -> Result<Dropped> {
    let is_tidying = matches!(which, ToDrop::Superseded);
    if is_tidying {
        store.catch_up_thoroughly()?;
        require_whole_journal(store, observer)?;
    }
    let copy = store.private_copy()?;
    let choice = choose(&copy, which)?;
    let mut dropped = describe(&copy, which, &choice)?;
    let mut names = Vec::new();
    for one in &choice.spared {
        let category = one.block.category;
        names.extend(one.removed_names.iter().map(|name| (category, &**name)));
    }
    if dropped.blocks.is_empty() && names.is_empty() {
        return Ok(dropped);
    }
    let entry_count = copy.entry_count()?;
    let last_check = |now: &Reader| match which {
        _ if now.entry_count()? == entry_count => Ok(()),
        ToDrop::Superseded => refuse_needed(now, &dropped.blocks),
        ToDrop::References(references) => refuse_renamed(now, references, &choice.erased),
        ToDrop::Blocks(_) => Ok(()),
    };
    let removal = Removal {
        blocks: &dropped.blocks,
        names,
        is_tidying,
    };
    drop_blocks(store, &removal, &last_check, &observer)?;
    for block in &mut dropped.blocks {
        block.dropped = true;
    }
    Ok(dropped)
}

/// Says what `drop` would do.
pub(crate) fn dry_drop(store: &Reader, which: &ToDrop) -> Result<Dropped> {
    if let ToDrop::Superseded = which {
        require_whole_journal(store, &())?;
    }
    let copy = store.private_copy()?;
    describe(&copy, which, &choose(&copy, which)?)
}

fn choose(store: &Reader, which: &ToDrop) -> Result<DropChoice> {
    let erased = match which {
        ToDrop::References(references) => return shared_names::choose(store, references),
        ToDrop::Blocks(blocks) => blocks.iter().map(|block| block.code.clone()).collect(),
        ToDrop::Superseded => superseded(store)?,
    };
    let spared = Vec::new();
    Ok(DropChoice { erased, spared })
}

fn describe(
    store: &Reader,
    which: &ToDrop,
    DropChoice { erased, spared }: &DropChoice,
) -> Result<Dropped> {
    let all = store.blocks(0, u64::MAX)?;
    let mut blocks = Vec::new();
    for block in all.iter().filter(|block| erased.contains(&block.code)) {
        if !block.dropped || Auditor::new(store, &()).is_unfinished_drop(block)? {
            blocks.push(block.clone());
        }
    }
    let mut twins = Vec::new();
    if !matches!(which, ToDrop::Superseded) {
        let contents: HashSet<_> = blocks.iter().map(|block| &block.content).collect();
        let stays = |block: &&Block| !block.dropped && !erased.contains(&block.code);
        let is_twin = |block: &&Block| contents.contains(&block.content);
        twins.extend(all.iter().filter(stays).filter(is_twin).cloned());
    }
    Ok(Dropped {
        freed: blocks.iter().map(|block| block.size).sum(),
        unreplayable: unreplayable(store, &all, &blocks)?,
        failed_folders: failed_steps_that_read(&store.root, &blocks)?,
        blocks,
        spared: spared.clone(),
        twins,
    })
}

fn require_whole_journal(store: &Reader, observer: &dyn Observer) -> Result {
    let folders = unrecorded_folders(store, &observer)?;
    if store.awaited_files()?.is_empty() && folders.forgotten.is_empty() {
        return Ok(());
    }
    let error = Error::new("the journal is not whole, so it is not known which results are needed");
    Err(error.with_hint("`fgdb verify` names what it lacks"))
}

/// Fails unless all the blocks are still superseded.
fn refuse_needed(store: &Reader, blocks: &[Block]) -> Result {
    let superseded = superseded(store)?;
    if let Some(block) = blocks
        .iter()
        .find(|block| !superseded.contains(&block.code))
    {
        let error = Error::new(format!("another command has just used {block}"));
        return Err(error.with_hint("nothing was dropped; try again"));
    }
    Ok(())
}

/// Fails unless the references would still erase just these blocks.
fn refuse_renamed(store: &Reader, references: &[String], erased: &HashSet<String>) -> Result {
    if shared_names::choose(store, references)?.erased != *erased {
        let error = Error::new("another command has just changed the names of these blocks");
        return Err(error.with_hint("nothing was dropped; try again"));
    }
    Ok(())
}

fn has_all_files(store: &Reader, block: &Block) -> Result<bool> {
    let files = store.files(block)?;
    Ok(files
        .iter()
        .all(|record| block.path.join(&record.file).exists()))
}

/// The run that made the block, unless there is none that could be repeated. The Python FGDB
/// recorded too little for that.
fn repeatable_run(store: &Reader, block: &Block) -> Result<Option<Run>> {
    Ok(store
        .origin(block)?
        .filter(|run| run.function_code.is_some()))
}

/// The codes of the computed results that are neither wanted, nor in the lineage of one that is.
fn superseded(store: &Reader) -> Result<HashSet<String>> {
    let in_conflict: HashSet<_> = store.blocks_in_conflict()?.into_iter().collect();
    let mut is_complete = HashMap::new();
    let mut wanted = Vec::new();
    let mut superseded = HashSet::new();
    for block in store.blocks(0, u64::MAX)? {
        // Nothing has superseded a result from an archive that never had a name here.
        if in_conflict.contains(&block.code)
            || !store.current_names(&block)?.is_empty()
            || (store.all_names(&block)?.is_empty() && was_received(&block))
        {
            wanted.push(block);
            continue;
        }
        let Some(run) = repeatable_run(store, &block)? else {
            continue;
        };
        // After Ctrl-C, the older members are what `--reuse` will take.
        if let Some(Member { family, .. }) = &run.member {
            if !is_complete.contains_key(family) {
                is_complete.insert(family.clone(), has_all_members(store, family)?);
            }
            if !is_complete[family] {
                wanted.push(block);
                continue;
            }
        }
        // Removing a folder that is still arriving could remove it in the other copy too.
        if block.dropped || is_erased_unrecorded(&block) || has_all_files(store, &block)? {
            superseded.insert(block.code);
        }
    }
    for record in Walk::new(store, wanted) {
        superseded.remove(&record?.block.code);
    }
    Ok(superseded)
}

fn has_all_members(store: &Reader, name: &str) -> Result<bool> {
    let roster = store.roster_of(name)?;
    Ok(roster.is_none_or(|roster| roster.choose_all().incomplete.is_none()))
}

/// The results that need a dropped block which cannot be computed again. `all` are oldest first.
fn unreplayable(store: &Reader, all: &[Block], dropped: &[Block]) -> Result<Vec<Block>> {
    let mut lost = HashSet::new();
    for block in dropped {
        if repeatable_run(store, block)?.is_none() {
            lost.insert(&block.code);
        }
    }
    let mut results = Vec::new();
    if lost.is_empty() {
        return Ok(results);
    }
    for block in all {
        if let Some(run) = repeatable_run(store, block)?
            && run.blocks_read().any(|code| lost.contains(code))
        {
            lost.insert(&block.code);
            results.push(block.clone());
        }
    }
    Ok(results)
}
