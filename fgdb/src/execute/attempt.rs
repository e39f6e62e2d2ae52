//! The parts of a step that need the index: before its task is executed, and after.

use std::time::Instant;

use fgdb_block::host::SEED;
use fgdb_loader::DrawnSeeds;
use fgdb_store::records::{Block, Category, RunRecord, StudyLine, now};
use fgdb_store::{
    Auditor, Claims, DescriptionBasis, ErrorKind, Product, Result, Success, Writer, rescue_step,
};

use crate::blocks::call::epoch_of;
use crate::config::RunOptions;
use crate::execute::ledger::EndedStep;
use crate::execute::reuse;
use crate::execute::reuse::{Candidate, Decision, Finder, ReadyStep};
use crate::execute::task::{Executed, SlowToCancel, Task};
use crate::observer::Observer;
use crate::plan::Step;
use crate::script::python::preload::ForkServers;
use crate::serve::native::from_loader;
use crate::worker::protocol::Threads;

/// A step that has started.
pub(super) struct Attempt<'a> {
    pub(super) step: Step<'a>,
    inputs: Vec<Block>,
    started: jiff::Timestamp,
    pub(super) start: Instant,
    pub(super) record: RunRecord,
    /// Why no earlier result is reused, once that was looked for.
    reason: Option<String>,
}

impl<'a> Attempt<'a> {
    pub(super) fn new(
        step: Step<'a>,
        inputs: Vec<Block>,
        options: &RunOptions,
        study: Option<&str>,
        drawn: &mut DrawnSeeds,
    ) -> Result<Self> {
        let function = step.function;
        let mut params = step.params.clone();
        if step.line.draws_seed
            && let Some(seeds) = function.seeds()
        {
            params.insert(SEED.into(), drawn.draw(&seeds).map_err(from_loader)?);
        }
        let ready = ReadyStep {
            step: &step,
            inputs: &inputs,
        };
        let reuse_key = reuse::key(ready, &params);
        let started = jiff::Timestamp::now();
        let record = RunRecord {
            function: function.block.name.clone(),
            function_code: Some(function.block.code.clone()),
            function_version: function.version(),
            inputs: inputs.iter().map(|input| input.code.clone()).collect(),
            input_names: step.input_names.clone(),
            params: Some(params),
            reuse_key: Some(reuse_key),
            started: Some(format!("{started:.3}")),
            note: options.note.clone(),
            comment: step.line.operation.comment.clone(),
            study: study.map(|text| StudyLine {
                text: text.into(),
                line: step.line.operation.line,
            }),
            member: step.member.clone(),
            gathered: step.gathered.clone(),
            ..RunRecord::default()
        };
        Ok(Self {
            step,
            inputs,
            started,
            start: Instant::now(),
            record,
            reason: None,
        })
    }

    /// Looks for a result to reuse. `bound` is the block that an uncommitted step has bound its name
    /// to, if one has.
    pub(super) fn reuse(
        &mut self,
        finder: &mut Finder,
        bound: Option<&Block>,
    ) -> Result<Option<Product>> {
        let current = match bound {
            Some(block) => Some(block.clone()),
            None => finder.store.by_name(Category::Data, &self.step.name)?,
        };
        let ready = ReadyStep {
            step: &self.step,
            inputs: &self.inputs,
        };
        match finder.decide(ready, current)? {
            Decision::Reuse(Candidate { block, run }) => {
                self.record.environment = run.record.environment;
                self.record.modules = run.record.modules;
                self.record.finished = Some(now());
                Ok(Some(Product::Reused(Box::new(block))))
            }
            Decision::Run { reason } => {
                self.reason = Some(reason);
                Ok(None)
            }
        }
    }

    /// Checks all that the step reads, and makes its task.
    pub(super) fn task(
        &self,
        store: &'a Writer,
        finder: &Finder<'a>,
        servers: &'a ForkServers,
        threads: Threads,
        claims: &mut Claims,
    ) -> Result<Task<'a>> {
        let blocks = Vec::from_iter(self.blocks_read());
        claims.prepare(store, &blocks, &finder.supervisor.observer)?;
        Ok(Task {
            root: &store.root,
            function: self.step.function,
            name: self.step.name.clone(),
            record: self.record.clone(),
            description_basis: DescriptionBasis::read(store)?,
            epoch: epoch_of(self.started),
            threads,
            environments: finder.environments,
            servers,
        })
    }

    /// Checks that the step has left all that it read as it was.
    pub(super) fn accept(
        mut self,
        executed: Executed,
        store: &Writer,
        observer: &dyn Observer,
    ) -> EndedStep {
        self.record = executed.record;
        // Damage is the graver news, so it is looked for even after a failure.
        let slow_to_cancel = SlowToCancel::new(observer);
        let auditor = Auditor::new(store, &slow_to_cancel);
        let checked = self
            .blocks_read()
            .try_for_each(|block| auditor.require_still_intact(block));
        let new = |sealed| Product::New(Box::new(sealed));
        let product = match (executed.result, checked) {
            (Ok(sealed), Ok(())) => Ok(new(sealed)),
            // Nothing is known against the result, so it keeps its history.
            (Ok(sealed), Err(error))
                if error.kind().is_of_index() || error.kind() == ErrorKind::Cancelled =>
            {
                let step = Success {
                    name: self.step.name.clone(),
                    record: self.record.clone(),
                    product: new(sealed),
                };
                Err(rescue_step(store, step, error))
            }
            (Ok(sealed), Err(damage)) => Err(sealed.keep(damage)),
            (Err(error), Ok(())) => Err(error),
            (Err(error), Err(damage)) => Err(damage.and(error)),
        };
        EndedStep {
            unfinished: executed.unfinished,
            ..self.end(product)
        }
    }

    pub(super) fn end(self, product: Result<Product>) -> EndedStep {
        EndedStep {
            step_id: self.step.id,
            start: self.start,
            name: self.step.name,
            record: self.record,
            reason: self.reason,
            product,
            unfinished: None,
        }
    }

    fn blocks_read(&self) -> impl Iterator<Item = &Block> {
        self.inputs.iter().chain([&self.step.function.block])
    }
}
