//! A reused step that changes nothing is not recorded, so that a rerun does not make a store grow.

use std::collections::BTreeMap;

use crate::index::reader::Reader;
use crate::model::block::Block;
use crate::model::error::Result;
use crate::model::family::Member;
use crate::model::run::Run;
use crate::recording::transaction::Transaction;

/// The members of one run's sweeps that have changed nothing so far.
///
/// A family is defined as a whole. So these are recorded after all, as soon as anything else of
/// their family is.
#[derive(Default)]
pub struct UnchangedMembers {
    /// By the name of the family, and then by the definition.
    runs: BTreeMap<String, BTreeMap<i64, Vec<Run>>>,
}

impl UnchangedMembers {
    /// Records that a step has reused `block`, unless that tells nothing new.
    pub(super) fn record_reuse(
        &mut self,
        transaction: &Transaction,
        run: &Run,
        block: &Block,
    ) -> Result {
        let is_unchanged =
            means_already(transaction, run, block)? && repeats_latest_run(transaction, run)?;
        match &run.member {
            None if is_unchanged => return Ok(()),
            None => {}
            Some(member) if is_unchanged && !transaction.has_definition(member)? => {
                let definitions = self.runs.entry(member.family.clone()).or_default();
                definitions
                    .entry(member.definition)
                    .or_default()
                    .push(run.clone());
                return Ok(());
            }
            Some(member) => self.record_family_of(transaction, member)?,
        }
        record_name_and_run(transaction, run, block)
    }

    /// Records the unchanged members of a family, before this member of it is.
    pub(super) fn record_family_of(&self, transaction: &Transaction, member: &Member) -> Result {
        let Some(definitions) = self.runs.get(&member.family) else {
            return Ok(());
        };
        for runs in definitions.values() {
            if let Some(first) = &runs[0].member
                && !transaction.has_definition(first)?
            {
                for run in runs {
                    let block = transaction.block(run.code().expect("it has reused one"))?;
                    record_name_and_run(transaction, run, &block)?;
                }
            }
        }
        Ok(())
    }
}

fn record_name_and_run(transaction: &Transaction, run: &Run, block: &Block) -> Result {
    let timestamp = transaction.next_timestamp();
    transaction.record_name(&run.name, block, timestamp, run.member.as_ref())?;
    transaction.record_run_without_block(run)
}

/// Whether the run's name means that block already, with no conflict.
fn means_already(store: &Reader, run: &Run, block: &Block) -> Result<bool> {
    if let Some(member) = &run.member {
        return store.has_member_already(member, block);
    }
    let current = store.by_name(block.category, &run.name)?;
    Ok(current.is_some_and(|current| current.code == block.code)
        && !store.is_in_conflict(block.category, &run.name)?)
}

/// Whether the latest run of that name gave the same block from the same line, and this one has no
/// other note. The names in the line matter, since `status` follows them.
fn repeats_latest_run(store: &Reader, new: &Run) -> Result<bool> {
    let Some(old) = store.latest_run_of(&new.name)? else {
        return Ok(false);
    };
    Ok(new.code() == old.code()
        && new.function == old.function
        && new.input_names == old.input_names
        && new.argument_names() == old.argument_names()
        && (new.note.is_none() || new.note == old.note)
        && (new.comment.is_none() || new.comment == old.comment))
}
