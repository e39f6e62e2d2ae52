//! Moments: microseconds since 1970, by which names, families and entries are ordered.

use std::cell::Cell;

use rand::TryRng;
use rand::rngs::SysRng;

use crate::model::error::Result;
use crate::{Reader, Store, Transaction};

/// Up to this many microseconds are added to a moment that is ahead of the clock.
const MOST_JITTER: u32 = 1_000_000;

/// The latest moment that this process has given or seen.
#[derive(Default)]
pub(super) struct MomentClock(Cell<i64>);

impl MomentClock {
    fn next(&self) -> i64 {
        let moment = now().max(self.0.get().saturating_add(1));
        self.0.set(moment);
        moment
    }

    /// Two copies of a store that are both behind the same moment would give the same next one, and
    /// a moment identifies a family's definition. So a random amount is added.
    fn pass(&self, moment: i64) {
        if moment > self.0.get().max(now()) {
            let jitter = SysRng.try_next_u32().unwrap_or_default() % MOST_JITTER;
            self.0.set(moment.saturating_add(jitter.into()));
        }
        self.0.set(self.0.get().max(moment));
    }
}

impl Store {
    /// A moment that is later than every one that this process has given or seen.
    pub fn guess_next_moment(&self) -> i64 {
        self.clock.next()
    }
}

impl Transaction<'_> {
    /// A moment that is later than every one in the journal.
    pub(crate) fn next_moment(&self) -> i64 {
        self.clock.next()
    }

    /// Makes all further moments later than this one.
    pub(crate) fn pass_moment(&self, moment: i64) {
        self.clock.pass(moment);
    }
}

impl Reader {
    /// An entry is later than all its events, and the latest entry is a head.
    pub(super) fn learn_last_moment(&self) -> Result {
        for head in self.own_heads()? {
            self.clock.pass(head.moment);
        }
        Ok(())
    }
}

fn now() -> i64 {
    jiff::Timestamp::now().as_microsecond()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn clocks_that_are_behind_one_moment_all_pass_it_but_not_in_step() {
        let tomorrow = now() + 86_400_000_000;
        let mut firsts = HashSet::new();
        for _ in 0..5 {
            let clock = MomentClock::default();
            clock.pass(tomorrow);
            let (first, second) = (clock.next(), clock.next());
            assert!(tomorrow < first && first < second);
            firsts.insert(first);
        }
        assert!(firsts.len() > 1);
    }
}
