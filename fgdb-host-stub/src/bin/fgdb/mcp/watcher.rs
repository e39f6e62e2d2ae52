//! The observer of one request: it relays progress, and keeps what the reply needs.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use fgdb_host::{Added, Observer, Run};
use rmcp::model::{ProgressNotificationParam, ProgressToken};
use tokio::sync::mpsc::Sender;

const REPORT_EVERY: Duration = Duration::from_millis(100);
/// A block that reports nothing is still said to be running this often, for clients that time out.
const HEARTBEAT: Duration = Duration::from_secs(1);
const KEPT_RUNS: usize = 200;
const KEPT_NOTES: usize = 5;

pub(super) struct Report {
    progress: f64,
    message: String,
}

impl Report {
    pub(super) fn for_token(self, token: ProgressToken) -> ProgressNotificationParam {
        ProgressNotificationParam::new(token, self.progress).with_message(self.message)
    }
}

pub(super) struct Watcher {
    reports: Sender<Report>,
    is_cancelled: Box<dyn Fn() -> bool>,
    step: RefCell<String>,
    start: Instant,
    reported: Cell<Instant>,
    /// The latest runs, and how many there were in all.
    pub(super) runs: RefCell<(Vec<Run>, usize)>,
    pub(super) notes: RefCell<Vec<String>>,
}

impl Watcher {
    pub(super) fn new(reports: Sender<Report>, is_cancelled: Box<dyn Fn() -> bool>) -> Self {
        let start = Instant::now();
        let (step, runs, notes) = Default::default();
        Self {
            reports,
            is_cancelled,
            step,
            start,
            reported: start.into(),
            runs,
            notes,
        }
    }

    /// The protocol's number must only grow, across steps and their phases, so it is the seconds so far.
    fn report(&self, every: Duration, detail: &str) {
        if self.reported.get().elapsed() >= every {
            self.reported.set(Instant::now());
            let message = format!("{:.200}{detail}", self.step.borrow());
            let _ = self.reports.try_send(Report {
                progress: self.start.elapsed().as_secs_f64(),
                message,
            });
        }
    }
}

impl Observer for Watcher {
    fn registered(&self, added: &Added) {
        self.warning(&format!("registered the built-in function {}", added.block));
    }

    fn started(&self, notation: &str) {
        self.step.replace(notation.into());
        self.report(REPORT_EVERY, "");
    }

    fn progress(&self, done: u64, total: u64) {
        self.report(
            REPORT_EVERY,
            &format!(": {:.0}%", 100.0 * done as f64 / total.max(1) as f64),
        );
    }

    fn warning(&self, message: &str) {
        let mut notes = self.notes.borrow_mut();
        if notes.len() < KEPT_NOTES {
            notes.push(format!("{message:.300}"));
        }
    }

    fn finished(&self, run: &Run) {
        let (runs, count) = &mut *self.runs.borrow_mut();
        if runs.len() == KEPT_RUNS {
            runs.remove(0);
        }
        runs.push(run.clone());
        *count += 1;
    }

    fn cancelled(&self) -> bool {
        self.report(HEARTBEAT, "");
        (self.is_cancelled)()
    }
}
