//! Turns blocks, runs and names into events. Every way into the store ends here.

use crate::Transaction;
use crate::disk::folder;
use crate::folders::description::{DescribedRun, Naming};
use crate::folders::found::FoundBlock;
use crate::journal::event::{Event, FamilyEvent, LONG_AGO, LabelEvent, NameEvent, RunEvent};
use crate::journal::printed::Printed;
use crate::migration::has_drop_marker;
use crate::model::block::Block;
use crate::model::error::Result;
use crate::model::family::Member;
use crate::model::name;
use crate::model::run::{Outcome, Run};
use crate::staging::stage::Identity;

/// Where the text that a run has printed is kept.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PrintedIn {
    SystemFile,
    Journal,
}

impl Transaction<'_> {
    /// Records a block, its name and its run, as its folder describes them. Returns the block as it
    /// is stored, or `None` if the store had it already.
    pub(crate) fn record_block(&self, found: &FoundBlock) -> Result<Option<Block>> {
        if !self.record(&Event::from(&found.new))? {
            return Ok(None);
        }
        let block = self.block(found.code())?;
        let description = found.description.as_ref();
        let described = description.and_then(|description| description.run.as_ref());
        let received_as = description.and_then(|description| description.received_as.as_ref());
        match (received_as, described.and_then(|run| run.member.as_ref())) {
            _ if block.is_modules() => {}
            (Some(namings), _) => self.record_free_names(&block, namings, found.order)?,
            (None, Some(member)) => {
                self.record_name(&block.name, &block, found.order, Some(member))?
            }
            (None, None) => {
                self.record_name(&name::fold(&block.name), &block, found.order, None)?
            }
        }
        if let Some(described) = described {
            let outcome = Outcome::Computed((&block).into());
            let run = Run::new(
                described.request(&block.name),
                described.execution(),
                outcome,
            );
            let reuse_key = described.reuse_key.as_deref();
            self.record_run(&run, &block.code, reuse_key, PrintedIn::SystemFile)?;
        }
        let came_dropped = description.is_some_and(|description| description.received_dropped);
        self.record_earlier_drop(&block, came_dropped)?;
        self.block(found.code()).map(Some)
    }

    /// Records that a block was dropped before it came into the journal, unless it has its files.
    pub(crate) fn record_earlier_drop(&self, block: &Block, came_dropped: bool) -> Result {
        let was_dropped = came_dropped || has_drop_marker(&self.root, &block.code);
        if was_dropped && folder::lacks_content(&block.path) {
            self.record(&Event::Drop {
                block: block.code.clone(),
                moment: LONG_AGO,
            })?;
        }
        Ok(())
    }

    /// Binds a folded name. If it has a later binding already, the block is an older version.
    pub(crate) fn record_name(
        &self,
        name: &str,
        block: &Block,
        moment: i64,
        member: Option<&Member>,
    ) -> Result {
        if let Some(member) = member {
            self.record_member(member)?;
        }
        self.confirm_tidying(&block.code)?;
        self.pass_moment(moment);
        self.record(&Event::Name(NameEvent {
            name: name.into(),
            block: block.code.clone(),
            moment,
            definition: member.map(|member| member.definition),
            knew: self.current_moments(block.category, name)?,
        }))?;
        Ok(())
    }

    /// Binds those of the names that mean nothing yet.
    pub(crate) fn record_free_names(&self, block: &Block, names: &[Naming], moment: i64) -> Result {
        for naming in names {
            if self.is_free(block.category, naming)? {
                self.record_name(&naming.name, block, moment, naming.member.as_ref())?;
            }
        }
        Ok(())
    }

    /// Records what a member tells of its family.
    pub(crate) fn record_member(&self, member: &Member) -> Result {
        let Member {
            family,
            definition,
            labels,
            ..
        } = member;
        self.pass_moment(*definition);
        if !self.has_definition(member)? {
            self.record(&Event::Family(FamilyEvent {
                name: family.clone(),
                definition: *definition,
                indices: labels.iter().map(|label| label.index.clone()).collect(),
                counts: labels.iter().map(|label| label.count).collect(),
                knew: self.current_definitions(family)?,
            }))?;
        }
        for (axis, label) in labels.iter().enumerate() {
            self.record(&Event::Label(LabelEvent {
                family: family.clone(),
                definition: *definition,
                axis,
                position: label.position,
                value: label.value.clone(),
            }))?;
        }
        Ok(())
    }

    /// Records a run that has failed or has reused a result.
    pub(crate) fn record_run_without_block(&self, run: &Run) -> Result {
        self.record_run(run, &Identity::new("run")?.code, None, PrintedIn::Journal)
    }

    /// `key` is the code of the block that it computed, or else another that is its own.
    pub(crate) fn record_run(
        &self,
        run: &Run,
        key: &str,
        reuse_key: Option<&str>,
        printed_in: PrintedIn,
    ) -> Result {
        if let Some(line) = &run.request.study {
            self.record_study(line)?;
        }
        for input in &run.request.inputs {
            self.confirm_tidying(input)?;
        }
        let mut described = DescribedRun::new(&run.request, &run.execution, reuse_key);
        let printed = Printed {
            output: std::mem::take(&mut described.output),
            error: run.error().map(String::from),
        };
        let has_printed = !printed.output.is_empty() || printed.error.is_some();
        let is_new = self.record(&Event::Run(Box::new(RunEvent {
            key: key.into(),
            name: run.request.name.clone(),
            status: run.status(),
            result: run.code().map(String::from),
            has_printed,
            run: described,
        })))?;
        if is_new && has_printed && printed_in == PrintedIn::Journal && !self.is_erased(run)? {
            self.record_printed(key, &printed)?;
        }
        Ok(())
    }
}
