//! By reuse, a block can have several names. Only its code, or all its names together, erase it.

use std::collections::{BTreeMap, HashSet};

use fgdb_store::Reader;
use fgdb_store::model::block::Block;
use fgdb_store::model::error::Result;
use fgdb_store::model::name;
use serde::Serialize;

/// A block that a drop has named, and that stays since it has other names.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SparedBlock {
    /// The block.
    #[serde(flatten)]
    pub block: Block,
    /// The names that it loses.
    pub removed_names: Vec<String>,
    /// The names that it keeps.
    pub names: Vec<String>,
}

#[derive(Default)]
pub(super) struct Choice {
    /// The codes of the blocks whose files go.
    pub(super) erased: HashSet<String>,
    pub(super) spared: Vec<SparedBlock>,
}

/// The members that a family lacks are left out.
pub(super) fn choose(store: &Reader, references: &[String]) -> Result<Choice> {
    let mut choice = Choice::default();
    let mut given_names: BTreeMap<String, HashSet<String>> = BTreeMap::new();
    for reference in references {
        if let Some((_, members)) = store.find_members(reference)? {
            for (name, code) in members.made {
                given_names.entry(code).or_default().insert(name);
            }
            continue;
        }
        let block = store.find(reference)?;
        let name = store.name_in(reference, &block)?;
        if name.is_none() && name::is_start_of(&name::fold(reference), &block.code) {
            choice.erased.insert(block.code);
        } else {
            given_names.entry(block.code).or_default().extend(name);
        }
    }
    for (code, given) in given_names {
        let block = store.block(&code)?;
        let current = store.current_names(&block)?.into_iter();
        let (removed_names, names): (Vec<_>, Vec<_>) =
            current.partition(|name| given.contains(name));
        if names.is_empty() {
            choice.erased.insert(code);
        } else if !choice.erased.contains(&code) {
            choice.spared.push(SparedBlock {
                block,
                removed_names,
                names,
            });
        }
    }
    choice.spared.sort_by_key(|one| one.block.seq);
    Ok(choice)
}
