//! Tells that a file is unchanged without reading it, as git does.

use std::fs::Metadata;
use std::time::{Duration, SystemTime};

use crate::disk::file_system;

/// Smaller files are hashed every time, which costs no more than looking up a stamp.
pub(crate) const ALWAYS_HASHED: u64 = 64 << 10;
/// The clock by which a system stamps its files advances at least this often.
const FINE_TICK: Duration = Duration::from_millis(20);
/// FAT keeps times in steps of this.
const COARSE_TICK: Duration = Duration::from_secs(2);

/// What the file system says of a file.
pub struct Stamp {
    /// The size, identity and time of change. A change in this form only makes files be hashed
    /// again.
    pub text: String,
    changed: SystemTime,
}

impl Stamp {
    /// The stamp of the file that has this metadata.
    pub fn of(metadata: &Metadata) -> Self {
        let changed = file_system::last_change(metadata);
        let nanoseconds = since_1970(changed).as_nanos();
        let identity = file_system::file_identity(metadata);
        let text = format!("{} {identity} {nanoseconds}", metadata.len());
        Self { text, changed }
    }

    /// Whether any write from now on would give another stamp. One within the same tick would not.
    pub fn is_settled(&self) -> bool {
        let is_coarse = since_1970(self.changed)
            .subsec_nanos()
            .is_multiple_of(10_000_000);
        let tick = if is_coarse { COARSE_TICK } else { FINE_TICK };
        self.changed.elapsed().is_ok_and(|age| age > tick)
    }
}

fn since_1970(time: SystemTime) -> Duration {
    time.duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default()
}
