//! A job's time limit.
//!
//! The worker and the host each keep a clock, since either may be suspended while the other runs.

use std::time::{Duration, Instant};

use fgdb_store::{Error, ErrorKind, Result};

/// How often a clock is looked at.
pub(crate) const TICK: Duration = Duration::from_millis(20);
/// After a longer gap between two looks, this process was suspended or stalled.
const LONGEST_GAP: Duration = Duration::from_millis(500);

/// Counts only the time in which its process was running.
pub(crate) struct Clock {
    limit: Duration,
    used: Duration,
    last_look: Instant,
}

impl Clock {
    pub(crate) fn new(limit: Duration) -> Self {
        Self {
            limit,
            used: Duration::ZERO,
            last_look: Instant::now(),
        }
    }

    /// Counts the time since the last look, and fails once the limit has passed.
    pub(crate) fn count(&mut self) -> Result {
        let gap = self.last_look.elapsed();
        self.last_look += gap;
        self.used += if gap > LONGEST_GAP { TICK } else { gap };
        if self.used > self.limit {
            let message = format!("timed out after {} s", self.limit.as_secs_f64());
            return Err(Error::of(ErrorKind::TimedOut, message));
        }
        Ok(())
    }

    /// Leaves out the time since the last look.
    pub(crate) fn skip(&mut self) {
        self.last_look = Instant::now();
    }
}
