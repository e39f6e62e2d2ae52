//! Finding an earlier result that a step would only make again, or saying why there is none.

use crate::blocks::function::Function;
use crate::model::block::{Block, Category};
use crate::model::error::Result;
use crate::model::run::Params;
use crate::run::plan::Step;
use crate::store::Store;
use crate::store::integrity::Auditor;
use crate::system::digest;

pub(crate) enum Reuse {
    Found(Block),
    /// Why the step has to run.
    None(String),
}

/// The digest of all that decides a result. It is stored, so its form is part of the store's format.
pub(crate) fn key(function: &Block, inputs: &[Block], params: &Params) -> String {
    let count = inputs.len().to_string();
    let contents = inputs.iter().map(|input| &input.content);
    let params = params.iter().flat_map(|(name, value)| [name, value]);
    digest::of_list(
        [&function.content, &count]
            .into_iter()
            .chain(contents)
            .chain(params)
            .map(String::as_str),
    )
}

pub(crate) fn find(
    store: &Store,
    auditor: &mut Auditor,
    step: &Step,
    function: &Function,
    inputs: &[Block],
) -> Result<Reuse> {
    if step.draws_seed {
        return Ok(Reuse::None("it draws a seed".into()));
    }
    let key = key(&function.block, inputs, &step.params);
    // The name keeps its block if it can: a block that is not deterministic has several under one key.
    let current = store.by_name(Category::Data, &step.operation.output)?;
    if let Some(block) = &current
        && store.was_made_by(block, &key)?
        && auditor.harm(block)?.is_none()
    {
        return Ok(Reuse::Found(block.clone()));
    }
    let mut damaged: Option<Block> = None;
    while let Some(block) =
        store.result_before(&key, damaged.as_ref().map_or(i64::MAX, |block| block.seq))?
    {
        if auditor.harm(&block)?.is_none() {
            return Ok(Reuse::Found(block));
        }
        damaged = Some(block);
    }
    Ok(Reuse::None(match (damaged, current) {
        (Some(block), _) => format!("the earlier result {block} is damaged"),
        (None, Some(block)) => differences(store, block, step, function, inputs)?,
        (None, None) => "it has no earlier successful run".into(),
    }))
}

/// How the step differs from the run that made the name's current block.
fn differences(
    store: &Store,
    current: Block,
    step: &Step,
    function: &Function,
    inputs: &[Block],
) -> Result<String> {
    let (record, old_inputs) = store.record(current)?;
    let Some((code, old_params)) = record.run.and_then(|run| run.function_code.zip(run.params))
    else {
        return Ok(format!(
            "{} was added or imported, not computed here",
            record.block
        ));
    };
    let mut changes = Vec::new();
    if store
        .by_code(&code)?
        .is_none_or(|old| old.content != function.block.content)
    {
        changes.push(format!("the function `{}`", function.block.name));
    }
    if old_inputs.len() != inputs.len() {
        changes.push("the number of inputs".into());
    }
    let pairs = inputs.iter().zip(&old_inputs).zip(&step.operation.inputs);
    changes.extend(
        pairs
            .filter(|((new, old), _)| new.content != old.content)
            .map(|(_, word)| format!("the input `{}`", word.text)),
    );
    let names: std::collections::BTreeSet<_> =
        step.params.keys().chain(old_params.keys()).collect();
    let changed = names
        .into_iter()
        .filter(|&name| step.params.get(name) != old_params.get(name));
    changes.extend(changed.map(|name| format!("the parameter `{name}`")));
    Ok(changes.join(" and ") + " changed")
}
