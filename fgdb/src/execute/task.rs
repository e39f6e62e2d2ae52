//! The middle part of a step. It needs no index, so any thread can execute it.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use fgdb_store::places::project_folder;
use fgdb_store::records::{RunRecord, now};
use fgdb_store::{DescriptionBasis, Result, Sealed, Stage, StoreObserver};

use crate::blocks::call::{Call, Traces};
use crate::blocks::function::Function;
use crate::blocks::names::{InputNames, first_misnamed, names_in_line};
use crate::observer::Observer;
use crate::script::environments::Environments;
use crate::script::python::preload::ForkServers;
use crate::worker::protocol::{OwnModule, Threads};
use crate::worker::supervise::Supervisor;

/// If the host is killed while it hashes the output of a quicker step, that output is kept only as
/// a failed step's is.
const WORTH_KEEPING: Duration = Duration::from_secs(1);

pub(super) struct Task<'a> {
    /// The store's folder.
    pub(super) root: &'a Path,
    pub(super) function: &'a Function,
    /// The name of its result.
    pub(super) name: String,
    pub(super) record: RunRecord,
    pub(super) epoch: String,
    pub(super) threads: Threads,
    pub(super) description_basis: DescriptionBasis,
    pub(super) environments: &'a Environments,
    pub(super) servers: &'a ForkServers,
}

pub(super) struct Executed {
    pub(super) result: Result<Sealed>,
    /// The output folder, if the block failed.
    pub(super) unfinished: Option<Stage>,
    pub(super) record: RunRecord,
    /// The names of what has joined its result from its current folder.
    pub(super) joined: Vec<String>,
    /// The user's own modules that it has imported.
    pub(super) modules: BTreeMap<String, OwnModule>,
}

impl Task<'_> {
    pub(super) fn execute(mut self, supervisor: Supervisor) -> Executed {
        let mut traces = Traces::default();
        let mut ended = self.call(&InputNames::new(), supervisor, &mut traces);
        let read = traces
            .transcript
            .usage
            .as_ref()
            .map(|usage| &usage.environment.input_names);
        let in_line = || names_in_line(&self.record.input_names, &self.record.inputs);
        // Few steps read a name, so only one that has read an old name gets copies of its inputs.
        if read.is_some_and(|read| !read.is_empty() && first_misnamed(read, &in_line()).is_some()) {
            drop(ended);
            traces = Traces::default();
            ended = self.call(&in_line(), supervisor, &mut traces);
        }
        let (called, unfinished) = match ended {
            Ok((stage, Ok(()))) => (Ok(stage), None),
            Ok((stage, Err(error))) => (Err(error), Some(stage)),
            Err(error) => (Err(error), None),
        };
        self.record.output = traces.transcript.text();
        let mut modules = BTreeMap::new();
        if let Some(mut usage) = traces.transcript.usage {
            usage.environment.place_in(project_folder(self.root));
            self.record.environment = Some(Box::new(usage.environment));
            modules = usage.modules;
        }
        self.record.machine = traces.transcript.machine;
        self.record.finished = Some(now());
        let observer = SlowToCancel::new(supervisor.observer);
        Executed {
            result: called.and_then(|stage| {
                Sealed::of_step(
                    stage,
                    &self.name,
                    &self.record,
                    self.description_basis,
                    &observer,
                )
            }),
            unfinished,
            record: self.record,
            joined: traces.joined,
            modules,
        }
    }

    /// Returns a new stage, and how the block has ended in it.
    fn call(
        &self,
        names: &InputNames,
        supervisor: Supervisor,
        traces: &mut Traces,
    ) -> Result<(Stage, Result)> {
        let stage = Stage::for_step(self.root, &self.name, &self.record)?;
        let ended = self.call_in(&stage, names, supervisor, traces);
        Ok((stage, ended))
    }

    fn call_in(
        &self,
        stage: &Stage,
        names: &InputNames,
        supervisor: Supervisor,
        traces: &mut Traces,
    ) -> Result {
        let start = Instant::now();
        let call = Call {
            root: self.root,
            program: &self.function.program,
            function: &self.function.block.code,
            inputs: &self.record.inputs,
            names,
            name: &self.name,
            gathered: &self.record.gathered,
            params: self
                .record
                .params
                .as_ref()
                .expect("only an imported run has none"),
            output: &stage.folder,
            recorded: None,
            environments: self.environments,
            servers: Some(self.servers),
            epoch: Some(&self.epoch),
            modules: &self.function.modules,
            threads: self.threads.clone(),
        };
        let ended = call.make(supervisor, traces);
        stage.require_undisturbed()?;
        ended?;
        if start.elapsed() >= WORTH_KEEPING {
            stage.mark_as_finished();
        }
        Ok(())
    }
}

/// Lets a finished step be stored in spite of a cancellation, if that is quick.
pub(super) struct SlowToCancel<'a> {
    observer: &'a dyn Observer,
    start: Instant,
}

impl<'a> SlowToCancel<'a> {
    pub(super) fn new(observer: &'a dyn Observer) -> Self {
        let start = Instant::now();
        Self { observer, start }
    }
}

impl StoreObserver for SlowToCancel<'_> {
    fn progress(&self, done: u64, total: u64) {
        self.observer.progress(done, total);
    }

    fn warning(&self, message: &str) {
        self.observer.warning(message);
    }

    fn cancelled(&self) -> bool {
        self.observer.cancelled() && self.start.elapsed() > Duration::from_secs(1)
    }
}
