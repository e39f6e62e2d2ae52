//! Commits the steps of a run. New blocks are synced, and then described, renamed and recorded under
//! one lock.

use crate::commit::LATER;
use crate::commit::sealed::{Sealed, publish, sync_content};
use crate::commit::unchanged::UnchangedMembers;
use crate::model::block::Block;
use crate::model::error::{Error, Result};
use crate::model::family::Member;
use crate::model::run::{Outcome, Run, RunRecord};
use crate::recording::transaction::Transaction;
use crate::staging::kept;
use crate::writer::Writer;

/// A step that has succeeded, and is not recorded yet.
pub struct Success {
    /// The name of its result.
    pub name: String,
    /// What was asked for, and what running it showed.
    pub record: RunRecord,
    /// Its result.
    pub product: Product,
}

/// A step that has succeeded, and is recorded.
pub struct Committed {
    /// The run as it is recorded.
    pub run: Run,
    /// The block that its name now means.
    pub result: Block,
}

/// The result of a step that has succeeded.
pub enum Product {
    /// The output of a step that was executed.
    New(Box<Sealed>),
    /// An earlier result that stands for the step.
    Reused(Box<Block>),
}

/// Records all the steps in one transaction, in their order. After an error, each is to be given to
/// `rescue_step`.
pub fn commit_steps(
    store: &Writer,
    steps: &mut [Success],
    unchanged: &mut UnchangedMembers,
) -> Result<Vec<Committed>> {
    sync_content(&mut new_blocks(steps))?;
    let results = store.write(|transaction| {
        let mut results = Vec::new();
        for step in steps.iter_mut() {
            results.push(record_step(transaction, step, unchanged)?);
        }
        publish(&store.root, &mut new_blocks(steps))?;
        Ok(results)
    })?;
    for sealed in new_blocks(steps) {
        sealed.stage.settle();
    }
    kept::remove_outdated(&store.root, steps.iter().map(|step| &*step.name));
    Ok(results)
}

/// Records a run that has failed.
pub fn commit_failure(store: &Writer, run: &Run, unchanged: &UnchangedMembers) -> Result {
    store.write(|transaction| {
        if let Some(member) = &run.member {
            unchanged.record_family_of(transaction, member)?;
            transaction.record_member(member)?;
        }
        transaction.record_run_without_block(run)
    })
}

/// Makes the definition of a member that was skipped the latest of its family.
pub fn commit_skipped(store: &Writer, member: &Member, unchanged: &UnchangedMembers) -> Result {
    store.write(|transaction| {
        unchanged.record_family_of(transaction, member)?;
        transaction.record_member(member)
    })
}

/// Saves what a step made, which `error` kept from being recorded. Returns that error, which then
/// says where the result is.
pub fn rescue_step(store: &Writer, step: Success, error: Error) -> Error {
    let Product::New(mut sealed) = step.product else {
        return error;
    };
    if !sealed.stage.is_published() {
        // Whatever goes wrong here, the folder is afterwards either in its place or not.
        let _ = publish_unrecorded(store, &mut sealed, step.record);
    }
    if !sealed.stage.is_published() {
        return sealed.keep(error);
    }
    error.and(format_args!(
        "its result is kept in {}, and joins the store {LATER}",
        store.root.join(&sealed.block().code).display()
    ))
}

fn publish_unrecorded(store: &Writer, sealed: &mut Sealed, record: RunRecord) -> Result {
    sync_content(&mut [sealed])?;
    sealed.describe(store.guess_next_timestamp(), store.roots()?, Some(record))?;
    publish(&store.root, &mut [sealed])
}

fn record_step(
    transaction: &Transaction,
    step: &mut Success,
    unchanged: &mut UnchangedMembers,
) -> Result<Committed> {
    let record = step.record.clone();
    match &mut step.product {
        Product::New(sealed) => {
            if let Some(member) = &record.member {
                unchanged.record_family_of(transaction, member)?;
            }
            let result = sealed.record(transaction, Some(record.clone()))?;
            let run = Run::new(&step.name, record, Outcome::Computed((&result).into()));
            Ok(Committed { run, result })
        }
        Product::Reused(block) => {
            let result = Block::clone(block);
            let run = Run::new(&step.name, record, Outcome::Reused((&result).into()));
            unchanged.record_reuse(transaction, &run, &result)?;
            Ok(Committed { run, result })
        }
    }
}

fn new_blocks(steps: &mut [Success]) -> Vec<&mut Sealed> {
    let mut blocks = Vec::new();
    for step in steps {
        if let Product::New(sealed) = &mut step.product {
            blocks.push(&mut **sealed);
        }
    }
    blocks
}
