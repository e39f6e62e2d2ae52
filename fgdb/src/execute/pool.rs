//! The steps under way, each on a thread of its own.
//!
//! The caller's thread may commit other results meanwhile, or stall in its observer. Neither holds
//! up a block or its time limit.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, Scope};
use std::time::Duration;

use crate::execute::file_budget::FileBudget;
use crate::observer::Observer;
use crate::worker::supervise::Supervisor;

/// How long the caller waits for an event.
const TICK: Duration = Duration::from_millis(20);

/// `T` is what a step gives. Dropping the pool cancels its steps.
pub(crate) struct Pool<'s, 'e, T> {
    scope: &'s Scope<'s, 'e>,
    supervisor: Supervisor<'s>,
    jobs: usize,
    /// The ids of the steps under way.
    running: BTreeSet<usize>,
    sender: Sender<Message<T>>,
    /// This queue needs no bound, since a block is heard only up to 4 MiB.
    messages: Receiver<Message<T>>,
    /// The one that ended the last wait.
    received: Option<Message<T>>,
    is_cancelled: Arc<AtomicBool>,
}

pub(crate) enum PoolEvent<T> {
    Progress { done: u64, total: u64 },
    Said(StepMessage),
    Ended { step_id: usize, result: T },
}

pub(crate) enum StepMessage {
    Output(Vec<u8>),
    WholeOutput { name: String, bytes: Vec<u8> },
    Warning(String),
}

/// A thread that panics sends its panic.
type Message<T> = thread::Result<PoolEvent<T>>;

/// A step's observer.
struct StepObserver<T> {
    sender: Sender<Message<T>>,
    is_cancelled: Arc<AtomicBool>,
    /// Where steps run side by side, the output waits here until the step ends.
    kept: Option<HeldOutput>,
}

struct HeldOutput {
    name: String,
    bytes: RefCell<Vec<u8>>,
}

impl<'s, 'e, T: Send + 's> Pool<'s, 'e, T> {
    pub(crate) fn new(
        scope: &'s Scope<'s, 'e>,
        supervisor: Supervisor<'s>,
        budget: FileBudget,
    ) -> Self {
        let (sender, messages) = mpsc::channel();
        Self {
            scope,
            supervisor,
            jobs: budget.jobs,
            running: BTreeSet::new(),
            sender,
            messages,
            received: None,
            is_cancelled: Arc::default(),
        }
    }

    pub(crate) fn running(&self) -> usize {
        self.running.len()
    }

    pub(crate) fn running_ids(&self) -> impl Iterator<Item = usize> {
        self.running.iter().copied()
    }

    pub(crate) fn has_room(&self) -> bool {
        self.running.len() < self.jobs
    }

    pub(crate) fn start(
        &mut self,
        step_id: usize,
        name: &str,
        work: impl FnOnce(Supervisor) -> T + Send + 's,
    ) {
        let relay = StepObserver {
            sender: self.sender.clone(),
            is_cancelled: Arc::clone(&self.is_cancelled),
            kept: (self.jobs > 1).then(|| HeldOutput {
                name: name.into(),
                bytes: RefCell::default(),
            }),
        };
        let Supervisor {
            config,
            timeout,
            launcher,
            ..
        } = self.supervisor;
        self.running.insert(step_id);
        self.scope.spawn(move || {
            let supervisor = Supervisor {
                config,
                observer: &relay,
                timeout,
                launcher,
            };
            let result = panic::catch_unwind(AssertUnwindSafe(|| work(supervisor)));
            relay.end(result.map(|result| PoolEvent::Ended { step_id, result }));
        });
    }

    /// The next event, if one is there already.
    pub(crate) fn poll(&mut self) -> Option<PoolEvent<T>> {
        let message = self
            .received
            .take()
            .or_else(|| self.messages.try_recv().ok())?;
        let event = message.unwrap_or_else(|cause| panic::resume_unwind(cause));
        if let PoolEvent::Ended { step_id, .. } = &event {
            self.running.remove(step_id);
        }
        Some(event)
    }

    /// Waits a moment at most, until `poll` has an event.
    pub(crate) fn wait(&mut self) {
        if self.received.is_none() {
            self.received = self.messages.recv_timeout(TICK).ok();
        }
    }
}

impl<T> Pool<'_, '_, T> {
    pub(crate) fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }
}

impl<T> Drop for Pool<'_, '_, T> {
    fn drop(&mut self) {
        self.cancel();
    }
}

impl StepMessage {
    pub(crate) fn tell(self, observer: &dyn Observer) {
        match self {
            Self::Output(bytes) => observer.output(&bytes),
            Self::WholeOutput { name, bytes } => observer.step_output(&name, &bytes),
            Self::Warning(message) => observer.warning(&message),
        }
    }
}

impl<T> StepObserver<T> {
    fn send(&self, message: Message<T>) {
        // The caller stops listening only if it gives up.
        let _ = self.sender.send(message);
    }

    fn say(&self, message: StepMessage) {
        self.send(Ok(PoolEvent::Said(message)));
    }

    fn end(mut self, last: Message<T>) {
        if let Some(HeldOutput { name, bytes }) = self.kept.take()
            && !bytes.borrow().is_empty()
        {
            let bytes = bytes.into_inner();
            self.say(StepMessage::WholeOutput { name, bytes });
        }
        self.send(last);
    }
}

impl<T> Observer for StepObserver<T> {
    fn progress(&self, done: u64, total: u64) {
        if self.kept.is_none() {
            self.send(Ok(PoolEvent::Progress { done, total }));
        }
    }

    fn output(&self, bytes: &[u8]) {
        match &self.kept {
            Some(kept) => kept.bytes.borrow_mut().extend(bytes),
            None => self.say(StepMessage::Output(bytes.into())),
        }
    }

    fn warning(&self, message: &str) {
        self.say(StepMessage::Warning(match &self.kept {
            Some(kept) => format!("in `{}`: {message}", kept.name),
            None => message.into(),
        }));
    }

    fn cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }
}
