//! Keeps the results of one file apart, if their script may draw random numbers by itself.
//!
//! `a=sim()` and `b=sim()` have the same reuse key, but are two replicates. So each earlier result
//! stands for one step at most, and a name keeps its own.

use std::collections::HashMap;

use fgdb_block::host::SEED;
use fgdb_store::Reader;
use fgdb_store::index::history::KeyedResult;
use fgdb_store::model::block::Block;
use fgdb_store::model::error::Result;
use fgdb_store::references::pattern::parse_member;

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

#[derive(Default)]
struct Spares {
    /// The newest is last.
    codes: Vec<String>,
    /// The newest member that had these labels. So a family that is renamed keeps its order.
    by_labels: HashMap<Vec<String>, String>,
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
        let labels = step.member.as_ref().map(|member| member.values());
        loop {
            let spares = self.spares.get_mut(key).expect("they were just read");
            let with_labels = labels
                .as_ref()
                .and_then(|labels| spares.by_labels.remove(labels));
            let Some(code) = with_labels.or_else(|| spares.codes.pop()) else {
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
        let mut spares = Self::default();
        for KeyedResult { code, member } in oldest_first {
            if let Some(member) = member {
                spares.by_labels.insert(member.values(), code.clone());
            }
            spares.codes.push(code);
        }
        spares
    }
}
