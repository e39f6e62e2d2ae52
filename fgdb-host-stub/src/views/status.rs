//! The named results that are out of date, and the blocks whose sources have changed.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet, VecDeque};
use std::path::PathBuf;

use fgdb_store::Reader;
use fgdb_store::commit::receive::was_received;
use fgdb_store::disk::structure::have_same_content;
use fgdb_store::index::history::Origin;

pub(crate) use fgdb_store::model::block::{Block, Category};
pub(crate) use fgdb_store::model::error::{ErrorKind, Result};
use fgdb_store::model::family::{Gathered, Member};
use fgdb_store::model::name;
use fgdb_store::model::observer::stop_if_cancelled;
use fgdb_store::model::roster::{Chosen, Incomplete};
use fgdb_store::model::run::Run;
use fgdb_store::references::pattern::parse_starred;
use serde::Serialize;

use crate::blocks::watch::changed_source;
use crate::observer::Observer;

/// A name whose block is behind what it was made from.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Outdated {
    /// The block, with that name.
    #[serde(flatten)]
    pub block: Block,
    /// Why.
    pub reason: String,
    /// For a block that was added, the path of its source, which has changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<PathBuf>,
    /// For a result, its place in a family.
    #[serde(skip)]
    pub member: Option<Member>,
}

/// A block under one of its names, or under none. A name that reused it has its own run.
#[derive(Clone, PartialEq, Eq, Hash)]
struct NamedBlock {
    name: String,
    seq: i64,
}

struct OutdatedSearch<'a> {
    store: &'a Reader,
    reuses: HashMap<(String, i64), i64>,
    /// The blocks that are still to be looked at, and all that have been here.
    waiting: Vec<NamedBlock>,
    seen: HashSet<NamedBlock>,
    members: HashMap<NamedBlock, Member>,
    reasons: HashMap<NamedBlock, String>,
    /// For each block, those that read it, and what they call it.
    readers: HashMap<NamedBlock, Vec<(NamedBlock, String)>>,
    /// The `seq`s in the lineage of a name's newer version, by the `seq` of that.
    lineages: HashMap<i64, HashSet<i64>>,
}

/// In order of registration. `store` is a private copy.
pub(crate) fn status(store: &Reader, observer: &dyn Observer) -> Result<Vec<Outdated>> {
    let mut survey = OutdatedSearch {
        store,
        reuses: store.reuses()?,
        waiting: Vec::new(),
        seen: HashSet::new(),
        members: HashMap::new(),
        reasons: HashMap::new(),
        readers: HashMap::new(),
        lineages: HashMap::new(),
    };
    let mut named = store.named_blocks(0, u64::MAX)?;
    named.retain(|(block, names)| !names.is_empty() && !block.dropped);
    for (block, names) in &named {
        for name in names {
            survey.meet(NamedBlock::new(name, block));
        }
    }
    while let Some(one) = survey.waiting.pop() {
        stop_if_cancelled(&observer)?;
        survey.examine(one)?;
    }
    survey.spread();

    let mut outdated = Vec::new();
    for (block, names) in named {
        let source = changed_source(store, &block, observer)?;
        for name in names {
            let one = NamedBlock::new(&name, &block);
            let of_source = source
                .as_ref()
                .map(|_| "its source has changed since it was added".into());
            if let Some(reason) = of_source.or(survey.reasons.remove(&one)) {
                outdated.push(Outdated {
                    block: Block {
                        name,
                        ..block.clone()
                    },
                    reason,
                    source: source.clone(),
                    member: survey.members.remove(&one),
                });
            }
        }
    }
    Ok(outdated)
}

