//! Merges an archive into a store. None of its code is run or loaded.

use std::collections::HashMap;
use std::path::Path;

use fgdb_store::records::{Block, Naming, RunRecord};
use fgdb_store::{Arrival, Delivery, Error, Result, Writer, stop_if_cancelled};
use serde::Serialize;

use crate::archive::manifest::PackedBlock;
use crate::archive::naming::{NameVerdict, Namer};
use crate::archive::reader::ArchiveReader;
use crate::config::Config;
use crate::execute::reuse_key::key_of;
use crate::observer::Observer;

/// What the import of an archive did.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Merged {
    /// How many blocks are new.
    pub imported: usize,
    /// How many the store had already.
    pub already_imported: usize,
    /// The names that were given.
    pub named: Vec<Named>,
    /// The names that mean something else here, each with the block that did not get it.
    pub taken: Vec<Named>,
    /// The blocks that are dropped here, and stay so though the archive has their files.
    pub still_dropped: Vec<Block>,
}

/// A name, and a block of an archive.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Named {
    /// The name.
    pub name: String,
    /// The block.
    pub block: Block,
}

pub(crate) fn merge(
    store: &Writer,
    archive: &Path,
    prefix: Option<&str>,
    config: &Config,
    observer: &dyn Observer,
) -> Result<Merged> {
    let (mut reader, manifest) = ArchiveReader::open(archive, observer)?;
    let mut namer = Namer::new(store, prefix, &config.builtins)?;
    let block_of = |packed: &PackedBlock| packed.to_block(store.root.join(&packed.code));
    let mut contents = HashMap::new();
    for packed in &manifest.blocks {
        let block = block_of(packed);
        // An archive that clashes with the store is refused before anything is extracted.
        held_twin(store, packed, &block)?;
        contents.insert(block.code, block.content);
    }
    store.require_writable()?;

    for text in manifest.studies {
        store.offer_study(text);
    }
    let mut merged = Merged::default();
    let mut delivery = Delivery::new(store)?;
    for packed in manifest.blocks {
        stop_if_cancelled(&observer)?;
        let block = block_of(&packed);
        let held = held_twin(store, &packed, &block)?;
        let names = merged.name(&mut namer, &packed, held.as_ref().unwrap_or(&block))?;
        if let Some(held) = held {
            merged.already_imported += 1;
            if held.dropped && !packed.dropped {
                merged.still_dropped.push(held.clone());
            }
            delivery.name_held(held, names);
            continue;
        }
        let folder = delivery.folder_for(&packed.code)?;
        if !packed.dropped {
            reader.extract(&packed, &folder, observer)?;
        }
        let mut run = packed.run.clone();
        if let Some(run) = &mut run {
            run.reuse_key = reuse_key(run, &contents);
        }
        delivery.add(Arrival {
            block,
            id: packed.id.clone(),
            files: packed.records(),
            run,
            names,
        })?;
        merged.imported += 1;
    }
    drop(reader);
    delivery.commit()?;
    Ok(merged)
}

impl Merged {
    /// Returns the names that the block gets.
    fn name(
        &mut self,
        namer: &mut Namer,
        packed: &PackedBlock,
        block: &Block,
    ) -> Result<Vec<Naming>> {
        let mut names = Vec::new();
        for wish in &packed.names {
            let block = block.clone();
            match namer.judge(wish, &block)? {
                NameVerdict::Give(naming) => {
                    let name = naming.name.clone();
                    self.named.push(Named { name, block });
                    names.push(naming);
                }
                NameVerdict::Taken(name) => self.taken.push(Named { name, block }),
                NameVerdict::Known | NameVerdict::Unusable => {}
            }
        }
        Ok(names)
    }
}

/// The store's own block of that code. It is an error if that is another.
fn held_twin(store: &Writer, packed: &PackedBlock, block: &Block) -> Result<Option<Block>> {
    let Some(held) = store.by_code(&block.code)? else {
        return Ok(None);
    };
    let has_same_run = match (store.origin(&held)?, &packed.run) {
        (Some(ours), Some(theirs)) => {
            ours.function_code == theirs.function_code
                && ours.inputs == theirs.inputs
                && ours.params == theirs.params
        }
        (None, None) => true,
        _ => held.history_lost || packed.history_lost,
    };
    if held.content != block.content || held.category != block.category || !has_same_run {
        let message = format!("it has another block under the code of {held}");
        return Err(Error::new(message)
            .with_hint("a code is never used twice, so one of the two was changed"));
    }
    Ok(Some(held))
}

/// `contents` has the digest of each block's content, by code.
fn reuse_key(run: &RunRecord, contents: &HashMap<String, String>) -> Option<String> {
    let function = &contents[run.function_code.as_deref()?];
    let inputs: Vec<_> = run
        .inputs
        .iter()
        .map(|code| contents[code].as_str())
        .collect();
    Some(key_of(
        function,
        &inputs,
        &run.gathered,
        run.params.as_ref()?,
    ))
}
