//! Compares what a study file says now with what the store has from it.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use fgdb_block::host::SEED;
use fgdb_store::records::{Block, Category, Run};
use fgdb_store::syntax::parse_member;
use fgdb_store::{Reader, Result};

use crate::blocks::intake::BUILTIN_PREFIX;
use crate::plan::data_lines::path_of;
use crate::plan::planner::plan_for;
use crate::plan::selection::Input;
use crate::plan::shape::Shape;
use crate::plan::syntax::operations::{Operations, line_name};
use crate::plan::{Plan, Purpose, Step};
use crate::worker::supervise::Supervisor;

/// How a name's block differs from what the study file would give it.
pub(crate) enum LineChange {
    Removed,
    Edited,
    /// Its family's line has no such member any more.
    LeftOut,
}

pub(crate) struct Comparison<'a> {
    store: &'a Reader,
    plan: Plan<'a>,
    /// For each name, with a family as `x[*]`, the position of its last line.
    last_lines: HashMap<String, usize>,
}

impl<'a> Comparison<'a> {
    /// `scratch` is an empty folder that outlives the comparison.
    pub(crate) fn new(
        store: &'a Reader,
        operations: &'a Operations,
        scratch: &Path,
        supervisor: Supervisor,
    ) -> Result<Self> {
        let plan = plan_for(
            Purpose::Compare { scratch },
            store,
            operations,
            &[],
            supervisor,
        )?;
        let mut last_lines = HashMap::new();
        for (position, line) in plan.lines.iter().enumerate() {
            let name = line_name(&line.operation.output, line.sweep.is_some());
            last_lines.insert(name, position);
        }
        Ok(Self {
            store,
            plan,
            last_lines,
        })
    }

    /// `block` is what the name means now.
    pub(crate) fn change_of(&self, name: &str, block: &Block) -> Result<Option<LineChange>> {
        if block.category == Category::Function {
            let mut sources = self.plan.operations.sources.iter();
            return match sources
                .find(|line| line.category == block.category && line.name.text == name)
            {
                Some(line) => self.change_of_source(block, &path_of(self.plan.operations, line)?),
                None => Ok(Some(LineChange::Removed)),
            };
        }
        let (line, values) = line_of(name);
        if let Some(&position) = self.last_lines.get(&line) {
            let Some(step_id) = self.plan.lines[position].step_with(&values) else {
                return Ok(Some(LineChange::LeftOut));
            };
            let is_same = self.has_made(step_id, block)?;
            return Ok((!is_same).then_some(LineChange::Edited));
        }
        for data in &self.plan.data {
            if line_name(&data.source.name.text, data.shape.is_some()) == line {
                let member = data
                    .shape
                    .as_ref()
                    .map_or(Some(0), |shape| shape.member_with(&values));
                return match member {
                    Some(member) => self.change_of_source(block, &data.files[member].path),
                    None => Ok(Some(LineChange::LeftOut)),
                };
            }
        }
        Ok(Some(LineChange::Removed))
    }

    /// The members that the family's line has now, and that its stored definition has not.
    pub(crate) fn new_members(&self, family: &str) -> Result<Vec<String>> {
        let of_results = self.last_lines.get(&line_name(family, true));
        let of_results = of_results.and_then(|&position| self.plan.lines[position].sweep.as_ref());
        let mut of_files = self.plan.data.iter().filter_map(|data| data.shape.as_ref());
        let shape = of_results.map(|sweep| &sweep.shape);
        let shape = shape.or_else(|| of_files.find(|shape| shape.family == family));
        let (Some(shape), Some(roster)) = (shape, self.store.roster_of(family)?) else {
            return Ok(Vec::new());
        };
        let stored = Shape::of_known_values(&roster);
        let is_new = |&member: &usize| {
            let values = Vec::from_iter(shape.values(member).into_iter().map(String::from));
            stored.member_with(&values).is_none()
        };
        let new = (0..shape.size()).filter(is_new);
        Ok(new.map(|member| shape.member_name(member)).collect())
    }

    /// An edit of the file itself is seen by watching the block's source.
    fn change_of_source(&self, block: &Block, path: &Path) -> Result<Option<LineChange>> {
        let is_builtin = path.to_string_lossy().starts_with(BUILTIN_PREFIX);
        let is_same = is_builtin || self.store.is_source_of(block, path)? == Some(true);
        Ok((!is_same).then_some(LineChange::Edited))
    }

    /// Whether the block's run is that step. Where the step reads a name that a later line binds
    /// again, no name leads to that input, so its step is compared here too.
    fn has_made(&self, step_id: usize, block: &Block) -> Result<bool> {
        let mut pending = vec![(step_id, block.clone())];
        let mut seen = HashSet::new();
        while let Some((step_id, block)) = pending.pop() {
            let step = self.plan.step(step_id);
            let run = self.store.origin_as(&step.name, &block)?;
            let Some(run) = run.filter(|run| is_same_call(&step, run)) else {
                return Ok(false);
            };
            for (input, code) in step.inputs.iter().zip(&run.inputs) {
                if let &Input::Step(earlier) = input
                    && self.is_bound_again(earlier)
                    && seen.insert(earlier)
                {
                    pending.push((earlier, self.store.block(code)?));
                }
            }
        }
        Ok(true)
    }

    fn is_bound_again(&self, step_id: usize) -> bool {
        let line = self.plan.line_of(step_id);
        let name = line_name(&line.operation.output, line.sweep.is_some());
        !self.plan.lines[self.last_lines[&name]]
            .steps
            .contains(&step_id)
    }
}

/// The name of the line that makes a block of this name, and a member's values.
pub(crate) fn line_of(name: &str) -> (String, Vec<String>) {
    match parse_member(name) {
        Some((family, values)) => (line_name(&family, true), values),
        None => (name.into(), Vec::new()),
    }
}

fn is_same_call(step: &Step, run: &Run) -> bool {
    let mut params = run.params.clone().unwrap_or_default();
    if step.line.draws_seed {
        params.remove(SEED);
    }
    run.function == step.function.block.name
        && run.input_names == step.input_names
        && params == step.params
}