pub(crate) fn incomplete_families(store: &Reader) -> Result<Vec<Incomplete>> {
    let mut families = Vec::new();
    for name in store.family_names()? {
        let Some(roster) = store.roster_of(&name)? else {
            continue;
        };
        let Chosen { made, incomplete } = roster.choose_all();
        if incomplete.is_some() && !is_given_up(store, &made)? {
            families.extend(incomplete);
        }
    }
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

impl NamedBlock {
    fn new(name: &str, block: &Block) -> Self {
        Self {
            name: name.into(),
            seq: block.seq,
        }
    }
}

impl OutdatedSearch<'_> {
    fn meet(&mut self, one: NamedBlock) {
        if self.seen.insert(one.clone()) {
            self.waiting.push(one);
        }
    }

    /// Looks for a reason in the block's own run, and notes its inputs.
    fn examine(&mut self, one: NamedBlock) -> Result {
        let origin = match self.reuses.get(&(one.name.clone(), one.seq)) {
            Some(&id) => self.store.run_by_id(id)?,
            None => self.store.origin(&self.store.by_seq(one.seq)?)?,
        };
        let Some(Origin { run, inputs }) = origin else {
            return Ok(());
        };
        let mut reason = self.newer_function(&run)?;
        for gathered in &run.request.gathered {
            // In a run from an archive, the family's name may mean another one here.
            let first = inputs
                .get(gathered.first)
                .zip(run.request.input_names.get(gathered.first));
            let is_ours = first
                .map(|(block, name)| self.store.all_names(block).map(|all| all.contains(name)));
            if reason.is_none()
                && is_ours.transpose()? == Some(true)
                && self.has_other_members(gathered)?
            {
                reason = Some(format!(
                    "its input `{}` has other members now",
                    gathered.name
                ));
            }
        }
        for (input, name) in inputs.iter().zip(&run.request.input_names) {
            let followed = self.name_here(&name::fold(name), input)?;
            let name = followed.clone().unwrap_or_else(|| name.clone());
            let mut read = NamedBlock::new(&name, input);
            if followed.is_some() {
                match self.current(&name)? {
                    Some(current) if have_same_content(&current, input) => read.seq = current.seq,
                    // As in `y=f(y)`, the newer version was made from this very result.
                    Some(current) if self.descends(&current, one.seq)? => {}
                    Some(_) => {
                        reason = reason.or(Some(format!("its input `{name}` has a newer version")))
                    }
                    None => {
                        reason =
                            reason.or(Some(format!("its input `{name}` is no member any more")))
                    }
                }
            }
            self.readers
                .entry(read.clone())
                .or_default()
                .push((one.clone(), name));
            self.meet(read);
        }
        if let Some(member) = run.request.member {
            self.members.insert(one.clone(), member);
        }
        if let Some(reason) = reason {
            self.reasons.insert(one, reason);
        }
        Ok(())
    }

    /// The name whose versions count for a block that a run called `name`. A block that was given
    /// by its code has none, and one from an archive may have got a prefix, or no name at all.
    fn name_here(&self, name: &str, block: &Block) -> Result<Option<String>> {
        let names = self.store.all_names(block)?;
        if names.iter().any(|own| own == name) {
            return Ok(Some(name.into()));
        }
        if !was_received(block) {
            return Ok(None);
        }
        if let Some(with_prefix) = names.into_iter().find(|own| own.ends_with(name)) {
            return Ok(Some(with_prefix));
        }
        let came_with_it =
            |current: Block| current.created > block.created && was_received(&current);
        let current = self.store.by_name(block.category, name)?;
        Ok(current.is_some_and(came_with_it).then(|| name.into()))
    }

    fn newer_function(&self, run: &Run) -> Result<Option<String>> {
        let code = run.request.function_code.as_deref().unwrap_or_default();
        if let Some(used) = self.store.by_code(code)?
            && let Some(name) = self.name_here(&run.request.function, &used)?
            && let Some(current) = self.store.by_name(Category::Function, &name)?
            && !have_same_content(&used, &current)
        {
            return Ok(Some(format!("its function `{name}` has a newer version")));
        }
        Ok(None)
    }

    /// Members that have gone are noticed one by one, so their number is enough here.
    fn has_other_members(&self, gathered: &Gathered) -> Result<bool> {
        let Some((name, subscripts)) = parse_starred(&gathered.name) else {
            return Ok(false);
        };
        let Some(family) = self.store.family(&name)? else {
            return Ok(false);
        };
        let starred = subscripts
            .iter()
            .zip(family.counts)
            .filter(|(subscript, _)| subscript.is_star());
        let counts = starred.map(|(_, count)| count);
        Ok(counts.fold(1, usize::saturating_mul) != gathered.labels.len())
    }

    fn current(&self, name: &str) -> Result<Option<Block>> {
        match self.store.resolve(&[Category::Data], name) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            found => found,
        }
    }

    fn descends(&mut self, block: &Block, ancestor: i64) -> Result<bool> {
        let lineage = match self.lineages.entry(block.seq) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => slot.insert(self.store.lineage_seqs(block)?),
        };
        Ok(lineage.contains(&ancestor))
    }

    /// Passes each reason on to all that is made from its block.
    fn spread(&mut self) {
        let mut outdated: Vec<_> = self.reasons.keys().cloned().collect();
        outdated.sort_by_key(|one| one.seq);
        let mut outdated = VecDeque::from(outdated);
        while let Some(one) = outdated.pop_front() {
            for (reader, name) in self.readers.remove(&one).unwrap_or_default() {
                if let Entry::Vacant(slot) = self.reasons.entry(reader.clone()) {
                    slot.insert(format!("its input `{name}` is out of date"));
                    outdated.push_back(reader);
                }
            }
        }
    }
}
