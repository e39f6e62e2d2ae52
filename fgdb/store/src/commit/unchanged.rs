//! A reused step that changes nothing is not recorded, so that a rerun does not make a store grow.

use std::collections::BTreeMap;

use rusqlite::params;

use crate::model::block::Block;
use crate::model::error::Result;
use crate::model::family::{Member, argument_names};
use crate::model::run::{Run, RunRequest};
use crate::{Reader, Transaction};

/// The members of one run's sweeps that have changed nothing so far.
///
/// A family is defined as a whole. So these are recorded after all, as soon as anything else of
/// their family is.
#[derive(Default)]
pub struct UnchangedMembers {
    /// By the name of the family, and then by the definition.
    runs: BTreeMap<String, BTreeMap<i64, Vec<Run>>>,
}

impl Transaction<'_> {
    /// Records that a step has reused `block`, unless that tells nothing new.
    pub(super) fn record_reuse(
        &self,
        run: &Run,
        block: &Block,
        unchanged: &mut UnchangedMembers,
    ) -> Result {
        let is_unchanged =
            self.means_already(&run.request, block)? && self.repeats_latest_run(run)?;
        match &run.request.member {
            None if is_unchanged => return Ok(()),
            Some(member) if is_unchanged && !self.has_definition(member)? => {
                let definitions = unchanged.runs.entry(member.family.clone()).or_default();
                definitions
                    .entry(member.definition)
                    .or_default()
                    .push(run.clone());
                return Ok(());
            }
            member => self.record_unchanged(member.as_ref(), unchanged)?,
        }
        self.record_name_and_run(run, block)
    }

    /// Records the unchanged members of a family, before this member of it is.
    pub(super) fn record_unchanged(
        &self,
        member: Option<&Member>,
        unchanged: &UnchangedMembers,
    ) -> Result {
        let Some(definitions) = member.and_then(|member| unchanged.runs.get(&member.family)) else {
            return Ok(());
        };
        for runs in definitions.values() {
            if let Some(first) = &runs[0].request.member
                && !self.has_definition(first)?
            {
                for run in runs {
                    let block = self.block(run.code().expect("it has reused one"))?;
                    self.record_name_and_run(run, &block)?;
                }
            }
        }
        Ok(())
    }

    fn record_name_and_run(&self, run: &Run, block: &Block) -> Result {
        let RunRequest { name, member, .. } = &run.request;
        self.record_name(name, block, self.next_moment(), member.as_ref())?;
        self.record_run_without_block(run)
    }
}

impl Reader {
    /// Whether the step's name means that block, with no conflict.
    fn means_already(&self, request: &RunRequest, block: &Block) -> Result<bool> {
        if let Some(member) = &request.member {
            return self.has_member_already(member, &request.name, block);
        }
        let current = self.by_name(block.category, &request.name)?;
        Ok(current.is_some_and(|current| current.code == block.code)
            && !self.is_in_conflict(block.category, &request.name)?)
    }

    /// Whether the family has the same shape, and the same block with the same labels.
    pub(super) fn has_member_already(
        &self,
        member: &Member,
        name: &str,
        block: &Block,
    ) -> Result<bool> {
        let Some(family) = self.family(&member.family)? else {
            return Ok(false);
        };
        let shape = member
            .labels
            .iter()
            .map(|label| (&label.index, &label.count));
        if !shape.eq(family.indices.iter().zip(&family.counts))
            || self.current_definitions(&family.name)?.len() > 1
        {
            return Ok(false);
        }
        let sql = "SELECT 1 FROM labels
                   WHERE family = ? AND definition = ? AND axis = ? AND position = ? AND value = ?";
        for (axis, label) in member.labels.iter().enumerate() {
            let values = params![
                family.name,
                family.definition,
                axis,
                label.position,
                label.value
            ];
            if !self.has_row(sql, values)? {
                return Ok(false);
            }
        }
        let current = self.member_named(&family, name)?;
        Ok(current.is_some_and(|current| current.code == block.code))
    }

    /// Whether the latest run of that name gave the same block from the same line, and this one has
    /// no other note. `status` follows the names in that line.
    fn repeats_latest_run(&self, run: &Run) -> Result<bool> {
        let Some(latest) = self.latest_run_of(&run.request.name)? else {
            return Ok(false);
        };
        let (new, old) = (&run.request, &latest.request);
        let arguments =
            |request: &RunRequest| argument_names(&request.input_names, &request.gathered);
        Ok(run.code() == latest.code()
            && new.function == old.function
            && new.input_names == old.input_names
            && arguments(new) == arguments(old)
            && (new.note.is_none() || new.note == old.note)
            && (new.comment.is_none() || new.comment == old.comment))
    }
}
