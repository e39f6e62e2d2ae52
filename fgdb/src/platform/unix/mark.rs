//! A mark by which Linux finds the processes of a tree after its worker has died.
//!
//! The mark is the value of RLIMIT_LOCKS, which Linux has not enforced since 2.4. Every child
//! inherits it, and unlike a session or a variable, no program resets it.

use std::{fs, ptr};

use rand::TryRng;
use rand::rngs::SysRng;
use rustix::process::{self, Pid, Resource, Rlimit};

use crate::platform::unix::process::parse_id;

#[derive(Clone, Copy)]
pub(super) struct TreeMark(u64);

impl TreeMark {
    /// Marks a process that has no children yet.
    pub(super) fn put_on(id: Pid) -> Option<Self> {
        let value = SysRng.try_next_u64().ok()? >> 1;
        let limit = Rlimit {
            current: Some(value),
            maximum: None,
        };
        process::prlimit(Some(id), Resource::Locks, limit).ok()?;
        Some(Self(value))
    }

    /// The mark that this process bears, if it has one.
    pub(super) fn own() -> Option<Self> {
        let limit = process::getrlimit(Resource::Locks).current?;
        // No user sets a limit so large.
        let is_random = limit >= 1 << 32;
        is_random.then_some(Self(limit))
    }

    /// This looks at every process of the system.
    pub(super) fn bearers(self) -> Vec<Pid> {
        let mut found = Vec::new();
        for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
            if let Some(id) = parse_id(&entry.file_name().to_string_lossy())
                && limit_of(id) == Some(self.0)
            {
                found.push(id);
            }
        }
        found
    }
}

/// rustix can read another process's limit only while it sets a new one.
fn limit_of(id: Pid) -> Option<u64> {
    let mut limit = libc::rlimit64 {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: NULL sets no new limit, and the struct for the old one is ours to fill.
    let status =
        unsafe { libc::prlimit64(id.as_raw_pid(), libc::RLIMIT_LOCKS, ptr::null(), &mut limit) };
    (status == 0).then_some(limit.rlim_cur)
}
