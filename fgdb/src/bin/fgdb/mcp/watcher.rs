//! The observer of one request: it relays progress, and keeps what the reply needs.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

use fgdb_host::{Added, Finished, Observer};
use rmcp::model::{ProgressNotificationParam, ProgressToken};
use tokio::sync::mpsc::Sender;

const REPORT_EVERY: Duration = Duration::from_millis(100);
/// For clients that time out, a block that reports nothing is said to be running this often.
const HEARTBEAT: Duration = Duration::from_secs(1);
/// No reply has room for more.
const KEPT_RUNS: usize = 20;
const KEPT_NOTES: usize = 5;

pub(super) struct ProgressReport {
    progress: f64,
    message: String,
}

impl ProgressReport {
    pub(super) fn for_token(self, token: ProgressToken) -> ProgressNotificationParam {
        ProgressNotificationParam::new(token, self.progress).with_message(self.message)
    }
}

#[derive(Default)]
pub(super) struct Runs {
    /// Up to `KEPT_RUNS`, oldest first.
    pub(super) latest: VecDeque<Finished>,
    pub(super) total: usize,
}

pub(super) struct Watcher {
    reports: Sender<ProgressReport>,
    is_cancelled: Box<dyn Fn() -> bool>,
    /// The notation of the step under way.
    step: RefCell<String>,
    start: Instant,
    last_report: Cell<Instant>,
    runs: RefCell<Runs>,
    notes: RefCell<Vec<String>>,
}

impl Watcher {
    pub(super) fn new(
        reports: Sender<ProgressReport>,
        is_cancelled: Box<dyn Fn() -> bool>,
    ) -> Self {
        let start = Instant::now();
        Self {
            reports,
            is_cancelled,
            step: RefCell::default(),
            start,
            last_report: Cell::new(start),
            runs: RefCell::default(),
            notes: RefCell::default(),
        }
    }

    pub(super) fn take_runs(&self) -> Runs {
        self.runs.take()
    }

    pub(super) fn take_notes(&self) -> Vec<String> {
        self.notes.take()
    }

    /// Sends a report, unless the last was sent less than `pause` ago.
    fn report(&self, pause: Duration, detail: &str) {
        if self.last_report.get().elapsed() < pause {
            return;
        }
        self.last_report.set(Instant::now());
        let report = ProgressReport {
            // The protocol's number must only grow, across steps too, so it is the seconds so far.
            progress: self.start.elapsed().as_secs_f64(),
            message: format!("{:.200}{detail}", self.step.borrow()),
        };
        // A client that reads slowly just misses some.
        let _ = self.reports.try_send(report);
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
        let percent = 100.0 * done as f64 / total.max(1) as f64;
        self.report(REPORT_EVERY, &format!(": {percent:.0}%"));
    }

    fn warning(&self, message: &str) {
        let mut notes = self.notes.borrow_mut();
        if notes.len() < KEPT_NOTES {
            notes.push(format!("{message:.300}"));
        }
    }

    fn finished(&self, step: &Finished) {
        let mut runs = self.runs.borrow_mut();
        if runs.latest.len() == KEPT_RUNS {
            runs.latest.pop_front();
        }
        runs.latest.push_back(step.clone());
        runs.total += 1;
    }

    fn cancelled(&self) -> bool {
        self.report(HEARTBEAT, "");
        (self.is_cancelled)()
    }
}
