//! How many steps fit in the system's limit on open files. On macOS that starts at only 256.
//!
//! A step that runs has several files open. One that has ended keeps its lock file open while it
//! waits in one of two queues: for its commit, or for an earlier step of the same name.

use crate::observer::Observer;
use crate::platform;

/// A step under way has three pipes, a lock file, and its trace or a file that it is hashing.
const FILES_A_STEP: usize = 5;
/// For the index, the threads that sync, the probes, and what the process has inherited.
const OTHER_FILES: usize = 64;
const LONGEST_QUEUE: usize = 64;
const QUEUES: usize = 2;
/// Under a low limit, each queue gets the spare files divided by this.
const QUEUE_DIVISOR: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct FileBudget {
    /// How many steps may be under way.
    pub(super) jobs: usize,
    /// How many ended steps each queue may hold.
    pub(super) waiting: usize,
}

impl FileBudget {
    /// Raises the process's limit to what `jobs` steps need. If the system refuses, it warns, and
    /// gives a budget of fewer steps.
    pub(crate) fn obtain(jobs: usize, observer: &dyn Observer) -> Self {
        let limit = platform::allow_open_files(files_needed(jobs));
        let budget = Self::within(limit, jobs);
        if budget.jobs < jobs {
            observer.warning(&format!(
                "only {} steps run at a time, since no more than {limit} files may be open; \
                 {jobs} steps need `ulimit -n {}`",
                budget.jobs,
                files_needed(jobs)
            ));
        }
        budget
    }

    fn within(limit: usize, jobs: usize) -> Self {
        let spare = limit.saturating_sub(OTHER_FILES);
        let mut waiting = LONGEST_QUEUE;
        if limit < files_needed(jobs) {
            waiting = (spare / QUEUE_DIVISOR).clamp(1, LONGEST_QUEUE);
        }
        let most_jobs = spare.saturating_sub(QUEUES * waiting) / FILES_A_STEP;
        Self {
            jobs: jobs.min(most_jobs).max(1),
            waiting,
        }
    }
}

fn files_needed(jobs: usize) -> usize {
    let of_steps = jobs.saturating_mul(FILES_A_STEP);
    of_steps.saturating_add(OTHER_FILES + QUEUES * LONGEST_QUEUE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fewer_steps_run_only_where_the_files_are_too_few() {
        for (limit, wanted, jobs, waiting) in [
            (512, 64, 64, 64),
            (256, 64, 33, 12),
            (256, 16, 16, 12),
            (256, 8, 8, 64),
            (20, 8, 1, 1),
        ] {
            let budget = FileBudget::within(limit, wanted);
            assert_eq!(budget, FileBudget { jobs, waiting });
        }
    }
}
