//! The names that blocks take along into an archive.

use std::collections::{HashMap, HashSet};

use fgdb_store::Reader;
use fgdb_store::disk::structure::have_same_content;
use fgdb_store::folders::description::Naming;
use fgdb_store::model::block::Block;
use fgdb_store::model::error::Result;
use fgdb_store::model::family::Member;
use fgdb_store::model::roster::Roster;
use fgdb_store::model::run::Record;
use fgdb_store::references::pattern::parse_member;

/// The names of each record's block, in the order of the records.
///
/// A block has the names that mean it here, as far as it is wanted, was made or was read under
/// them. A reused result may have read an earlier block whose name now means another with the same
/// content, and then that block has the name.
pub(super) fn of_all(
    store: &Reader,
    records: &[Record],
    wanted: &[Block],
) -> Result<Vec<Vec<Naming>>> {
    let wanted: HashSet<_> = wanted.iter().map(|block| &block.code).collect();
    let read_as = names_in_lines(records);
    let is_in_archive: HashSet<_> = records.iter().map(|record| &record.block.code).collect();
    let mut lent = HashSet::new();
    let mut rosters = Rosters::default();
    let mut all = Vec::new();
    // Of several blocks that could stand for a name, the newest does.
    for Record { block, .. } in records.iter().rev() {
        let mut used = vec![&*block.name];
        used.extend(read_as.get(&*block.code).into_iter().flatten());
        let current = store.current_names(block)?;
        let is_needed =
            |name: &&String| wanted.contains(&block.code) || used.contains(&name.as_str());
        let mut names: Vec<_> = current.iter().filter(is_needed).cloned().collect();
        let former = store.all_names(block)?;
        for name in former
            .into_iter()
            .filter(|name| used.contains(&name.as_str()))
        {
            if let Ok(Some(now)) = store.resolve(&[block.category], &name)
                && !is_in_archive.contains(&now.code)
                && have_same_content(&now, block)
                && lent.insert((block.category.as_str(), name.clone()))
            {
                names.push(name);
            }
        }
        if names.is_empty() {
            names = current;
        }
        let mut namings = Vec::new();
        for name in names {
            let member = rosters.member(store, &name)?;
            namings.push(Naming { name, member });
        }
        namings.shrink_to_fit();
        all.push(namings);
    }
    all.reverse();
    Ok(all)
}

/// For the code of each input and function, the names by which the runs referred to it.
fn names_in_lines(records: &[Record]) -> HashMap<&str, HashSet<&str>> {
    let mut names: HashMap<_, HashSet<_>> = HashMap::new();
    for run in records.iter().filter_map(|record| record.run.as_ref()) {
        let request = &run.request;
        let function = request.function_code.iter().zip([&request.function]);
        for (code, name) in request
            .inputs
            .iter()
            .zip(&request.input_names)
            .chain(function)
        {
            names
                .entry(code.as_str())
                .or_default()
                .insert(name.as_str());
        }
    }
    names
}

/// The families that were asked for so far, by their names.
#[derive(Default)]
struct Rosters(HashMap<String, Option<Roster>>);

impl Rosters {
    /// `None` unless the name is that of a member.
    fn member(&mut self, store: &Reader, name: &str) -> Result<Option<Member>> {
        let Some((family, values)) = parse_member(name) else {
            return Ok(None);
        };
        if !self.0.contains_key(&family) {
            self.0.insert(family.clone(), store.roster_of(&family)?);
        }
        let roster = self.0[&family].as_ref();
        Ok(roster.and_then(|roster| roster.member(&values)))
    }
}
