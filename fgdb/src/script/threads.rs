//! Keeps steps that run side by side from each starting a thread for every core.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::{env, thread};

use crate::worker::protocol::Threads;

pub(super) const THREAD_VARIABLES: [&str; 4] = [
    "MKL_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
];

impl Threads {
    /// For each of that many steps on this machine.
    pub(crate) fn for_jobs(jobs: usize) -> Self {
        if jobs <= 1 {
            return Self::Inherited;
        }
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        Self::Share((cores / jobs).max(1))
    }

    /// Those of the variables that the step has. A sum can differ in its last digits with the
    /// number of threads, so they are recorded, and a replay gets the same.
    pub(super) fn variables(&self) -> BTreeMap<String, String> {
        let set_by = |value_of: &dyn Fn(&str) -> Option<String>| -> BTreeMap<_, _> {
            let pair = |name: &&str| Some((name.to_string(), value_of(name)?));
            THREAD_VARIABLES.iter().filter_map(pair).collect()
        };
        let users = set_by(&|name| env::var(name).ok().filter(|value| !value.is_empty()));
        match self {
            // The libraries heed each other's variables, so one that the user has set covers all.
            Self::Share(count) if users.is_empty() => set_by(&|_| Some(count.to_string())),
            Self::Share(_) | Self::Inherited => users,
            Self::Recorded(recorded) => set_by(&|name| recorded.get(name).cloned()),
        }
    }
}
