//! The middle part of a step. It needs no index, so any thread can execute it.

use std::path::Path;
use std::time::{Duration, Instant};

use crate::blocks::call::{Call, Traces};
use crate::blocks::environment::Environments;
use crate::blocks::function::Function;
use crate::model::block::Category;
use crate::model::environment::Environment;
use crate::model::error::Result;
use crate::model::observer::Observer;
use crate::model::run::{Params, now};
use crate::store::sealed::Sealed;
use crate::store::stage::Stage;
use crate::worker::supervise::Supervisor;

pub(super) struct Task<'a> {
    /// The store's folder.
    pub(super) root: &'a Path,
    /// The name of the result.
    pub(super) name: String,
    pub(super) function: &'a Function,
    /// The codes of the inputs.
    pub(super) inputs: Vec<String>,
    pub(super) params: Params,
    pub(super) epoch: String,
    pub(super) environments: &'a Environments<'a>,
}

pub(super) struct Executed {
    pub(super) result: Result<Sealed>,
    /// The end of what the block printed.
    pub(super) printed: String,
    pub(super) environment: Option<Environment>,
    pub(super) finished: String,
}

// The build fails if a task comes to hold something that ties it to its thread.
const _: () = {
    const fn can_change_thread<T: Send>() {}
    can_change_thread::<Task>();
    can_change_thread::<Executed>();
};

impl Task<'_> {
    pub(super) fn execute(self, supervisor: Supervisor) -> Executed {
        let mut traces = Traces::default();
        let result = self.make_block(supervisor, &mut traces);
        Executed {
            result,
            printed: traces.transcript.text(),
            environment: traces.environment,
            finished: now(),
        }
    }

    fn make_block(&self, supervisor: Supervisor, traces: &mut Traces) -> Result<Sealed> {
        let stage = Stage::new(self.root, &self.name)?;
        stage.write_system_file(&self.name, Category::Data)?;
        let call = Call {
            root: self.root,
            program: &self.function.program,
            function: &self.function.block.code,
            inputs: &self.inputs,
            params: &self.params,
            output: &stage.folder,
            environments: self.environments,
            epoch: Some(&self.epoch),
        };
        call.make(supervisor, traces)?;
        stage.seal_result(&self.name, &SlowToCancel::new(supervisor.observer))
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

impl Observer for SlowToCancel<'_> {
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
