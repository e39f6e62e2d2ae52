//! Finding an earlier result that a step would only make again, or saying why there is none.

use std::collections::BTreeSet;

use fgdb_store::files::have_same_content;
use fgdb_store::records::{
    Argument, Block, Environment, Params, Run, argument_names, group_arguments,
};
use fgdb_store::{Auditor, Reader, Result, listed};

use crate::execute::replicates::{Replicates, may_vary};
use crate::execute::reuse_key::key_of;

use crate::blocks::function::Function;
use crate::blocks::names::{first_misnamed, names_in_line};
use crate::plan::Step;
use crate::script::environments::Environments;
use crate::worker::supervise::Supervisor;

/// A step whose inputs are known.
#[derive(Clone, Copy)]
pub(super) struct ReadyStep<'a> {
    pub(super) step: &'a Step<'a>,
    pub(super) inputs: &'a [Block],
}

pub(super) struct Finder<'a> {
    pub(super) store: &'a Reader,
    pub(super) environments: &'a Environments,
    pub(super) supervisor: Supervisor<'a>,
    pub(super) replicates: Replicates<'a>,
}

pub(super) enum Decision {
    Reuse(Candidate),
    Run { reason: String },
}

/// An earlier result of the same function, inputs and parameters.
pub(super) struct Candidate {
    pub(super) block: Block,
    pub(super) run: Box<Run>,
}

/// The results that were looked at, and could not be reused.
#[derive(Default)]
struct Rejected {
    first_reason: Option<String>,
    /// One of them shows that the environment matters, and has changed.
    has_environment_changed: bool,
}

pub(super) fn key(ReadyStep { step, inputs }: ReadyStep, params: &Params) -> String {
    let contents: Vec<_> = inputs.iter().map(|input| input.content.as_str()).collect();
    key_of(
        &step.function.block.content,
        &contents,
        &step.gathered,
        params,
    )
}

