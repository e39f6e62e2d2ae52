//! The middle part of a step. It needs no index, so any thread can execute it.

use std::path::Path;
use std::time::{Duration, Instant};

use crate::blocks::call::Call;
use crate::blocks::function::Function;
use crate::model::block::Category;
use crate::model::error::Result;
use crate::model::observer::Observer;
use crate::model::run::{Params, now};
use crate::store::sealed::Sealed;
use crate::store::stage::Stage;
use crate::worker::supervise::Supervisor;
use crate::worker::transcript::Transcript;

pub(super) struct Task<'a> {
    /// The store's folder.
    pub(super) root: &'a Path,
    /// The name of the result.
    pub(super) name: String,
    pub(super) function: &'a Function,
    /// The codes of the inputs.
    pub(super) inputs: Vec<String>,
    pub(super) params: Params,
}

pub(super) struct Executed {
    pub(super) result: Result<Sealed>,
    /// The end of what the block printed.
    pub(super) printed: String,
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
        let mut transcript = Transcript::default();
        let result = self.make_block(supervisor, &mut transcript);
        Executed {
            result,
            printed: transcript.text(),
            finished: now(),
        }
    }

    fn make_block(&self, supervisor: Supervisor, transcript: &mut Transcript) -> Result<Sealed> {
        let stage = Stage::new(self.root, &self.name)?;
        stage.write_system_file(&self.name, Category::Data)?;
        let call = Call {
            root: self.root,
            function: self.function,
            inputs: &self.inputs,
            params: &self.params,
            output: &stage.folder,
        };
        call.make(supervisor, transcript)?;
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
