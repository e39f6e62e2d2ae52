//! On Windows, a virus scanner or the search indexer holds a new file for a moment.

use std::time::{Duration, Instant};
use std::{io, thread};

/// A program such as Excel holds a file for good, so the wait must end.
const LONGEST_WAIT: Duration = Duration::from_secs(10);
const ACCESS_DENIED: i32 = 5;
const SHARING_VIOLATION: i32 = 32;
/// A file that is removed while it is open stays in its folder until it is closed.
const FOLDER_NOT_EMPTY: i32 = 145;

/// Renames or removes a file by `attempt`, which is repeated while another program holds the file,
/// for up to ten seconds.
pub fn when_released(attempt: impl FnMut() -> io::Result<()>) -> io::Result<()> {
    when_released_within(LONGEST_WAIT, attempt)
}

/// The same with another limit on the wait.
pub fn when_released_within(
    longest_wait: Duration,
    mut attempt: impl FnMut() -> io::Result<()>,
) -> io::Result<()> {
    let start = Instant::now();
    loop {
        let result = attempt();
        let code = result.as_ref().err().and_then(io::Error::raw_os_error);
        let is_held = cfg!(windows)
            && matches!(
                code,
                Some(ACCESS_DENIED | SHARING_VIOLATION | FOLDER_NOT_EMPTY)
            );
        if !is_held || start.elapsed() > longest_wait {
            return result;
        }
        thread::sleep(Duration::from_millis(50));
    }
}
