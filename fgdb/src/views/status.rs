//! The named results that are out of date, and the blocks whose sources have changed.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet, VecDeque};
use std::path::PathBuf;

use fgdb_store::Reader;
use fgdb_store::commit::receive::was_received;
use fgdb_store::disk::structure::have_same_content;
use fgdb_store::index::history::Origin;
use fgdb_store::integrity::auditor::Auditor;

pub(crate) use fgdb_store::model::block::{Block, Category};
pub(crate) use fgdb_store::model::error::{ErrorKind, Result};
use fgdb_store::model::family::{Gathered, Member};
use fgdb_store::model::name;
use fgdb_store::model::observer::stop_if_cancelled;
use fgdb_store::model::roster::{Chosen, Incomplete};
use fgdb_store::model::run::Run;
use fgdb_store::references::pattern::{parse_member, parse_starred};
use serde::Serialize;

use crate::observer::Observer;
use crate::views::edits::Edits;

/// A longer lineage is read from a private copy of the index, which is quicker then.
const LONGEST_IN_PLACE: usize = 500;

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
    observer: &'a dyn Observer,
    edits: Edits,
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

/// All that is out of date, in order of registration. `store` is a private copy.
pub(crate) fn status(store: &Reader, observer: &dyn Observer) -> Result<Vec<Outdated>> {
    let mut named = Vec::new();
    for (block, names) in store.named_blocks(0, u64::MAX)? {
        let names = names.into_iter().filter(|_| !block.dropped);
        named.extend(names.map(|name| NamedBlock {
            name,
            seq: block.seq,
        }));
    }
    let search = OutdatedSearch::new(store, observer);
    Ok(search.among(named, usize::MAX)?.expect("it has no limit"))
}

/// One sentence on the blocks of these references that are out of date, if any is.
pub(crate) fn warning(
    store: &Reader,
    references: &[String],
    observer: &dyn Observer,
) -> Result<Option<String>> {
    let outdated = outdated(store, references, observer)?;
    let Some(Outdated { block, reason, .. }) = outdated.first() else {
        return Ok(None);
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

/// This reads only the lineages of these references.
fn outdated(
    store: &Reader,
    references: &[String],
    observer: &dyn Observer,
) -> Result<Vec<Outdated>> {
    let search = |store, most| {
        OutdatedSearch::new(store, observer).among(named_by(store, references)?, most)
    };
    if let Some(found) = search(store, LONGEST_IN_PLACE)? {
        return Ok(found);
    }
    Ok(search(&store.private_copy()?, usize::MAX)?.expect("it has no limit"))
}

/// A block that has no name now was asked for as an earlier version, and is left out.
fn named_by(store: &Reader, references: &[String]) -> Result<Vec<NamedBlock>> {
    let mut named = Vec::new();
    for reference in references {
        if let Some((_, chosen)) = store.find_members(reference)? {
            for (name, code) in chosen.made {
                named.push(NamedBlock::new(&name, &store.block(&code)?));
            }
            continue;
        }
        let block = store.find(reference)?;
        let mut name = store.name_in(reference, &block)?;
        if name.is_none() {
            name = store.current_names(&block)?.into_iter().next();
        }
        named.extend(name.map(|name| NamedBlock::new(&name, &block)));
    }
    Ok(named)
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

impl<'a> OutdatedSearch<'a> {
    fn new(store: &'a Reader, observer: &'a dyn Observer) -> Self {
        Self {
            store,
            observer,
            edits: Edits::default(),
            waiting: Vec::new(),
            seen: HashSet::new(),
            members: HashMap::new(),
            reasons: HashMap::new(),
            readers: HashMap::new(),
            lineages: HashMap::new(),
        }
    }

    /// `None` if their lineages have more than `most` blocks.
    fn among(mut self, named: Vec<NamedBlock>, most: usize) -> Result<Option<Vec<Outdated>>> {
        for one in &named {
            self.meet(one.clone());
        }
        while let Some(one) = self.waiting.pop() {
            if self.seen.len() > most {
                return Ok(None);
            }
            stop_if_cancelled(&self.observer)?;
            self.examine(one)?;
        }
        self.spread();

        let mut outdated = Vec::new();
        for one in named {
            if let Some(reason) = self.reasons.remove(&one) {
                let block = self.store.by_seq(one.seq)?;
                outdated.push(Outdated {
                    reason,
                    source: self
                        .edits
                        .changed_source(self.store, &block, self.observer)?,
                    member: self.members.remove(&one),
                    block: Block {
                        name: one.name,
                        ..block
                    },
                });
            }
        }
        Ok(Some(outdated))
    }

    fn meet(&mut self, one: NamedBlock) {
        if self.seen.insert(one.clone()) {
            self.waiting.push(one);
        }
    }

    /// Looks for a reason in the block's own run, and notes its inputs.
    fn examine(&mut self, one: NamedBlock) -> Result {
        let block = self.store.by_seq(one.seq)?;
        let Some(Origin { run, inputs }) = self.store.origin_as(&one.name, &block)? else {
            // An input that was given by its code means the stored copy.
            if self.store.current_names(&block)?.contains(&one.name)
                && self
                    .edits
                    .changed_source(self.store, &block, self.observer)?
                    .is_some()
            {
                self.reasons
                    .insert(one, "its source has changed since it was added".into());
            }
            return Ok(());
        };
        let mut reason = self.tidied_away(&block)?;
        if reason.is_none() {
            reason = self.changed_code(&run)?;
        }
        if reason.is_none() && self.store.current_names(&block)?.contains(&one.name) {
            let failed = self
                .store
                .latest_run_of(&one.name)?
                .filter(|run| run.result().is_none());
            reason = failed.map(|run| format!("its latest run, `{run}`, failed"));
        }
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
                    // The name was dropped, and the block that was read is what it was.
                    None if parse_member(&name).is_none() => {}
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

    /// Says so if the tidying of another copy has taken the block's files.
    fn tidied_away(&self, block: &Block) -> Result<Option<String>> {
        if !self.store.is_kept_despite_tidying(block)? {
            return Ok(None);
        }
        let damage = Auditor::new(self.store, &self.observer).first_damage(block)?;
        Ok(damage
            .filter(|one| one.was_tidied)
            .and_then(|one| one.likely_cause()))
    }

    /// What has become of the run's function, and of the files that it used.
    fn changed_code(&mut self, run: &Run) -> Result<Option<String>> {
        let code = run.request.function_code.as_deref().unwrap_or_default();
        let Some(mut function) = self.store.by_code(code)? else {
            return Ok(None);
        };
        if let Some(name) = self.name_here(&run.request.function, &function)?
            && let Some(current) = self.store.by_name(Category::Function, &name)?
        {
            if !have_same_content(&function, &current) {
                return Ok(Some(format!("its function `{name}` has a newer version")));
            }
            if self
                .edits
                .changed_source(self.store, &current, self.observer)?
                .is_some()
            {
                return Ok(Some(format!(
                    "the source of its function `{name}` has changed"
                )));
            }
            function = current;
        }
        let Some(environment) = &run.execution.environment else {
            return Ok(None);
        };
        let file = self
            .edits
            .changed_file(self.store, &function, environment)?;
        Ok(file.map(|file| format!("{} has changed", file.display())))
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
