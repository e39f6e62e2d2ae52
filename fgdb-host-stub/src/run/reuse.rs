//! Finding an earlier result that a step would only make again, or saying why there is none.

use std::collections::BTreeSet;

use crate::blocks::function::Function;
use crate::model::block::Block;
use crate::model::error::Result;
use crate::model::run::{Params, Run};
use crate::run::plan::Step;
use crate::store::Store;
use crate::store::history::Origin;
use crate::store::integrity::Auditor;
use crate::system::digest;
use crate::system::structure::have_same_content;

/// A step whose inputs are known.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'a> {
    pub(super) step: &'a Step<'a>,
    pub(super) function: &'a Function,
    pub(super) inputs: &'a [Block],
}

pub(super) enum Decision {
    Reuse(Block),
    Run { reason: String },
}

/// The digest of the files and parameters that decide a result. It is stored, so its form is part of
/// the store's format.
pub(super) fn key(function: &Block, inputs: &[Block], params: &Params) -> String {
    let input_count = inputs.len().to_string();
    let mut texts = vec![function.content.as_str(), &input_count];
    for input in inputs {
        texts.push(&input.content);
    }
    for (name, value) in params {
        texts.push(name);
        texts.push(value);
    }
    digest::of_list(&texts)
}

/// `current` is the block that the step's name means so far.
pub(super) fn decide(
    store: &Store,
    auditor: &Auditor,
    wanted: Wanted,
    current: Option<Block>,
) -> Result<Decision> {
    let Wanted {
        step,
        function,
        inputs,
    } = wanted;
    if step.draws_seed {
        let reason = "it draws a seed".into();
        return Ok(Decision::Run { reason });
    }
    let key = key(&function.block, inputs, &step.params);
    // A function that is not deterministic has several results under one key, so the name keeps
    // its own if it can.
    if let Some(block) = &current
        && store.was_made_by(block, &key)?
        && read_the_same(store, block, function, inputs)?
        && auditor.is_intact(block)?
    {
        return Ok(Decision::Reuse(block.clone()));
    }
    let mut damaged = None;
    let mut before = i64::MAX;
    while let Some(block) = store.result_before(&key, before)? {
        before = block.seq;
        if !read_the_same(store, &block, function, inputs)? {
            continue;
        }
        if auditor.is_intact(&block)? {
            return Ok(Decision::Reuse(block));
        }
        damaged = Some(block);
    }
    let reason = if let Some(block) = damaged {
        format!("the earlier result {block} is damaged")
    } else if let Some(block) = current {
        differences(store, &block, wanted)?
    } else {
        "it has no earlier successful run".into()
    };
    Ok(Decision::Run { reason })
}

/// Whether the run that made `earlier` also saw the same empty folders and executable bits, which
/// its key does not tell.
fn read_the_same(
    store: &Store,
    earlier: &Block,
    function: &Function,
    inputs: &[Block],
) -> Result<bool> {
    let Some(origin) = store.origin(earlier)? else {
        return Ok(false);
    };
    let mut pairs = inputs.iter().zip(&origin.inputs);
    let had_same_inputs = pairs.all(|(new, old)| have_same_content(new, old));
    Ok(had_same_inputs && called_the_same(store, &origin.run, function)?)
}

fn called_the_same(store: &Store, run: &Run, function: &Function) -> Result<bool> {
    let code = run.function_code.as_deref().unwrap_or_default();
    if code == function.block.code {
        return Ok(true);
    }
    let old = store.by_code(code)?;
    Ok(old.is_some_and(|old| have_same_content(&old, &function.block)))
}

/// How the step differs from the run that made the name's current block.
fn differences(store: &Store, current: &Block, wanted: Wanted) -> Result<String> {
    let Wanted {
        step,
        function,
        inputs,
    } = wanted;
    if current.history_lost {
        return Ok(format!("the run that made {current} was lost"));
    }
    let not_computed = format!("{current} was added or imported, not computed here");
    let Some(Origin {
        run,
        inputs: old_inputs,
    }) = store.origin(current)?
    else {
        return Ok(not_computed);
    };
    let Some(old_params) = &run.params else {
        return Ok(not_computed);
    };

    let mut changes = Vec::new();
    if !called_the_same(store, &run, function)? {
        changes.push(format!("the function `{}`", function.block.name));
    }
    if old_inputs.len() != inputs.len() {
        changes.push("the number of inputs".into());
    }
    for (place, (new, old)) in inputs.iter().zip(&old_inputs).enumerate() {
        if !have_same_content(new, old) {
            changes.push(format!("the input `{}`", step.operation.inputs[place].text));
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
