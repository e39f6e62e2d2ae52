//! Which step may start next. Of those that are ready, the earliest goes first.
//!
//! A step that must wait watches only the last of its unfinished inputs, and is looked at again
//! when that ends. So no edge is stored.

use std::collections::{BTreeSet, HashMap};
use std::time::Instant;

use crate::tally::Tally;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum StepState {
    Waiting,
    Started,
    Done,
    Failed,
    /// An input has failed, or was skipped.
    Skipped,
}

pub(crate) struct Schedule<'a> {
    /// For a step's id, the ids of the earlier steps whose results it reads.
    needs: &'a dyn Fn(usize) -> Vec<usize>,
    states: Vec<StepState>,
    /// The steps from here on have never been looked at.
    unseen: usize,
    /// The waiting steps whose watched step has ended.
    woken: BTreeSet<usize>,
    watchers: HashMap<usize, Vec<usize>>,
    tally: Tally,
    /// When the first step was executed, and how many were since. Reuse takes next to no time.
    first_start: Option<Instant>,
    executed: usize,
}

/// A step whose inputs have all ended. It counts as started until it is postponed or ended.
pub(crate) struct Next {
    pub(crate) step_id: usize,
    pub(super) has_inputs: bool,
}

impl StepState {
    fn has_ended(self) -> bool {
        !matches!(self, Self::Waiting | Self::Started)
    }
}

impl<'a> Schedule<'a> {
    pub(crate) fn new(total: usize, needs: &'a dyn Fn(usize) -> Vec<usize>) -> Self {
        Self {
            needs,
            states: vec![StepState::Waiting; total],
            unseen: 0,
            woken: BTreeSet::new(),
            watchers: HashMap::new(),
            tally: Tally {
                total,
                ..Tally::default()
            },
            first_start: None,
            executed: 0,
        }
    }

    /// `None` if every step has started, or waits for one that has not ended.
    pub(crate) fn next(&mut self) -> Option<Next> {
        loop {
            let step_id = self.woken.pop_first().or_else(|| self.next_unseen())?;
            let needs = (self.needs)(step_id);
            let unfinished = needs.iter().filter(|&&need| !self.has_ended(need));
            if let Some(&last) = unfinished.max() {
                self.postpone(step_id, last);
                continue;
            }
            self.states[step_id] = StepState::Started;
            let has_inputs = needs
                .iter()
                .all(|&need| self.states[need] == StepState::Done);
            return Some(Next {
                step_id,
                has_inputs,
            });
        }
    }

    /// `next` gives the step again once the step `until` has ended.
    pub(super) fn postpone(&mut self, step_id: usize, until: usize) {
        self.states[step_id] = StepState::Waiting;
        self.watchers.entry(until).or_default().push(step_id);
    }

    pub(crate) fn end(&mut self, step_id: usize, state: StepState) {
        self.states[step_id] = state;
        match state {
            StepState::Done => self.tally.done += 1,
            StepState::Failed => self.tally.failed += 1,
            _ => self.tally.skipped += 1,
        }
        self.woken
            .extend(self.watchers.remove(&step_id).unwrap_or_default());
    }

    pub(super) fn has_ended(&self, step_id: usize) -> bool {
        self.states[step_id].has_ended()
    }

    pub(super) fn was_run(&self, step_id: usize) -> bool {
        matches!(self.states[step_id], StepState::Done | StepState::Failed)
    }

    /// Notes that a step is handed to a thread.
    pub(crate) fn count_execution(&mut self) {
        self.first_start.get_or_insert_with(Instant::now);
        self.executed += 1;
    }

    pub(crate) fn tally(&self, running: usize) -> Tally {
        let Tally {
            total,
            done,
            failed,
            skipped,
            ..
        } = self.tally;
        let left = total - done - failed - skipped;
        let measured = self.executed - running;
        let start = self.first_start.filter(|_| measured > 0);
        Tally {
            running,
            time_left: start.map(|start| start.elapsed().mul_f64(left as f64 / measured as f64)),
            ..self.tally
        }
    }

    fn next_unseen(&mut self) -> Option<usize> {
        let step_id = self.unseen;
        if step_id == self.states.len() {
            return None;
        }
        self.unseen += 1;
        Some(step_id)
    }
}
