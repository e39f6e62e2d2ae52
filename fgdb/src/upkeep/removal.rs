//! Chooses the blocks to drop, and says what that costs.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use fgdb_store::commit::receive::was_received;
use fgdb_store::dropping::{Removal, is_erased_unrecorded};
use fgdb_store::model::block::Block;
use fgdb_store::model::error::{Error, Result};
use fgdb_store::model::family::Member;
use fgdb_store::model::run::Record;
use fgdb_store::staging::failed;
use fgdb_store::{Reader, Store};
use serde::Serialize;

use crate::observer::Observer;
use crate::upkeep::shared_names::{self, SparedBlock};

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

pub(crate) fn drop(
    store: &Store,
    which: ToDrop,
    is_dry_run: bool,
    observer: &dyn Observer,
) -> Result<Dropped> {
    if let ToDrop::Superseded = which {
        if !is_dry_run {
            store.catch_up_thoroughly()?;
        }
        require_whole_journal(store, observer)?;
    }
    let copy = store.private_copy()?;
    let records = copy.records()?;
    let is_tidying = matches!(which, ToDrop::Superseded);
    let mut spared = Vec::new();
    let chosen = match &which {
        ToDrop::References(references) => {
            let choice = shared_names::choose(&copy, references)?;
            spared = choice.spared;
            choice.erased
        }
        ToDrop::Blocks(blocks) => blocks.iter().map(|block| block.code.clone()).collect(),
        ToDrop::Superseded => superseded(&copy, &records)?,
    };
    let all = || records.iter().map(|record| &record.block);
    let mut blocks = Vec::new();
    for block in all().filter(|block| chosen.contains(&block.code)) {
        if !block.dropped || store.is_unfinished_drop(block)? {
            blocks.push(block.clone());
        }
    }
    let mut twins = Vec::new();
    if !is_tidying {
        let contents: HashSet<_> = blocks.iter().map(|block| &block.content).collect();
        let stays = |block: &&Block| !block.dropped && !chosen.contains(&block.code);
        let is_twin = |block: &&Block| contents.contains(&block.content);
        twins.extend(all().filter(stays).filter(is_twin).cloned());
    }
    let mut failed_folders = failed::readers_of(&store.root, &blocks)?;
    failed_folders.retain(|folder| !failed::is_scratch(folder));
    let mut names = Vec::new();
    for one in &spared {
        let category = one.block.category;
        names.extend(one.removed_names.iter().map(|name| (category, &**name)));
    }
    if !is_dry_run && (!blocks.is_empty() || !names.is_empty()) {
        let entry_count = copy.entry_count()?;
        let last_check = |now: &Reader| match &which {
            _ if now.entry_count()? == entry_count => Ok(()),
            ToDrop::Superseded => refuse_needed(now, &blocks),
            ToDrop::References(references) => refuse_renamed(now, references, &chosen),
            ToDrop::Blocks(_) => Ok(()),
        };
        let removal = Removal {
            blocks: &blocks,
            names,
            is_tidying,
        };
        store.drop_blocks(&removal, &last_check, &observer)?;
        for block in &mut blocks {
            block.dropped = true;
        }
    }
    Ok(Dropped {
        freed: blocks.iter().map(|block| block.size).sum(),
        unreplayable: unreplayable(&records, &blocks),
        blocks,
        spared,
        twins,
        failed_folders,
    })
}

fn require_whole_journal(store: &Reader, observer: &dyn Observer) -> Result {
    let folders = store.unrecorded_folders(&observer)?;
    if store.awaited_files()?.is_empty() && folders.forgotten.is_empty() {
        return Ok(());
    }
    let error = Error::new("the journal is not whole, so it is not known which results are needed");
    Err(error.with_hint("`fgdb verify` names what it lacks"))
}

/// Fails unless all the blocks are still superseded.
fn refuse_needed(store: &Reader, blocks: &[Block]) -> Result {
    let superseded = superseded(store, &store.records()?)?;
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

/// The Python FGDB recorded too little for that.
fn can_be_recomputed(record: &Record) -> bool {
    record
        .run
        .as_ref()
        .is_some_and(|run| run.request.function_code.is_some())
}

fn superseded(store: &Reader, records: &[Record]) -> Result<HashSet<String>> {
    let in_conflict: HashSet<_> = store.blocks_in_conflict()?.into_iter().collect();
    let mut needed = HashSet::new();
    let mut superseded = HashSet::new();
    let mut is_complete = HashMap::new();
    for record in records.iter().rev() {
        let Record { block, run } = record;
        // Nothing has superseded a result from an archive that never had a name here.
        let is_wanted = needed.contains(&block.code)
            || in_conflict.contains(&block.code)
            || !store.current_names(block)?.is_empty()
            || (store.all_names(block)?.is_empty() && was_received(block));
        if is_wanted {
            needed.extend(run.iter().flat_map(|run| &run.request.inputs));
        } else if let Some(run) = run.as_ref().filter(|_| can_be_recomputed(record)) {
            // After Ctrl-C, the older members are what `--reuse` will take.
            if let Some(Member { family, .. }) = &run.request.member {
                if !is_complete.contains_key(family) {
                    is_complete.insert(family, has_all_members(store, family)?);
                }
                if !is_complete[family] {
                    needed.extend(&run.request.inputs);
                    continue;
                }
            }
            // Removing a folder that is still arriving could remove it in the other copy too.
            if block.dropped || is_erased_unrecorded(block) || has_all_files(store, block)? {
                superseded.insert(block.code.clone());
            }
        }
    }
    Ok(superseded)
}

fn has_all_members(store: &Reader, name: &str) -> Result<bool> {
    let roster = store.roster_of(name)?;
    Ok(roster.is_none_or(|roster| roster.choose_all().incomplete.is_none()))
}

fn unreplayable(records: &[Record], dropped: &[Block]) -> Vec<Block> {
    let dropped: HashSet<_> = dropped.iter().map(|block| block.seq).collect();
    let mut lost = HashSet::new();
    let mut results = Vec::new();
    for record in records {
        let Record { block, run } = record;
        match run.as_ref().filter(|_| can_be_recomputed(record)) {
            Some(run)
                if run
                    .request
                    .inputs
                    .iter()
                    .chain(&run.request.function_code)
                    .chain(&run.execution.modules)
                    .any(|code| lost.contains(code)) =>
            {
                lost.insert(&block.code);
                results.push(block.clone());
            }
            None if dropped.contains(&block.seq) => {
                lost.insert(&block.code);
            }
            _ => {}
        }
    }
    results
}
