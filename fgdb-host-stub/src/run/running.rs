//! A task on a thread of its own.
//!
//! The caller's thread may commit other results meanwhile, or stall in its observer. Neither holds
//! up the block or its time limit.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::Scope;
use std::time::Duration;

use crate::model::observer::Observer;
use crate::run::task::{Executed, Task};
use crate::worker::supervise::Supervisor;

/// How long the caller waits for an event.
const TICK: Duration = Duration::from_millis(20);

/// Dropping it cancels the task.
pub(super) struct Running {
    events: Receiver<Event>,
    is_cancelled: Arc<AtomicBool>,
}

pub(super) enum Event {
    Progress {
        done: u64,
        total: u64,
    },
    Output(Vec<u8>),
    Warning(String),
    /// Nothing has happened for a moment.
    Silence,
    Ended(Box<Executed>),
}

/// The task's observer. Its queue needs no bound, since a block is heard only up to 4 MiB.
struct Relay {
    events: Sender<Event>,
    is_cancelled: Arc<AtomicBool>,
}

impl Running {
    pub(super) fn start<'s>(
        scope: &'s Scope<'s, '_>,
        task: Task<'s>,
        supervisor: Supervisor<'s>,
    ) -> Self {
        let (sender, events) = mpsc::channel();
        let is_cancelled = Arc::default();
        let relay = Relay {
            events: sender,
            is_cancelled: Arc::clone(&is_cancelled),
        };
        let Supervisor {
            config, timeout, ..
        } = supervisor;
        scope.spawn(move || {
            let observer = &relay;
            let executed = task.execute(Supervisor {
                config,
                observer,
                timeout,
            });
            relay.send(Event::Ended(Box::new(executed)));
        });
        Self {
            events,
            is_cancelled,
        }
    }

    pub(super) fn next_event(&self) -> Event {
        match self.events.recv_timeout(TICK) {
            Ok(event) => event,
            Err(RecvTimeoutError::Timeout) => Event::Silence,
            Err(RecvTimeoutError::Disconnected) => panic!("the thread of a step has panicked"),
        }
    }

    pub(super) fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.cancel();
    }
}

impl Relay {
    fn send(&self, event: Event) {
        // The caller stops listening only if it panics.
        let _ = self.events.send(event);
    }
}

impl Observer for Relay {
    fn progress(&self, done: u64, total: u64) {
        self.send(Event::Progress { done, total });
    }

    fn output(&self, bytes: &[u8]) {
        self.send(Event::Output(bytes.into()));
    }

    fn warning(&self, message: &str) {
        self.send(Event::Warning(message.into()));
    }

    fn cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }
}
