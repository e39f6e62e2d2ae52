//! Which step may start next. Of those that are ready, the earliest goes first.
//!
//! A step that must wait watches only the last of its unfinished inputs, and is looked at again
//! when that ends. So no edge is stored.

use std::collections::{BTreeSet, HashMap};
use std::time::Instant;

use crate::tally::Tally;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum State {
    Waiting,
    Started,
    Done,
    Failed,
    /// An input has failed, or was skipped.
    Skipped,
}

pub(crate) struct Schedule<'a> {
    /// For a step's place, those of the earlier steps whose results it reads.
    needs: &'a dyn Fn(usize) -> Vec<usize>,
    states: Vec<State>,
    /// The steps from here on have never been looked at.
    unseen: usize,
    /// Those whose watched step has ended.
    woken: BTreeSet<usize>,
    watchers: HashMap<usize, Vec<usize>>,
    tally: Tally,
    /// When the first step was executed, and how many were since. Reuse takes next to no time.
    first_start: Option<Instant>,
    executed: usize,
}

/// A step whose inputs have all ended. It counts as started until it is postponed or ended.
pub(crate) struct Next {
    pub(crate) place: usize,
    pub(super) has_inputs: bool,
}

impl State {
    fn has_ended(self) -> bool {
        !matches!(self, Self::Waiting | Self::Started)
    }
}

impl<'a> Schedule<'a> {
    pub(crate) fn new(total: usize, needs: &'a dyn Fn(usize) -> Vec<usize>) -> Self {
        Self {
            needs,
            states: vec![State::Waiting; total],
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
            let place = self.woken.pop_first().or_else(|| self.next_unseen())?;
            let needs = (self.needs)(place);
            let unfinished = needs.iter().filter(|&&need| !self.has_ended(need));
            if let Some(&last) = unfinished.max() {
                self.postpone(place, last);
                continue;
            }
            self.states[place] = State::Started;
            let has_inputs = needs.iter().all(|&need| self.states[need] == State::Done);
            return Some(Next { place, has_inputs });
        }
    }

    /// `next` gives the step again once the step `until` has ended.
    pub(super) fn postpone(&mut self, place: usize, until: usize) {
        self.states[place] = State::Waiting;
        self.watchers.entry(until).or_default().push(place);
    }

    pub(crate) fn end(&mut self, place: usize, state: State) {
        self.states[place] = state;
        match state {
            State::Done => self.tally.done += 1,
            State::Failed => self.tally.failed += 1,
            _ => self.tally.skipped += 1,
        }
        self.woken
            .extend(self.watchers.remove(&place).unwrap_or_default());
    }

    pub(super) fn has_ended(&self, place: usize) -> bool {
        self.states[place].has_ended()
    }

    pub(super) fn was_run(&self, place: usize) -> bool {
        matches!(self.states[place], State::Done | State::Failed)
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
        let place = self.unseen;
        if place == self.states.len() {
            return None;
        }
        self.unseen += 1;
        Some(place)
    }
}
