//! The steps of a run that have ended. Quick ones wait for each other, and share one commit.
//!
//! The observer hears that a step has finished only once that is durable. So it may hear that
//! later steps have started before that.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::mem;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use fgdb_store::records::{Block, Member, NATIVE, Outcome, Run, RunRecord, now};
use fgdb_store::{
    Committed, Error, ErrorKind, Product, Result, Stage, Success, UnchangedMembers, Writer,
    commit_failure, commit_skipped, commit_steps, rescue_step,
};

use crate::observer::{Finished, Observer};

/// A step waits for its commit until this long after it started, which bounds what a kill can cost.
const LONGEST_WAIT: Duration = Duration::from_millis(200);
const MOST_REUSED: usize = 50_000;

pub(super) struct Ledger<'a> {
    store: &'a Writer,
    observer: &'a dyn Observer,
    /// How many new blocks may wait.
    most_new: usize,
    /// The result of each step that is committed, by its id.
    committed: BTreeMap<usize, Block>,
    failures: BTreeMap<usize, Error>,
    /// The folder with each failed step's files, by its id.
    kept: BTreeMap<usize, PathBuf>,
    to_repeat: Option<FailedScript>,
    /// Why a commit has failed. No other is tried after that.
    breakage: Option<Error>,
    /// A failure could not be logged, since the disk is full.
    is_out_of_room: bool,
    waiting: Waiting,
    unchanged: UnchangedMembers,
    /// The definitions of the families in which a member was skipped.
    with_skipped: HashSet<i64>,
}

/// How a step has ended.
pub(super) struct EndedStep {
    pub(super) step_id: usize,
    pub(super) start: Instant,
    pub(super) name: String,
    pub(super) record: RunRecord,
    /// Why no earlier result was reused.
    pub(super) reason: Option<String>,
    pub(super) product: Result<Product>,
    /// The output folder of a block that has failed.
    pub(super) unfinished: Option<Stage>,
}

/// The steps that have succeeded, and are not committed yet.
#[derive(Default)]
struct Waiting {
    steps: Vec<Success>,
    /// One for each of `steps`.
    tickets: Vec<Ticket>,
    /// For each step's id, its position in `steps`.
    positions: HashMap<usize, usize>,
    /// For each name, the position in `steps` of the last step that binds it.
    names: HashMap<String, usize>,
    /// The reuse keys of the new blocks, and their number.
    keys: HashSet<String>,
    new_count: usize,
    first_start: Option<Instant>,
}

/// What the report of a step needs, and the store does not.
struct Ticket {
    step_id: usize,
    reason: Option<String>,
}

/// What has come of all the steps, by their ids.
pub(super) struct RunSummary {
    pub(super) results: BTreeMap<usize, Block>,
    pub(super) failures: BTreeMap<usize, Error>,
    /// The folders with the files of failed steps.
    pub(super) kept: BTreeMap<usize, PathBuf>,
    /// The earliest step whose script has failed.
    pub(super) to_repeat: Option<FailedScript>,
}

pub(super) struct FailedScript {
    pub(super) step_id: usize,
    pub(super) run: Run,
}

impl<'a> Ledger<'a> {
    pub(super) fn new(store: &'a Writer, observer: &'a dyn Observer, most_new: usize) -> Self {
        Self {
            store,
            observer,
            most_new,
            committed: BTreeMap::new(),
            failures: BTreeMap::new(),
            kept: BTreeMap::new(),
            to_repeat: None,
            breakage: None,
            is_out_of_room: false,
            waiting: Waiting::default(),
            unchanged: UnchangedMembers::default(),
            with_skipped: HashSet::new(),
        }
    }

    pub(super) fn close(mut self) -> RunSummary {
        self.commit();
        // A later line may have made the same name after all.
        self.kept.retain(|_, folder| folder.exists());
        RunSummary {
            results: self.committed,
            failures: self.failures,
            kept: self.kept,
            to_repeat: self.to_repeat.filter(|_| !self.is_out_of_room),
        }
    }

    /// The result of a step that has succeeded. A block reads it in the store, so one that still
    /// waits is committed first. `None` if that fails.
    pub(super) fn stored_result(&mut self, step_id: usize) -> Option<Block> {
        if let Some(&waiting) = self.waiting.positions.get(&step_id) {
            if let Some(block) = self.waiting.reused(waiting) {
                return Some(block.clone());
            }
            self.commit();
        }
        self.committed.get(&step_id).cloned()
    }

    /// The block that a waiting step has bound a name to, if that block is in the store.
    pub(super) fn reused_as(&self, name: &str) -> Option<&Block> {
        self.waiting.reused(*self.waiting.names.get(name)?)
    }

    /// Whether a new block that waits for its commit has that name or that reuse key.
    pub(super) fn has_uncommitted(&self, name: &str, reuse_key: Option<&str>) -> bool {
        let has_name = self.waiting.names.contains_key(name) && self.reused_as(name).is_none();
        has_name || reuse_key.is_some_and(|key| self.waiting.keys.contains(key))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.waiting.steps.is_empty()
    }

    pub(super) fn is_broken(&self) -> bool {
        self.breakage.is_some()
    }

    /// Whether a new step would have no chance of being recorded.
    pub(super) fn takes_no_more(&self) -> bool {
        self.is_broken() || self.is_out_of_room
    }

    pub(super) fn is_overdue(&self) -> bool {
        let first_start = self.waiting.first_start;
        first_start.is_some_and(|start| start.elapsed() >= LONGEST_WAIT)
    }

    /// Reused steps cost no work, so they alone are never overdue here.
    pub(super) fn commit_overdue_work(&mut self) {
        if self.waiting.new_count > 0 && self.is_overdue() {
            self.commit();
        }
    }

