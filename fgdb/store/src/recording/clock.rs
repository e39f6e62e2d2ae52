//! Timestamps: microseconds since 1970, by which names, families and entries are ordered.

use std::cell::Cell;

use rand::TryRng;
use rand::rngs::SysRng;

/// Up to this many microseconds are added to a timestamp that is ahead of the clock.
const MOST_JITTER: u32 = 1_000_000;

/// The latest timestamp that this process has given or seen.
#[derive(Default)]
pub(crate) struct Clock(Cell<i64>);

impl Clock {
    /// A timestamp that is later than all of those, even if the system's clock is set back.
    pub(crate) fn next(&self) -> i64 {
        let timestamp = now().max(self.0.get().saturating_add(1));
        self.0.set(timestamp);
        timestamp
    }

    /// Makes all further timestamps later than this one.
    ///
    /// If it lies in the future, two copies of a store would both go on from it, and give the same
    /// timestamps. A timestamp identifies a family's definition, so a random amount is added.
    pub(crate) fn advance_past(&self, timestamp: i64) {
        if timestamp > self.0.get().max(now()) {
            let jitter = SysRng.try_next_u32().unwrap_or_default() % MOST_JITTER;
            self.0.set(timestamp.saturating_add(jitter.into()));
        }
        self.0.set(self.0.get().max(timestamp));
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
    fn clocks_that_are_behind_one_timestamp_all_pass_it_but_not_in_step() {
        let tomorrow = now() + 86_400_000_000;
        let mut firsts = HashSet::new();
        for _ in 0..5 {
            let clock = Clock::default();
            clock.advance_past(tomorrow);
            let (first, second) = (clock.next(), clock.next());
            assert!(tomorrow < first && first < second);
            firsts.insert(first);
        }
        assert!(firsts.len() > 1);
    }
}
