//! On Windows, a virus scanner or the search indexer holds a new file for a moment.

use std::time::{Duration, Instant};
use std::{io, thread};

/// A program such as Excel holds a file for good, so the wait must end.
const LONGEST_WAIT: Duration = Duration::from_secs(10);
const ACCESS_DENIED: i32 = 5;
const SHARING_VIOLATION: i32 = 32;

/// Renames or removes a file by `attempt`, which is repeated while another program holds the file.
pub fn when_released(mut attempt: impl FnMut() -> io::Result<()>) -> io::Result<()> {
    let start = Instant::now();
    loop {
        let result = attempt();
        let code = result.as_ref().err().and_then(io::Error::raw_os_error);
        let is_held = cfg!(windows) && matches!(code, Some(ACCESS_DENIED | SHARING_VIOLATION));
        if !is_held || start.elapsed() > LONGEST_WAIT {
            return result;
        }
        thread::sleep(Duration::from_millis(50));
    }
}
