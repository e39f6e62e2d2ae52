//! By reuse, a block can have several names. Only its code, or all its names together, erase it.

use std::collections::{BTreeMap, HashSet};

use fgdb_store::records::Block;
use fgdb_store::{Reader, Reference, Result, Selected};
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
pub(super) struct DropChoice {
    /// The codes of the blocks whose files go.
    pub(super) erased: HashSet<String>,
    pub(super) spared: Vec<SparedBlock>,
}

/// The members that a family lacks are left out.
pub(super) fn choose(store: &Reader, references: &[String]) -> Result<DropChoice> {
    let mut choice = DropChoice::default();
    let mut given_names: BTreeMap<String, HashSet<String>> = BTreeMap::new();
    for reference in references {
        let selection = store.select(&Reference::parse(reference))?;
        for Selected { code, name } in selection.blocks {
            if selection.is_by_code {
                choice.erased.insert(code);
            } else {
                given_names.entry(code).or_default().extend(name);
            }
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
