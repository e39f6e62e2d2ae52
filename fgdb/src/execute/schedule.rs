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
    pub(crate) fn postpone(&mut self, step_id: usize, until: usize) {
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

#[cfg(test)]
mod tests {
    use std::iter;

    use proptest::prelude::*;
    use proptest::sample::Index;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Step 2 reads steps 0 and 1, step 3 reads step 2, and step 4 reads nothing.
    fn merge_then_plot(step_id: usize) -> Vec<usize> {
        match step_id {
            2 => vec![0, 1],
            3 => vec![2],
            _ => Vec::new(),
        }
    }

    fn start_all(schedule: &mut Schedule) -> Vec<usize> {
        iter::from_fn(|| schedule.next())
            .map(|next| next.step_id)
            .collect()
    }

    #[test]
    fn a_step_starts_once_all_its_inputs_have_ended_and_holds_up_no_other() {
        let mut schedule = Schedule::new(5, &merge_then_plot);
        assert_eq!(start_all(&mut schedule), [0, 1, 4]);
        schedule.end(1, StepState::Done);
        assert!(schedule.next().is_none());
        schedule.end(0, StepState::Done);
        assert_eq!(start_all(&mut schedule), [2]);
    }

    #[test]
    fn a_step_after_a_failed_or_skipped_input_is_given_without_inputs() {
        let mut schedule = Schedule::new(5, &merge_then_plot);
        start_all(&mut schedule);
        schedule.end(0, StepState::Failed);
        schedule.end(1, StepState::Done);
        for expected in [2, 3] {
            let next = schedule.next().unwrap();
            assert_eq!((next.step_id, next.has_inputs), (expected, false));
            schedule.end(expected, StepState::Skipped);
        }
        let tally = schedule.tally(0);
        assert_eq!((tally.done, tally.failed, tally.skipped), (1, 1, 2));
    }

    #[test]
    fn a_postponed_step_comes_again_before_later_ones() {
        let mut schedule = Schedule::new(3, &|_| Vec::new());
        schedule.next();
        schedule.next();
        schedule.postpone(1, 0);
        schedule.end(0, StepState::Done);
        assert_eq!(start_all(&mut schedule), [1, 2]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_earliest_ready_step_is_next_in_whatever_order_steps_end(
            steps in prop::collection::vec((any::<[Index; 2]>(), any::<Index>()), 1..30),
            jobs in 1..5usize,
        ) {
            // Each step reads up to two earlier ones.
            let needs = |id: usize| -> Vec<usize> {
                let picked = steps[id].0.iter().map(|pick| pick.index(steps.len()));
                picked.filter(|&need| need < id).collect()
            };
            let mut schedule = Schedule::new(steps.len(), &needs);
            let mut waiting: BTreeSet<_> = (0..steps.len()).collect();
            let mut running = Vec::new();
            for (_, which_ends) in &steps {
                while running.len() < jobs {
                    let has_ended = |id: &usize| !waiting.contains(id) && !running.contains(id);
                    let ready = waiting.iter().copied().find(|&id| needs(id).iter().all(has_ended));
                    prop_assert_eq!(schedule.next().map(|next| next.step_id), ready);
                    let Some(id) = ready else { break };
                    waiting.remove(&id);
                    running.push(id);
                }
                let ended = running.swap_remove(which_ends.index(running.len()));
                schedule.end(ended, StepState::Done);
            }
            prop_assert_eq!(schedule.tally(0).done, steps.len());
        }
    }
}
