//! The steps of a run that have ended. Quick ones wait for each other, and share one commit.
//!
//! The observer hears of a step only once it is durable, and always in this order: a step starts,
//! it finishes, the next starts.

use std::collections::{HashMap, HashSet};
use std::mem;
use std::time::{Duration, Instant};

use crate::model::block::Block;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::observer::Observer;
use crate::model::run::{Run, Status, now};
use crate::store::Store;
use crate::store::write::{Product, Success};

/// A step waits for its commit until this long after it started, which bounds what a kill can cost.
const LONGEST_WAIT: Duration = Duration::from_millis(200);
/// Each new block holds a file open, and macOS allows a process only 256.
const MOST_NEW: usize = 64;
const MOST_REUSED: usize = 50_000;

pub(super) struct Ledger<'a> {
    store: &'a Store,
    observer: &'a dyn Observer,
    /// The result of each step that is committed, in order.
    committed: Vec<Block>,
    waiting: Waiting,
    /// The notation of the step under way, until the observer is told of it.
    unannounced: Option<String>,
    step_start: Instant,
}

/// The steps that have succeeded, and are not committed yet.
#[derive(Default)]
struct Waiting {
    steps: Vec<Success>,
    /// For each of them, its notation unless the observer has been told that it started.
    unannounced: Vec<Option<String>>,
    /// For each name, the place in `steps` of the last that binds it.
    names: HashMap<String, usize>,
    /// The reuse keys of the new blocks, and their number.
    keys: HashSet<String>,
    new_count: usize,
    first_start: Option<Instant>,
}

impl<'a> Ledger<'a> {
    pub(super) fn new(store: &'a Store, observer: &'a dyn Observer) -> Self {
        Self {
            store,
            observer,
            committed: Vec::new(),
            waiting: Waiting::default(),
            unannounced: None,
            step_start: Instant::now(),
        }
    }

    /// After an error, this is the place of the step that is to blame.
    pub(super) fn committed_count(&self) -> usize {
        self.committed.len()
    }

    pub(super) fn into_results(self) -> Vec<Block> {
        self.committed
    }

    /// The result of an earlier step, unless that is not in the store yet.
    pub(super) fn result(&self, place: usize) -> Option<&Block> {
        match place.checked_sub(self.committed.len()) {
            None => self.committed.get(place),
            Some(place) => self.waiting.reused(place),
        }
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

    pub(super) fn is_overdue(&self) -> bool {
        let first_start = self.waiting.first_start;
        first_start.is_some_and(|start| start.elapsed() >= LONGEST_WAIT)
    }

    pub(super) fn start(&mut self, notation: String) {
        self.step_start = Instant::now();
        self.unannounced = Some(notation);
        if self.is_empty() {
            self.announce();
        }
    }

    /// Ends the step under way. Reused steps cost no work, so they alone are never overdue here.
    pub(super) fn succeed(&mut self, step: Success) -> Result {
        let waiting = &mut self.waiting;
        if let Product::New { reuse_key, .. } = &step.result {
            waiting.keys.insert(reuse_key.clone());
            waiting.new_count += 1;
        }
        waiting
            .names
            .insert(step.run.name.clone(), waiting.steps.len());
        waiting.first_start.get_or_insert(self.step_start);
        waiting.unannounced.push(self.unannounced.take());
        waiting.steps.push(step);

        let is_full = waiting.new_count >= MOST_NEW || waiting.steps.len() >= MOST_REUSED;
        if is_full || (waiting.new_count > 0 && self.is_overdue()) {
            self.commit()?;
        }
        Ok(())
    }

    /// Ends the step under way, and logs it. Returns the error of the first step that has failed.
    pub(super) fn fail(&mut self, mut run: Run, error: Error) -> Error {
        if let Err(earlier) = self.commit() {
            self.warn_of(&run, &error);
            return earlier;
        }
        mark_as_failed(&mut run, &error);
        // An index that is damaged or locked is left alone.
        if error.kind() != ErrorKind::Index
            && let Err(error) = self.store.commit_failure(&run)
        {
            let warning = format!("the failure is not in the log: {error}");
            self.observer.warning(&warning);
        }
        self.observer.finished(&run);
        error
    }

    /// Ends the step under way after the commit of earlier ones has failed with `cause`.
    pub(super) fn abandon(&self, run: Run, product: Result<Product>, cause: &Error) {
        let error = match product {
            Ok(result) => self.store.rescue(&run, result, cause.clone()),
            Err(error) => error,
        };
        self.warn_of(&run, &error);
    }

    /// Commits and reports the steps that wait. If that fails, their results are kept.
    pub(super) fn commit(&mut self) -> Result {
        if self.is_empty() {
            return Ok(());
        }
        let mut waiting = mem::take(&mut self.waiting);
        let results = match self.store.commit_steps(&mut waiting.steps) {
            Ok(results) => results,
            Err(error) => return Err(self.rescue(waiting, &error)),
        };
        let steps = waiting.steps.into_iter().zip(waiting.unannounced);
        for ((Success { mut run, .. }, unannounced), block) in steps.zip(results) {
            run.set_result(&block);
            self.committed.push(block);
            self.report(unannounced, &run);
        }
        self.announce();
        Ok(())
    }

    /// Returns the error of the first step, and warns of the results of the others.
    fn rescue(&self, waiting: Waiting, cause: &Error) -> Error {
        let mut first_error = None;
        for (step, unannounced) in waiting.steps.into_iter().zip(waiting.unannounced) {
            let Success { mut run, result } = step;
            let is_new = matches!(result, Product::New { .. });
            let error = self.store.rescue(&run, result, cause.clone());
            if first_error.is_none() {
                mark_as_failed(&mut run, &error);
                self.report(unannounced, &run);
                first_error = Some(error);
            } else if is_new {
                self.warn_of(&run, &error);
            }
        }
        first_error.expect("some step was waiting")
    }

    /// For a step after the first that failed.
    fn warn_of(&self, run: &Run, error: &Error) {
        self.observer
            .warning(&format!("`{run}` failed too: {error}"));
    }

    fn report(&self, unannounced: Option<String>, run: &Run) {
        if let Some(notation) = unannounced {
            self.observer.started(&notation);
        }
        self.observer.finished(run);
    }

    fn announce(&mut self) {
        if let Some(notation) = self.unannounced.take() {
            self.observer.started(&notation);
        }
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