    pub(super) fn enter(&mut self, ended: EndedStep) {
        let ticket = Ticket {
            step_id: ended.step_id,
            reason: ended.reason,
        };
        let product = match ended.product {
            Ok(product) => product,
            Err(error) => {
                let run = failed_run(&ended.name, ended.record, &error);
                return self.fail(ticket, run, error, ended.unfinished);
            }
        };
        let step = Success {
            name: ended.name,
            record: ended.record,
            product,
        };
        if self.is_broken() {
            self.abandon(step);
        } else {
            self.add(ticket, ended.start, step);
        }
    }

    /// Notes the failure of a step that could not even start, and so has nothing to log.
    pub(super) fn refuse(&mut self, step_id: usize, error: Error) {
        self.commit();
        if !self.is_broken() {
            self.failures.insert(step_id, error);
        }
    }

    /// A family must not keep an older member in the place of one that is skipped.
    pub(super) fn skip_member(&mut self, member: &Member) -> Result {
        if self.with_skipped.insert(member.definition) {
            commit_skipped(self.store, member, &self.unchanged)?;
        }
        Ok(())
    }

    /// Commits and reports the steps that wait. If that fails, their results are kept.
    pub(super) fn commit(&mut self) {
        if self.is_empty() {
            return;
        }
        let mut waiting = mem::take(&mut self.waiting);
        let results = match commit_steps(self.store, &mut waiting.steps, &mut self.unchanged) {
            Ok(results) => results,
            Err(error) => return self.rescue(waiting, error),
        };
        for (Committed { run, result }, ticket) in results.into_iter().zip(waiting.tickets) {
            self.committed.insert(ticket.step_id, result);
            self.report(run, ticket, None);
        }
    }

    fn report(&self, run: Run, Ticket { reason, .. }: Ticket, kept: Option<PathBuf>) {
        self.observer.finished(&Finished { run, kept, reason });
    }

    fn add(&mut self, ticket: Ticket, start: Instant, step: Success) {
        let waiting = &mut self.waiting;
        if let Product::New(_) = &step.product {
            waiting.keys.extend(step.record.reuse_key.clone());
            waiting.new_count += 1;
        }
        waiting
            .positions
            .insert(ticket.step_id, waiting.steps.len());
        waiting.names.insert(step.name.clone(), waiting.steps.len());
        waiting.first_start = Some(waiting.first_start.unwrap_or(start).min(start));
        waiting.tickets.push(ticket);
        waiting.steps.push(step);
        if waiting.new_count >= self.most_new || waiting.steps.len() >= MOST_REUSED {
            self.commit();
        }
    }

    fn fail(&mut self, ticket: Ticket, run: Run, mut error: Error, unfinished: Option<Stage>) {
        // This comes first, since the commit of an earlier success would remove the kept files.
        self.commit();
        let has_script_failed = unfinished.is_some()
            && run
                .environment
                .as_ref()
                .is_some_and(|used| used.program != NATIVE);
        if has_script_failed
            && error.kind() != ErrorKind::Cancelled
            && self
                .to_repeat
                .as_ref()
                .is_none_or(|other| ticket.step_id < other.step_id)
        {
            self.to_repeat = Some(FailedScript {
                step_id: ticket.step_id,
                run: run.clone(),
            });
        }
        let kept = unfinished.and_then(|stage| stage.keep_as_failed(&run.name, &run));
        if let Some(folder) = &kept {
            self.kept.insert(ticket.step_id, folder.clone());
        }
        if self.is_broken() {
            return self.warn_of(&run.to_string(), &error);
        }
        // An index that is damaged or locked is left alone.
        if !error.kind().is_of_index()
            && let Err(error) = commit_failure(self.store, &run, &self.unchanged)
        {
            let warning = format!("the failure is not in the log: {error}");
            self.observer.warning(&warning);
            self.is_out_of_room |= self.store.lacks_room_for_a_commit();
        }
        if self.is_out_of_room && kept.is_some() {
            let hint = "the disk is full, so no further step was started; \
                        copy what you need of the kept files, and remove them";
            error = error.with_hint(hint);
        }
        self.failures.insert(ticket.step_id, error);
        self.report(run, ticket, kept);
    }

    /// The first step gets the error, and the results of the others get a warning.
    fn rescue(&mut self, waiting: Waiting, cause: Error) {
        self.breakage = Some(cause.clone());
        let mut steps = waiting.steps.into_iter().zip(waiting.tickets);
        let (first, ticket) = steps.next().expect("some step was waiting");
        let name = first.name.clone();
        let record = first.record.clone();
        let error = rescue_step(self.store, first, cause);
        let run = failed_run(&name, record, &error);
        self.failures.insert(ticket.step_id, error);
        self.report(run, ticket, None);
        for (step, _) in steps {
            self.abandon(step);
        }
    }

    /// Keeps a new result after a commit has failed.
    fn abandon(&self, step: Success) {
        if let (Product::New(_), Some(cause)) = (&step.product, &self.breakage) {
            let line = step.record.line(&step.name);
            self.warn_of(&line, &rescue_step(self.store, step, cause.clone()));
        }
    }

    /// Reports a step that came after the one whose commit has failed.
    fn warn_of(&self, line: &str, error: &Error) {
        self.observer
            .warning(&format!("`{line}` failed too: {error}"));
    }
}

impl Waiting {
    fn reused(&self, position: usize) -> Option<&Block> {
        match &self.steps.get(position)?.product {
            Product::Reused(block) => Some(block),
            Product::New(_) => None,
        }
    }
}

fn failed_run(name: &str, mut record: RunRecord, error: &Error) -> Run {
    record.finished.get_or_insert_with(now);
    let error = error.to_string();
    Run::new(name, record, Outcome::Failed { error })
}
