//! The named results that are out of date, and the blocks whose sources have changed.

mod edits;
mod rebound;
mod search;
mod studies;

use std::path::PathBuf;

use fgdb_store::records::{Block, Chosen, Incomplete, Member};
use fgdb_store::{Reader, Result, Selected};
use serde::Serialize;

use crate::config::Config;
use crate::observer::Observer;
use crate::views::status::search::{NamedBlock, find_outdated};
use crate::views::status::studies::grown_families;

/// A name whose block is behind what it was made from.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Outdated {
    /// The block, with that name.
    #[serde(flatten)]
    pub block: Block,
    /// Why it is out of date.
    pub reason: String,
    /// For a block that was added, the path of its source, which has changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<PathBuf>,
    /// For a result, its place in a family.
    #[serde(skip)]
    pub member: Option<Member>,
}

/// All that is out of date, in order of registration. `store` is a private copy.
pub(crate) fn status(
    store: &Reader,
    config: &Config,
    observer: &dyn Observer,
) -> Result<Vec<Outdated>> {
    let mut named = Vec::new();
    for (block, names) in store.named_blocks(0, u64::MAX)? {
        for name in names.into_iter().filter(|_| !block.dropped) {
            let code = block.code.clone();
            named.push(NamedBlock { name, code });
        }
    }
    find_outdated(store, named, config, observer)
}

/// One sentence on the blocks of these references that are out of date, if any is. It reads only
/// their lineages. A reference may name a file too.
pub(crate) fn warning(
    store: &Reader,
    references: &[String],
    config: &Config,
    observer: &dyn Observer,
) -> Result<Option<String>> {
    let named = named_by(store, references)?;
    let copy = store.copy_if_long(&Vec::from_iter(named.iter().map(|one| &*one.code)))?;
    let outdated = find_outdated(copy.as_ref().unwrap_or(store), named, config, observer)?;
    let Some(Outdated { block, reason, .. }) = outdated.first() else {
        let grown = grown_families(store, &families_in(store, references)?, config)?;
        let sentence = |one: &Incomplete| format!("`{}` is out of date: {}", one.name, one.reason);
        return Ok(grown.first().map(sentence));
    };
    let others = match outdated.len() - 1 {
        0 => String::new(),
        more => format!("; `fgdb status` lists {more} more"),
    };
    Ok(Some(format!(
        "`{}` is out of date: {reason}{others}",
        block.name
    )))
}

/// A block that has no name now was asked for as an earlier version, and is left out.
fn named_by(store: &Reader, references: &[String]) -> Result<Vec<NamedBlock>> {
    let mut named = Vec::new();
    for reference in references {
        let (reference, _file) = store.parse_path(reference)?;
        for Selected { code, mut name } in store.select(&reference)?.blocks {
            if name.is_none() {
                name = store
                    .current_names(&store.block(&code)?)?
                    .into_iter()
                    .next();
            }
            named.extend(name.map(|name| NamedBlock { name, code }));
        }
    }
    Ok(named)
}

/// The family of each reference that has a `*`.
fn families_in(store: &Reader, references: &[String]) -> Result<Vec<String>> {
    let mut families = Vec::new();
    for reference in references {
        let (reference, _file) = store.parse_path(reference)?;
        if reference.has_star() {
            families.extend(
                store
                    .select(&reference)?
                    .roster
                    .map(|roster| roster.family.name),
            );
        }
    }
    Ok(families)
}

pub(crate) fn incomplete_families(store: &Reader, config: &Config) -> Result<Vec<Incomplete>> {
    let mut families = Vec::new();
    let mut whole = Vec::new();
    for name in store.family_names()? {
        let Some(roster) = store.roster_of(&name)? else {
            continue;
        };
        let Chosen { made, incomplete } = roster.choose_all();
        match incomplete {
            None => whole.push(name),
            Some(incomplete) if !is_given_up(store, &made)? => families.push(incomplete),
            Some(_) => {}
        }
    }
    families.extend(grown_families(store, &whole, config)?);
    Ok(families)
}

/// Whether a family has members, and the user has dropped them all.
fn is_given_up(store: &Reader, members: &[(String, String)]) -> Result<bool> {
    for (_, code) in members {
        if !store.is_dropped(code)? {
            return Ok(false);
        }
    }
    Ok(!members.is_empty())
}
