//! Finding an earlier result that a step would only make again, or saying why there is none.

use std::collections::BTreeSet;

use crate::blocks::function::Function;
use crate::model::block::{Block, Category};
use crate::model::error::Result;
use crate::model::run::Params;
use crate::run::plan::Step;
use crate::store::Store;
use crate::store::history::Origin;
use crate::store::integrity::Auditor;
use crate::system::digest;

pub(super) enum Decision {
    Reuse(Block),
    Run { reason: String },
}

/// The digest of all that decides a result. It is stored, so its form is part of the store's
/// format.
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

pub(super) fn decide(
    store: &Store,
    auditor: &mut Auditor,
    step: &Step,
    function: &Function,
    inputs: &[Block],
) -> Result<Decision> {
    if step.draws_seed {
        let reason = "it draws a seed".into();
        return Ok(Decision::Run { reason });
    }
    let key = key(&function.block, inputs, &step.params);
    // A function that is not deterministic has several results under one key, so the name keeps
    // its own if it can.
    let current = store.by_name(Category::Data, &step.operation.output)?;
    if let Some(block) = &current
        && store.was_made_by(block, &key)?
        && auditor.is_intact(block)?
    {
        return Ok(Decision::Reuse(block.clone()));
    }
    let mut damaged = None;
    let mut before = i64::MAX;
    while let Some(block) = store.result_before(&key, before)? {
        if auditor.is_intact(&block)? {
            return Ok(Decision::Reuse(block));
        }
        before = block.seq;
        damaged = Some(block);
    }
    let reason = if let Some(block) = damaged {
        format!("the earlier result {block} is damaged")
    } else if let Some(block) = current {
        differences(store, &block, step, function, inputs)?
    } else {
        "it has no earlier successful run".into()
    };
    Ok(Decision::Run { reason })
}

/// How the step differs from the run that made the name's current block.
fn differences(
    store: &Store,
    current: &Block,
    step: &Step,
    function: &Function,
    inputs: &[Block],
) -> Result<String> {
    let not_computed = format!("{current} was added or imported, not computed here");
    let Some(Origin {
        run,
        inputs: old_inputs,
    }) = store.origin(current)?
    else {
        return Ok(not_computed);
    };
    let (Some(function_code), Some(old_params)) = (run.function_code, run.params) else {
        return Ok(not_computed);
    };

    let mut changes = Vec::new();
    let old_function = store.by_code(&function_code)?;
    if old_function.is_none_or(|old| old.content != function.block.content) {
        changes.push(format!("the function `{}`", function.block.name));
    }
    if old_inputs.len() != inputs.len() {
        changes.push("the number of inputs".into());
    }
    for (place, (new, old)) in inputs.iter().zip(&old_inputs).enumerate() {
        if new.content != old.content {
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
