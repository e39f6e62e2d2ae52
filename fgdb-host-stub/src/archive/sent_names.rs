//! The blocks that go into an archive, and the names that they take along.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use fgdb_store::Reader;
use fgdb_store::disk::structure::have_same_content;
use fgdb_store::folders::description::Naming;
use fgdb_store::index::history::Origin;
use fgdb_store::model::error::Result;

use crate::views::rosters::Rosters;
use crate::views::wanted::Wanted;

/// A block that goes out. Its record is read when it is needed, since thousands would fill memory.
pub(super) struct SentBlock {
    pub(super) code: String,
    pub(super) names: Vec<Naming>,
}

/// By the `seq` of each block, the names by which the runs of the archive referred to it.
type Lineages = BTreeMap<i64, BTreeSet<String>>;

/// The wanted blocks with their lineages, functions and modules, in order of registration.
///
/// A block has the names that mean it here, as far as it is wanted, was made or was read under
/// them. A reused result may have read an earlier block whose name now means another with the same
/// content, and then that block has the name.
pub(super) fn of_all(store: &Reader, wanted: &[Wanted]) -> Result<Vec<SentBlock>> {
    let lineages = lineages(store, wanted)?;
    let wanted: HashSet<_> = wanted
        .iter()
        .map(|Wanted { block, name }| (block.seq, name))
        .collect();
    let mut lent = HashSet::new();
    let mut rosters = Rosters::default();
    let mut all = Vec::with_capacity(lineages.len());
    // Of several blocks that could stand for a name, the newest does.
    for (&seq, read_as) in lineages.iter().rev() {
        let block = store.by_seq(seq)?;
        let is_used = |name: &String| *name == block.name || read_as.contains(name);
        let current = store.current_names(&block)?;
        let is_needed = |name: &&String| wanted.contains(&(seq, *name)) || is_used(name);
        let mut names: Vec<_> = current.iter().filter(is_needed).cloned().collect();
        for name in store.all_names(&block)?.into_iter().filter(is_used) {
            if let Ok(Some(now)) = store.resolve(&[block.category], &name)
                && !lineages.contains_key(&now.seq)
                && have_same_content(&now, &block)
                && lent.insert((block.category.as_str(), name.clone()))
            {
                names.push(name);
            }
        }
        if names.is_empty() {
            names = current;
        }
        let mut namings = Vec::with_capacity(names.len());
        for name in names {
            let member = rosters.member(store, &name)?;
            namings.push(Naming { name, member });
        }
        all.push(SentBlock {
            code: block.code,
            names: namings,
        });
    }
    all.reverse();
    Ok(all)
}

fn lineages(store: &Reader, wanted: &[Wanted]) -> Result<Lineages> {
    let mut lineages = Lineages::new();
    for Wanted { block, .. } in wanted {
        lineages.insert(block.seq, BTreeSet::new());
    }
    let mut waiting: Vec<_> = lineages.keys().copied().collect();
    while let Some(seq) = waiting.pop() {
        let block = store.by_seq(seq)?;
        let Some(Origin { run, inputs }) = store.origin(&block)? else {
            continue;
        };
        let function = store.function_of(&block, &run)?;
        if let Some(code) = &run.execution.modules {
            lineages.entry(store.block(code)?.seq).or_default();
        }
        let inputs = inputs.iter().zip(run.request.input_names);
        for (read, name) in inputs.chain(function.iter().zip([run.request.function])) {
            if !lineages.contains_key(&read.seq) {
                waiting.push(read.seq);
            }
            lineages.entry(read.seq).or_default().insert(name);
        }
    }
    Ok(lineages)
}
