//! The steps of a run that have ended. Quick ones wait for each other, and share one commit.
//!
//! The observer hears that a step has finished only once that is durable. So it may hear that
//! later steps have started before that.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::mem;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::model::block::Block;
use crate::model::error::{Error, Result};
use crate::model::observer::Observer;
use crate::model::run::{Run, Status, now};
use crate::store::Store;
use crate::store::stage::Stage;
use crate::store::write::{Product, Success};

/// A step waits for its commit until this long after it started, which bounds what a kill can cost.
const LONGEST_WAIT: Duration = Duration::from_millis(200);
const MOST_REUSED: usize = 50_000;

pub(super) struct Ledger<'a> {
    store: &'a Store,
    observer: &'a dyn Observer,
    /// How many new blocks may wait.
    most_new: usize,
    /// The result of each step that is committed, by its place.
    committed: BTreeMap<usize, Block>,
    failures: BTreeMap<usize, Error>,
    /// The folder with each failed step's files, by its place.
    kept: BTreeMap<usize, PathBuf>,
    /// Why a commit has failed. No other is tried after that.
    breakage: Option<Error>,
    /// A failure could not be logged, since the disk is full.
    is_out_of_room: bool,
    waiting: Waiting,
}

/// How a step has ended.
pub(super) struct Entry {
    pub(super) place: usize,
    pub(super) start: Instant,
    pub(super) run: Run,
    pub(super) product: Result<Product>,
    /// The output folder of a block that has failed.
    pub(super) unfinished: Option<Stage>,
}

/// The steps that have succeeded, and are not committed yet.
#[derive(Default)]
struct Waiting {
    steps: Vec<Success>,
    /// The place in the plan of each of them.
    plan_places: Vec<usize>,
    /// For each step's place in the plan, that in `steps`.
    places: HashMap<usize, usize>,
    /// For each name, the place in `steps` of the last that binds it.
    names: HashMap<String, usize>,
    /// The reuse keys of the new blocks, and their number.
    keys: HashSet<String>,
    new_count: usize,
    first_start: Option<Instant>,
}

/// What has come of all the steps, by their places.
pub(super) struct Balance {
    pub(super) results: BTreeMap<usize, Block>,
    pub(super) failures: BTreeMap<usize, Error>,
    /// The folders with the files of failed steps.
    pub(super) kept: BTreeMap<usize, PathBuf>,
}

impl<'a> Ledger<'a> {
    pub(super) fn new(store: &'a Store, observer: &'a dyn Observer, most_new: usize) -> Self {
        Self {
            store,
            observer,
            most_new,
            committed: BTreeMap::new(),
            failures: BTreeMap::new(),
            kept: BTreeMap::new(),
            breakage: None,
            is_out_of_room: false,
            waiting: Waiting::default(),
        }
    }

    pub(super) fn close(mut self) -> Balance {
        self.commit();
        // A later line may have made the same name after all.
        self.kept.retain(|_, folder| folder.exists());
        Balance {
            results: self.committed,
            failures: self.failures,
            kept: self.kept,
        }
    }

    /// The result of a step that has succeeded. A block reads it in the store, so one that still
    /// waits is committed first. `None` if that fails.
    pub(super) fn stored_result(&mut self, place: usize) -> Option<Block> {
        if let Some(&waiting) = self.waiting.places.get(&place) {
            if let Some(block) = self.waiting.reused(waiting) {
                return Some(block.clone());
            }
            self.commit();
        }
        self.committed.get(&place).cloned()
    }

    /// The block that a waiting step has bound a name to, if that block is in the store.
    pub(super) fn reused_as(&self, name: &str) -> Option<&Block> {
        self.waiting.reused(*self.waiting.names.get(name)?)
    }

