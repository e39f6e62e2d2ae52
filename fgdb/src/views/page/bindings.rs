//! Which runs the list of steps needs, so that it reads as an operation file.
//!
//! A *binding* is one time that a name was given to a block: by adding it, by computing it, or by
//! reusing it. The list has the bindings of today's names, and those that they have read.

use std::collections::{HashMap, HashSet};

use fgdb_store::records::{Category, Run, Status};
use fgdb_store::syntax::name;
use fgdb_store::{Reader, Result};

use crate::views::page::block::PageBlock;

/// A page may have 100,000 of these, so a binding does not keep its whole run.
pub(super) struct Binding {
    pub(super) code: String,
    pub(super) name: String,
    /// That of its run. `None` for data that was added.
    pub(super) status: Option<Status>,
    /// The code of each input of its run, and the name under which that was read.
    inputs: Vec<(String, String)>,
    /// The family and the definition of a member.
    pub(super) sweep: Option<(String, i64)>,
    /// The name means this block now.
    pub(super) is_current: bool,
    pub(super) is_dropped: bool,
    /// When it began, its line, and its block's place in the store. Many reuses begin in one
    /// millisecond.
    order: (String, Option<usize>, i64),
}

#[derive(Default)]
pub(super) struct Bindings {
    all: Vec<Binding>,
    /// For each code, the positions of its bindings. The one that made or added the block is last.
    of_blocks: HashMap<String, Vec<usize>>,
}

impl Binding {
    /// Reads its run again.
    pub(super) fn run(&self, store: &Reader) -> Result<Option<Run>> {
        let block = store.block(&self.code)?;
        if self.status != Some(Status::Reused) {
            return store.origin(&block);
        }
        let (began, ..) = &self.order;
        let runs = store.runs_that_named(&block, &name::fold(&self.name))?;
        let mut run = runs
            .into_iter()
            .rfind(|run| run.started.as_ref() == Some(began));
        // `keep_inputs_on_page` may have put others in their place.
        if let Some(run) = &mut run {
            run.record.inputs = self.inputs.iter().map(|(code, _)| code.clone()).collect();
        }
        Ok(run)
    }
}

impl Bindings {
    pub(super) fn add(&mut self, seq: i64, block: &mut PageBlock) {
        if block.category != Category::Data {
            return;
        }
        let mut runs: Vec<_> = block.named_by.drain(..).map(Some).collect();
        if runs
            .iter()
            .flatten()
            .all(|run| run.status() == Status::Reused)
        {
            runs.push(None);
        }
        // If a name has reused its own block, the reuse is the latest binding.
        let mut current: HashSet<_> = block.names.iter().map(|own| name::fold(own)).collect();
        let positions = self.of_blocks.entry(block.code.clone()).or_default();
        for run in runs {
            let added_as = block.names.first().unwrap_or(&block.name);
            let name = run.as_ref().map_or(added_as, |run| &run.name).clone();
            let started = run.as_ref().and_then(|run| run.started.clone());
            let began = started.or(block.created.clone()).unwrap_or_default();
            let line = run.as_ref().and_then(|run| Some(run.study.as_ref()?.line));
            let sweep = match &run {
                Some(run) => run
                    .member
                    .as_ref()
                    .map(|member| (member.family.clone(), member.definition)),
                None => block
                    .memberships
                    .first()
                    .map(|member| (member.family.clone(), member.definition)),
            };
            positions.push(self.all.len());
            self.all.push(Binding {
                code: block.code.clone(),
                is_current: current.remove(&name::fold(&name)),
                is_dropped: block.dropped,
                order: (began, line, seq),
                name,
                status: run.as_ref().map(Run::status),
                inputs: run.map(named_inputs).unwrap_or_default(),
                sweep,
            });
        }
    }

    /// The bindings that the list needs, in the order in which they began, and whether it leaves a block
    /// out. `wanted` has the codes of the blocks that the page was asked for.
    pub(super) fn needed(mut self, wanted: &[String]) -> (Vec<Binding>, bool) {
        let mut is_needed: Vec<_> = self.all.iter().map(|binding| binding.is_current).collect();
        for positions in wanted.iter().filter_map(|code| self.of_blocks.get(code)) {
            if !positions.iter().any(|&position| is_needed[position]) {
                is_needed[positions[positions.len() - 1]] = true;
            }
        }
        let mut pending: Vec<_> = (0..self.all.len())
            .filter(|&position| is_needed[position])
            .collect();
        while let Some(reader) = pending.pop() {
            self.keep_inputs_on_page(reader);
            for input in self.inputs_of(reader) {
                if !is_needed[input] {
                    is_needed[input] = true;
                    pending.push(input);
                }
            }
        }
        let is_left_out =
            |positions: &Vec<usize>| positions.iter().all(|&position| !is_needed[position]);
        let leaves_some_out = self.of_blocks.values().any(is_left_out);
        let needed = self
            .all
            .into_iter()
            .zip(is_needed)
            .filter(|(_, is_needed)| *is_needed);
        let mut needed: Vec<_> = needed.map(|(binding, _)| binding).collect();
        needed.sort_by(|a, b| a.order.cmp(&b.order));
        (needed, leaves_some_out)
    }

    /// A reuse may have read blocks that a page of one lineage lacks. Those that the block was made
    /// from have the same content, and stand in for them.
    fn keep_inputs_on_page(&mut self, reader: usize) {
        let Binding { code, inputs, .. } = &self.all[reader];
        if inputs
            .iter()
            .all(|(input, _)| self.of_blocks.contains_key(input))
        {
            return;
        }
        let maker = *self.of_blocks[code].last().expect("the reader is one");
        let originals = self.all[maker].inputs.clone();
        for ((input, _), (original, _)) in self.all[reader].inputs.iter_mut().zip(originals) {
            *input = original;
        }
    }

    /// For each input, the latest binding before the reader that gave it that name, or else its first.
    fn inputs_of(&self, reader: usize) -> Vec<usize> {
        let Binding { inputs, order, .. } = &self.all[reader];
        let binding_of = |(code, name): &(String, String)| {
            let positions = self.of_blocks.get(code)?.iter().copied();
            let was_read = |&position: &usize| {
                let binding = &self.all[position];
                binding.name == *name && binding.order <= *order
            };
            let read = positions
                .clone()
                .filter(was_read)
                .max_by_key(|&position| &self.all[position].order);
            read.or(positions.last())
        };
        inputs.iter().filter_map(binding_of).collect()
    }
}

fn named_inputs(Run { record, .. }: Run) -> Vec<(String, String)> {
    record.inputs.into_iter().zip(record.input_names).collect()
}
