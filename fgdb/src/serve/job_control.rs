//! How a worker's job ends: by itself, or because it is stopped. Either way the host gets one
//! answer.

use std::fs::File;
use std::sync::{Condvar, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use fgdb_store::{Error, Result};

use crate::platform;
use crate::worker::clock::{Clock, TICK};
use crate::worker::protocol::{Answer, Job, Reply};

pub(super) struct JobControl {
    replies: File,
    /// How long the block gets to tidy up.
    grace: Duration,
    /// A script is stopped as by Ctrl-C. A native block asks whether it is cancelled.
    is_script: bool,
    is_launched: bool,
    state: Mutex<JobState>,
    answered: Condvar,
}

enum JobState {
    Working,
    /// Whatever the block returns now, its work may be incomplete.
    Stopping(Error),
    Answered,
}

impl JobControl {
    pub(super) fn new(job: &Job, replies: File, is_launched: bool) -> Self {
        let is_script = job.is_script();
        if is_script {
            platform::survive_interrupts();
        }
        Self {
            replies,
            grace: job.grace(),
            is_script,
            is_launched,
            state: Mutex::new(JobState::Working),
            answered: Condvar::new(),
        }
    }

    pub(super) fn send(&self, reply: &Reply) {
        reply.send(&self.replies);
    }

    pub(super) fn is_stopping(&self) -> bool {
        matches!(*self.state(), JobState::Stopping(_))
    }

    pub(super) fn answer(&self, result: Result<Answer>) {
        let mut state = self.state();
        match &*state {
            JobState::Working => self.send(&Reply::Finished(result)),
            JobState::Stopping(reason) => self.send(&Reply::Finished(Err(reason.clone()))),
            JobState::Answered => {}
        }
        *state = JobState::Answered;
        self.answered.notify_all();
    }

    /// Interrupts the block, and ends it after its grace. A job that has finished is not changed.
    pub(super) fn stop(&self, reason: Error) {
        let mut state = self.state();
        if !matches!(*state, JobState::Working) {
            return;
        }
        *state = JobState::Stopping(reason.clone());
        if self.is_script {
            platform::interrupt_own_tree();
        }
        let is_unanswered = |state: &mut JobState| !matches!(state, JobState::Answered);
        drop(
            self.answered
                .wait_timeout_while(state, self.grace, is_unanswered),
        );
        self.answer(Err(reason));
        self.leave()
    }

    /// Ends this process and all that it started.
    pub(super) fn leave(&self) -> ! {
        // A launcher such as Slurm reports any other end as a failure.
        if self.is_launched {
            platform::exit_without_children()
        }
        platform::kill_own_tree()
    }

    pub(super) fn stop_at(&self, limit: Duration) {
        let mut clock = Clock::new(limit);
        loop {
            thread::sleep(TICK);
            if platform::waits_for_host(&self.replies) {
                clock.skip();
            } else if let Err(error) = clock.count() {
                return self.stop(error);
            }
        }
    }

    fn state(&self) -> MutexGuard<'_, JobState> {
        self.state.lock().expect("no holder panics")
    }
}
