//! Shares out the files that a process may have open, which on macOS are only 256 at first.

use crate::observer::Observer;
use crate::platform;

/// A step under way has three pipes, a lock file, and one file that it is hashing.
const FILES_A_STEP: usize = 5;
/// For the index, the threads that sync, the probes, and what the process has inherited.
const OTHER_FILES: usize = 64;
const MOST_WAITING: usize = 64;
/// A step that has ended waits for its commit, or else for an earlier step of its name.
const WAYS_TO_WAIT: usize = 2;
/// Where files are short, each way to wait gets one in so many.
const SHARE_OF_WAITING: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct FileBudget {
    /// How many steps may be under way.
    pub(super) jobs: usize,
    /// How many may wait in each way. Each keeps its lock file open.
    pub(super) waiting: usize,
}

impl FileBudget {
    /// Raises the process's limit as far as it must and may, and warns if that is not far enough.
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
        let mut waiting = MOST_WAITING;
        if limit < files_needed(jobs) {
            waiting = (spare / SHARE_OF_WAITING).clamp(1, MOST_WAITING);
        }
        let most_jobs = spare.saturating_sub(WAYS_TO_WAIT * waiting) / FILES_A_STEP;
        Self {
            jobs: jobs.min(most_jobs).max(1),
            waiting,
        }
    }
}

fn files_needed(jobs: usize) -> usize {
    let of_steps = jobs.saturating_mul(FILES_A_STEP);
    of_steps.saturating_add(OTHER_FILES + WAYS_TO_WAIT * MOST_WAITING)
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
