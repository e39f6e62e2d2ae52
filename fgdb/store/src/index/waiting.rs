//! Waiting for another process's lock on the index.
//!
//! A process can be suspended while it holds a lock. So each lock is held for a short time, and no
//! process keeps one while it waits for another.

use std::time::Duration;
use std::{io, thread};

use rusqlite::ErrorCode;

use crate::disk::file_system;
use crate::layout::INDEX_FILE;
use crate::model::error::{Error, ErrorKind, Result, no_locks};
use crate::model::observer::WaitObserver;

/// Within one attempt, SQLite tries this often with a millisecond between.
const TRIES: i32 = 50;
const ATTEMPT: Duration = Duration::from_millis(TRIES as u64);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);
/// A shorter wait is ordinary, and a cancelled run must still be able to log its end.
pub(super) const CANCELLABLE_AFTER: Duration = Duration::from_millis(500);
const NOTICE_AFTER: Duration = Duration::from_secs(2);
const LONGEST_WAIT: Duration = Duration::from_secs(600);

/// Repeats an attempt for as long as another process's lock is in its way.
pub(crate) fn waiting_for_locks<T>(
    observer: Option<&dyn WaitObserver>,
    mut attempt: impl FnMut() -> rusqlite::Result<T>,
) -> Result<T> {
    let mut waited = Duration::ZERO;
    let mut has_given_notice = false;
    while waited < LONGEST_WAIT {
        match attempt() {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {}
            result => return Ok(result?),
        }
        // SQLite also says "busy" where the system has no locks to give.
        let cause = io::Error::last_os_error();
        if file_system::is_lack_of_locks(&cause) {
            return Err(no_locks(cause));
        }
        if let Some(observer) = observer {
            if waited >= CANCELLABLE_AFTER && observer.cancelled() {
                let message = format!("cancelled while waiting for the index {INDEX_FILE}");
                return Err(Error::of(ErrorKind::Cancelled, message));
            }
            if waited >= NOTICE_AFTER && !has_given_notice {
                observer.waiting(&format!(
                    "waiting for the index {INDEX_FILE}, which another process has locked; \
                         if an fgdb is suspended, resume or end it"
                ));
                has_given_notice = true;
            }
        }
        // A writer's attempt keeps new readers out, and this pause lets them in.
        let pause = LONGEST_PAUSE.min(waited / 4);
        thread::sleep(pause);
        waited += ATTEMPT + pause;
    }
    let message = format!("another program has kept the index {INDEX_FILE} locked for minutes");
    Err(Error::of(ErrorKind::IndexUnavailable, message))
}

/// SQLite's busy handler, which says whether to try again. Its own backs off to 100 ms, which lets
/// a busy writer starve the others.
pub(super) fn keep_trying(tries: i32) -> bool {
    thread::sleep(Duration::from_millis(1));
    tries < TRIES
}