    /// Whether a new block that the index lacks so far has that name or that reuse key.
    pub(super) fn hides(&self, name: &str, reuse_key: &str) -> bool {
        let has_name = self.waiting.names.contains_key(name) && self.reused_as(name).is_none();
        has_name || self.waiting.keys.contains(reuse_key)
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

    pub(super) fn enter(&mut self, entry: Entry) {
        let Entry {
            place,
            start,
            run,
            product,
            unfinished,
        } = entry;
        match product {
            Ok(result) if self.is_broken() => self.abandon(&run, result),
            Ok(result) => self.add(place, start, Success { run, result }),
            Err(error) => self.fail(place, run, error, unfinished),
        }
    }

    /// For a step that could not even start, and so has nothing to log.
    pub(super) fn refuse(&mut self, place: usize, error: Error) {
        self.commit();
        if !self.is_broken() {
            self.failures.insert(place, error);
        }
    }

    /// Commits and reports the steps that wait. If that fails, their results are kept.
    pub(super) fn commit(&mut self) {
        if self.is_empty() {
            return;
        }
        let mut waiting = mem::take(&mut self.waiting);
        let results = match self.store.commit_steps(&mut waiting.steps) {
            Ok(results) => results,
            Err(error) => return self.rescue(waiting, error),
        };
        let steps = waiting.steps.into_iter().zip(waiting.plan_places);
        for ((Success { mut run, .. }, place), block) in steps.zip(results) {
            run.set_result(&block);
            self.committed.insert(place, block);
            self.observer.finished(&run);
        }
    }

    fn add(&mut self, place: usize, start: Instant, step: Success) {
        let waiting = &mut self.waiting;
        if let Product::New { reuse_key, .. } = &step.result {
            waiting.keys.insert(reuse_key.clone());
            waiting.new_count += 1;
        }
        waiting.places.insert(place, waiting.steps.len());
        waiting
            .names
            .insert(step.run.name.clone(), waiting.steps.len());
        waiting.first_start = Some(waiting.first_start.unwrap_or(start).min(start));
        waiting.plan_places.push(place);
        waiting.steps.push(step);
        if waiting.new_count >= self.most_new || waiting.steps.len() >= MOST_REUSED {
            self.commit();
        }
    }

    fn fail(&mut self, place: usize, mut run: Run, mut error: Error, unfinished: Option<Stage>) {
        // This comes first, since the commit of an earlier success would remove the kept files.
        self.commit();
        run.kept = unfinished.and_then(|stage| stage.keep_as_failed(&run));
        if let Some(folder) = &run.kept {
            self.kept.insert(place, folder.clone());
        }
        if self.is_broken() {
            return self.warn_of(&run, &error);
        }
        mark_as_failed(&mut run, &error);
        // An index that is damaged or locked is left alone.
        if !error.kind().is_of_index()
            && let Err(error) = self.store.commit_failure(&run)
        {
            let warning = format!("the failure is not in the log: {error}");
            self.observer.warning(&warning);
            self.is_out_of_room |= self.store.lacks_room_for_a_commit();
        }
        if self.is_out_of_room && run.kept.is_some() {
            let hint = "the disk is full, so no further step was started; \
                        copy what you need of the kept files, and remove them";
            error = error.with_hint(hint);
        }
        self.observer.finished(&run);
        self.failures.insert(place, error);
    }

    /// The first step gets the error, and the results of the others get a warning.
    fn rescue(&mut self, waiting: Waiting, cause: Error) {
        self.breakage = Some(cause.clone());
        let mut steps = waiting.steps.into_iter().zip(waiting.plan_places);
        let (Success { mut run, result }, place) = steps.next().expect("some step was waiting");
        let error = self.store.rescue(&run, result, cause);
        mark_as_failed(&mut run, &error);
        self.observer.finished(&run);
        self.failures.insert(place, error);
        for (Success { run, result }, _) in steps {
            self.abandon(&run, result);
        }
    }

    /// Keeps a new result after a commit has failed.
    fn abandon(&self, run: &Run, result: Product) {
        if let (Product::New { .. }, Some(cause)) = (&result, &self.breakage) {
            self.warn_of(run, &self.store.rescue(run, result, cause.clone()));
        }
    }

    /// For a step after the one whose commit failed.
    fn warn_of(&self, run: &Run, error: &Error) {
        self.observer
            .warning(&format!("`{run}` failed too: {error}"));
    }
}

impl Waiting {
    fn reused(&self, place: usize) -> Option<&Block> {
        match &self.steps.get(place)?.result {
            Product::Reused(block) => Some(block),
            Product::New { .. } => None,
        }
    }
}

fn mark_as_failed(run: &mut Run, error: &Error) {
    run.status = Status::Failed;
    run.error = Some(error.to_string());
    run.finished.get_or_insert_with(now);
}