impl Finder<'_> {
    /// `current` is the block that the step's name means so far.
    pub(super) fn decide(&mut self, ready: ReadyStep, current: Option<Block>) -> Result<Decision> {
        if ready.step.line.draws_seed {
            let reason = "it draws a seed".into();
            return Ok(Decision::Run { reason });
        }
        let mut rejected = Rejected::default();
        if let Some(found) = self.search(ready, current.as_ref(), &mut rejected)? {
            self.replicates.take(ready.step, &found.block.code);
            return Ok(Decision::Reuse(found));
        }
        let reason = match (rejected.first_reason, current) {
            (Some(reason), _) => reason,
            (None, Some(block)) => differences(self.store, &block, ready)?,
            (None, None) => "it has no earlier successful run".into(),
        };
        Ok(Decision::Run { reason })
    }

    fn search(
        &mut self,
        ready: ReadyStep,
        current: Option<&Block>,
        rejected: &mut Rejected,
    ) -> Result<Option<Candidate>> {
        let (step, key) = (ready.step, key(ready, &ready.step.params));
        // A function that is not deterministic has several results under one key, so the name
        // keeps its own if it can.
        if let Some(block) = current
            && self.store.was_made_by(block, &key)?
        {
            if let Some(owner) = self.replicates.other_owner(step, &block.code) {
                rejected.first_reason = Some(format!("it shared its result with `{owner}`"));
            } else if let Some(found) = self.consider(block.clone(), ready, rejected)? {
                return Ok(Some(found));
            }
        }
        if may_vary(step) {
            while let Some(block) = self.replicates.next_spare(self.store, step, &key)? {
                if let Some(found) = self.consider(block, ready, rejected)? {
                    return Ok(Some(found));
                }
            }
            return Ok(None);
        }
        for result in self.store.results_with(&key)?.iter().rev() {
            if let Some(found) = self.consider(self.store.block(&result.code)?, ready, rejected)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// Checks all that the key of an earlier result does not tell.
    fn consider(
        &self,
        block: Block,
        ready: ReadyStep,
        rejected: &mut Rejected,
    ) -> Result<Option<Candidate>> {
        let Some(run) = self.store.origin(&block)? else {
            return Ok(None);
        };
        if !had_same_inputs(self.store, &run, ready.inputs)?
            || !called_the_same(self.store, &run, ready.step.function)?
        {
            return Ok(None);
        }
        match &run.environment {
            Some(environment) => {
                if let Some(reason) = self.against(ready, environment)? {
                    rejected.first_reason.get_or_insert(reason);
                    rejected.has_environment_changed = true;
                    return Ok(None);
                }
            }
            // A run that recorded no environment is trusted only while no later run says more.
            None if rejected.has_environment_changed => return Ok(None),
            None => {}
        }
        if !Auditor::new(self.store, &self.supervisor.observer).is_intact(&block)? {
            let fate = if block.dropped {
                "was dropped"
            } else {
                "is damaged, or has not all arrived"
            };
            rejected
                .first_reason
                .get_or_insert(format!("the earlier result {block} {fate}"));
            return Ok(None);
        }
        Ok(Some(Candidate {
            block,
            run: Box::new(run),
        }))
    }

    /// Why a result that was made in that environment cannot stand for a new one.
    fn against(&self, ready: ReadyStep, environment: &Environment) -> Result<Option<String>> {
        if let Some(gap) = environment.gap() {
            return Ok(Some(format!("its earlier run {gap}")));
        }
        if let Some((old, new)) = changed_name(ready, environment) {
            return Ok(Some(format!(
                "it read the name `{old}`, which is now `{new}`"
            )));
        }
        let function = ready.step.function;
        let (runtime, modules) = (function.runtime(), &function.modules);
        let changes = self
            .environments
            .changes(&runtime, modules, environment, self.supervisor)?;
        Ok((!changes.is_empty()).then(|| listed(changes)))
    }
}

/// A name that the earlier run read in a system.json, and the one that the step would read there.
fn changed_name(
    ReadyStep { step, inputs }: ReadyStep,
    earlier: &Environment,
) -> Option<(String, String)> {
    if let Some(own) = earlier.own_name.as_ref().filter(|own| **own != step.name) {
        return Some((own.clone(), step.name.clone()));
    }
    if earlier.input_names.is_empty() {
        return None;
    }
    let mut names = names_in_line(&step.input_names, inputs.iter().map(|input| &input.code));
    for (position, input) in inputs.iter().enumerate() {
        names
            .entry(position.to_string())
            .or_insert_with(|| input.name.clone());
    }
    let (old, new) = first_misnamed(&earlier.input_names, &names)?;
    Some((old.clone(), new.clone()))
}

fn had_same_inputs(store: &Reader, run: &Run, inputs: &[Block]) -> Result<bool> {
    for (old, new) in run.inputs.iter().zip(inputs) {
        if *old != new.code && !have_same_content(new, &store.block(old)?) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn called_the_same(store: &Reader, run: &Run, function: &Function) -> Result<bool> {
    let code = run.function_code.as_deref().unwrap_or_default();
    if code == function.block.code {
        return Ok(true);
    }
    let old = store.by_code(code)?;
    Ok(old.is_some_and(|old| have_same_content(&old, &function.block)))
}

/// How the step differs from the run that made the name's current block.
fn differences(store: &Reader, current: &Block, ready: ReadyStep) -> Result<String> {
    let ReadyStep { step, inputs } = ready;
    let function = step.function;
    if current.history_lost {
        return Ok(format!("the run that made {current} was lost"));
    }
    let not_computed = format!("{current} was added or imported, not computed here");
    let Some(run) = store.origin(current)? else {
        return Ok(not_computed);
    };
    let (Some(_), Some(old_params)) = (&run.function_code, &run.params) else {
        return Ok(not_computed);
    };

    let mut changes = Vec::new();
    if !called_the_same(store, &run, function)? {
        changes.push(format!("the function `{}`", function.block.name));
    }
    let arguments = group_arguments(inputs, &step.gathered);
    let old_inputs = store.inputs_of(&run)?;
    let old_arguments = group_arguments(&old_inputs, &run.gathered);
    if old_arguments.len() != arguments.len() {
        changes.push("the number of inputs".into());
    }
    let input_names = argument_names(&step.input_names, &step.gathered);
    for ((new, old), name) in arguments.iter().zip(&old_arguments).zip(input_names) {
        if !is_same_argument(new, old) {
            changes.push(format!("the input `{name}`"));
        }
    }
    let names: BTreeSet<_> = step.params.keys().chain(old_params.keys()).collect();
    for name in names {
        if step.params.get(name) != old_params.get(name) {
            changes.push(format!("the parameter `{name}`"));
        }
    }
    Ok(changes.join(" and ") + " changed")
}

fn is_same_argument(new: &Argument<Block>, old: &Argument<Block>) -> bool {
    match (new, old) {
        (Argument::Single(new), Argument::Single(old)) => have_same_content(new, old),
        (Argument::Gathered(new, new_blocks), Argument::Gathered(old, old_blocks)) => {
            let mut pairs = new_blocks.iter().zip(*old_blocks);
            new.indices == old.indices
                && new.labels == old.labels
                && pairs.all(|(new, old)| have_same_content(new, old))
        }
        _ => false,
    }
}
