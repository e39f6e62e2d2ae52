//! Turns blocks, runs and names into events. Every way into the store ends here.

use std::path::Path;

use crate::disk::folder;
use crate::disk::relative_path::relative_path;
use crate::folders::description::Naming;
use crate::folders::found::FoundBlock;
use crate::folders::identity::Identity;
use crate::index::queries::printed::is_text_erased;
use crate::index::queries::sources::{BlockSource, SOURCE_STAMP};
use crate::index::stamps::save_stamp;
use crate::journal::event::{Event, FamilyEvent, LONG_AGO, LabelEvent, NameEvent, RunEvent};
use crate::journal::printed::Printed;
use crate::model::block::{Block, Category};
use crate::model::error::Result;
use crate::model::family::Member;
use crate::model::name;
use crate::model::run::{Outcome, Run, StudyLine};
use crate::recording::transaction::Transaction;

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
        let received_as = description.and_then(|description| description.received_as.as_ref());
        match (received_as, found.run().and_then(|run| run.member.as_ref())) {
            _ if block.is_modules() => {}
            (Some(namings), _) => self.record_free_names(&block, namings, found.order)?,
            (None, Some(member)) => {
                self.record_name(&block.name, &block, found.order, Some(member))?
            }
            (None, None) => {
                self.record_name(&name::fold(&block.name), &block, found.order, None)?
            }
        }
        if let Some(record) = found.run() {
            let outcome = Outcome::Computed((&block).into());
            let run = Run::new(&block.name, record.clone(), outcome);
            self.record_run(&run, &block.code, PrintedIn::SystemFile)?;
        }
        if description.is_some_and(|description| description.received_dropped) {
            self.record_earlier_drop(&block)?;
        }
        self.block(found.code()).map(Some)
    }

    /// Records that a block was dropped before it came into the journal, unless it has its files.
    pub(crate) fn record_earlier_drop(&self, block: &Block) -> Result {
        if folder::lacks_content(&block.path) {
            self.record(&Event::Drop {
                block: block.code.clone(),
                timestamp: LONG_AGO,
            })?;
        }
        Ok(())
    }

    /// Records where a block was added from.
    pub(crate) fn record_source(&self, block: &Block, source: &BlockSource) -> Result {
        let (path, absolute) = self.ways_to(&source.path);
        self.record(&Event::Source {
            block: block.code.clone(),
            absolute,
            path,
        })?;
        if let Some(fingerprint) = &source.fingerprint {
            save_stamp(self, &block.code, SOURCE_STAMP, fingerprint)?;
        }
        Ok(())
    }

    pub(crate) fn record_study_file(
        &self,
        names: Vec<(Category, String)>,
        file: Option<&Path>,
    ) -> Result {
        let (path, absolute) = file.map(|file| self.ways_to(file)).unzip();
        let absolute = absolute.flatten();
        self.record(&Event::StudyFile {
            names,
            path,
            absolute,
        })?;
        Ok(())
    }

    /// The path from the store, and the absolute one too if that lies outside the project.
    fn ways_to(&self, file: &Path) -> (String, Option<String>) {
        let path = relative_path(&self.root, file);
        let is_outside = path.starts_with("../../");
        (path, is_outside.then(|| file.to_string_lossy().into()))
    }

    /// Binds a folded name. If it has a later binding already, the block is an older version.
    pub(crate) fn record_name(
        &self,
        name: &str,
        block: &Block,
        timestamp: i64,
        member: Option<&Member>,
    ) -> Result {
        if let Some(member) = member {
            self.record_member(member)?;
        }
        self.confirm_tidying(&block.code)?;
        self.author.clock.advance_past(timestamp);
        self.record(&Event::Name(NameEvent {
            name: name.into(),
            block: block.code.clone(),
            timestamp,
            definition: member.map(|member| member.definition),
            known: self.binding_timestamps(block.category, name)?,
        }))?;
        Ok(())
    }

    /// Binds those of the names that mean nothing yet.
    pub(crate) fn record_free_names(
        &self,
        block: &Block,
        names: &[Naming],
        timestamp: i64,
    ) -> Result {
        for naming in names {
            if self.is_free(block.category, naming)? {
                self.record_name(&naming.name, block, timestamp, naming.member.as_ref())?;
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
        self.author.clock.advance_past(*definition);
        if !self.has_definition(member)? {
            self.record(&Event::Family(FamilyEvent {
                name: family.clone(),
                definition: *definition,
                indices: labels.iter().map(|label| label.index.clone()).collect(),
                counts: labels.iter().map(|label| label.count).collect(),
                known: self.current_definitions(family)?,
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
        self.record_run(run, &Identity::new("run")?.code, PrintedIn::Journal)
    }

    /// `key` is the code of the block that the run computed, or else another that is its own.
    pub(crate) fn record_run(&self, run: &Run, key: &str, printed_in: PrintedIn) -> Result {
        if let Some(line) = &run.study {
            self.record_study(line)?;
        }
        for input in &run.inputs {
            self.confirm_tidying(input)?;
        }
        let mut record = run.record.clone();
        let printed = Printed {
            output: std::mem::take(&mut record.output),
            error: run.error().map(String::from),
        };
        let has_printed = !printed.output.is_empty() || printed.error.is_some();
        let is_new = self.record(&Event::Run(Box::new(RunEvent {
            key: key.into(),
            name: run.name.clone(),
            status: run.status(),
            result: run.code().map(String::from),
            has_printed,
            run: record,
            error: None,
        })))?;
        if is_new && has_printed && printed_in == PrintedIn::Journal && !is_text_erased(self, run)?
        {
            self.record_printed(key, &printed)?;
        }
        Ok(())
    }

    /// Records the text that has this line, if it was offered and the store lacks it.
    fn record_study(&self, line: &StudyLine) -> Result {
        if let Some(text) = self.author.studies.borrow().get(&line.text)
            && !self.has_row("SELECT 1 FROM studies WHERE digest = ?", [&line.text])?
        {
            self.record(&Event::Study(text.clone()))?;
        }
        Ok(())
    }

    /// Keeps a tidied block dropped although it is about to be named or read, as by an import. Only
    /// a writer that did not know of the tidying overrules it.
    fn confirm_tidying(&self, code: &str) -> Result {
        let sql = "SELECT 1 FROM blocks WHERE code = ? AND dropped AND tidied";
        if self.has_row(sql, [code])? {
            self.record(&Event::Drop {
                block: code.into(),
                timestamp: self.next_timestamp(),
            })?;
        }
        Ok(())
    }
}
