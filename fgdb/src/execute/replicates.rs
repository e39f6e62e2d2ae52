//! Keeps the results of one file apart, if their script may draw random numbers by itself.
//!
//! `a=sim()` and `b=sim()` have the same reuse key, but are two replicates. So each earlier result
//! stands for one step at most, and a name keeps its own.

use std::collections::HashMap;

use fgdb_block::host::SEED;
use fgdb_store::records::{Block, KeyedResult, Member};
use fgdb_store::syntax::parse_member;
use fgdb_store::{Reader, Result};

use crate::plan::{Line, Plan, Step};

pub(super) struct Replicates<'a> {
    plan: &'a Plan<'a>,
    /// For each name without brackets, the last line that binds it.
    lines: HashMap<&'a str, &'a Line<'a>>,
    /// For the code of each result that a step has, the name of that step.
    owners: HashMap<String, String>,
    /// The earlier results that no step has looked at yet, by their reuse key.
    spares: HashMap<String, Spares>,
}

struct Spares {
    /// All of them, oldest first.
    any: Vec<KeyedResult>,
    /// The codes of those that were members, oldest first. So a renamed family keeps its order.
    by_labels: HashMap<Vec<String>, Vec<String>>,
}

/// Whether the step may give another result each time, for all that fgdb can know.
pub(super) fn may_vary(step: &Step) -> bool {
    step.function.script().is_some() && !step.params.contains_key(SEED)
}

impl<'a> Replicates<'a> {
    pub(super) fn new(plan: &'a Plan<'a>) -> Self {
        let of_scripts = plan
            .lines
            .iter()
            .filter(|line| plan.functions[line.function].script().is_some());
        Self {
            plan,
            lines: of_scripts
                .map(|line| (line.operation.output.as_str(), line))
                .collect(),
            owners: HashMap::new(),
            spares: HashMap::new(),
        }
    }

    /// Notes that the block with that code is the step's result.
    pub(super) fn take(&mut self, step: &Step, code: &str) {
        if may_vary(step) {
            self.owners.insert(code.into(), step.name.clone());
        }
    }

    /// The name of another step that has this result, and must not share it.
    pub(super) fn other_owner(&self, step: &Step, code: &str) -> Option<&str> {
        let owner = self.owners.get(code)?;
        (may_vary(step) && *owner != step.name).then_some(owner)
    }

    /// The next earlier result of that key which the step may take. Each is given out once.
    pub(super) fn next_spare(
        &mut self,
        store: &Reader,
        step: &Step,
        key: &str,
    ) -> Result<Option<Block>> {
        if !self.spares.contains_key(key) {
            let results = store.results_with(key)?;
            if results.is_empty() {
                return Ok(None);
            }
            self.spares.insert(key.into(), Spares::new(results));
        }
        loop {
            let spares = self.spares.get_mut(key).expect("they were just read");
            let Some(code) = spares.next_for(step.member.as_ref()) else {
                return Ok(None);
            };
            if self.other_owner(step, &code).is_none() {
                let block = store.block(&code)?;
                if !store
                    .current_names(&block)?
                    .iter()
                    .any(|name| self.would_keep(name, step))
                {
                    return Ok(Some(block));
                }
            }
        }
    }

    /// Whether another step has that name, and calls the same function with the same parameters.
    fn would_keep(&self, name: &str, step: &Step) -> bool {
        let (output, values) = parse_member(name).unwrap_or((name.into(), Vec::new()));
        let Some(line) = self.lines.get(&*output) else {
            return false;
        };
        name != step.name
            && line.function == step.line.function
            && line
                .step_with(&values)
                .is_some_and(|other| self.plan.params(other) == step.params)
    }
}

impl Spares {
    fn new(oldest_first: Vec<KeyedResult>) -> Self {
        let mut by_labels: HashMap<_, Vec<_>> = HashMap::new();
        for KeyedResult { code, member } in &oldest_first {
            if let Some(member) = member {
                by_labels
                    .entry(member.values())
                    .or_default()
                    .push(code.clone());
            }
        }
        Self {
            any: oldest_first,
            by_labels,
        }
    }

    /// Another label of the same indices is another replicate, so its result is never given.
    fn next_for(&mut self, member: Option<&Member>) -> Option<String> {
        let Some(member) = member else {
            return Some(self.any.pop()?.code);
        };
        if let Some(code) = self.by_labels.get_mut(&member.values()).and_then(Vec::pop) {
            return Some(code);
        }
        let is_sibling = |other: &Member| {
            let own = member.labels.iter().map(|label| &label.index);
            own.eq(other.labels.iter().map(|label| &label.index))
        };
        loop {
            let spare = self.any.pop()?;
            if !spare.member.as_ref().is_some_and(is_sibling) {
                return Some(spare.code);
            }
        }
    }
}
