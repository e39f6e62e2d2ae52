//! The threads of one call. None outlives it, so a process can fork between two calls.

use std::num::NonZero;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use fgdb_block::host::with_default_floats;

use crate::settings::checked::Settings;
use crate::stream::words::CHUNK;

/// For fewer values than this, starting a thread costs more than it saves.
const VALUES_A_THREAD: u64 = CHUNK;

/// It is told how many rows are finished, and returns `false` to stop the work.
pub(crate) type KeepGoing<'a> = &'a mut dyn FnMut(u64) -> bool;

/// How many threads are worth starting, the caller's included.
pub(super) fn thread_count(settings: &Settings, most: usize) -> usize {
    let values = settings.count() * settings.variables.len() as u64;
    let worth = (values / VALUES_A_THREAD).min(most as u64) as usize;
    if worth < 2 {
        return 1;
    }
    worth.min(thread::available_parallelism().map_or(1, NonZero::get))
}

/// Calls `work` on that many threads, and returns what each gives. Only the calling thread, which
/// is one of them, asks `keep_going`.
pub(super) fn on_threads<T: Send>(
    count: usize,
    keep_going: KeepGoing,
    work: impl Fn(KeepGoing) -> T + Sync,
) -> Vec<T> {
    thread::scope(|scope| {
        let mut others = Vec::new();
        for _ in 1..count {
            // Where no thread can be started, this one does all the work.
            let work = || with_default_floats(|_| work(&mut |_| true));
            others.extend(thread::Builder::new().spawn_scoped(scope, work));
        }
        let mut results = vec![work(keep_going)];
        for other in others {
            results.push(other.join().expect("it does not panic"));
        }
        results
    })
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
