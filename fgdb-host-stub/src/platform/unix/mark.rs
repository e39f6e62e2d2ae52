//! A mark by which Linux finds the processes of a tree after its worker has died.
//!
//! The mark is the value of RLIMIT_LOCKS, which Linux has not enforced since 2.4. Every child
//! inherits it, and unlike a session or a variable, no program resets it.

use std::{fs, ptr};

use rand::TryRng;
use rand::rngs::SysRng;

#[derive(Clone, Copy)]
pub(super) struct TreeMark(libc::rlim64_t);

impl TreeMark {
    /// Marks a process that has no children yet.
    pub(super) fn put_on(process: i32) -> Option<Self> {
        let value = SysRng.try_next_u64().ok()? >> 1;
        let limit = libc::rlimit64 {
            rlim_cur: value,
            rlim_max: libc::RLIM64_INFINITY,
        };
        // SAFETY: The new limit is ours, and NULL asks for no old one.
        let status =
            unsafe { libc::prlimit64(process, libc::RLIMIT_LOCKS, &limit, ptr::null_mut()) };
        (status == 0).then_some(Self(value))
    }

    /// The mark that this process bears, if it has one.
    pub(super) fn own() -> Option<Self> {
        let limit = limit_of(std::process::id() as i32)?;
        // No user sets a limit so large.
        let is_random = (1 << 32..libc::RLIM64_INFINITY).contains(&limit);
        is_random.then_some(Self(limit))
    }

    /// This looks at every process of the system.
    pub(super) fn bearers(self) -> Vec<i32> {
        let mut found = Vec::new();
        for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
            if let Ok(process) = entry.file_name().to_string_lossy().parse()
                && limit_of(process) == Some(self.0)
            {
                found.push(process);
            }
        }
        found
    }
}

fn limit_of(process: i32) -> Option<libc::rlim64_t> {
    let mut limit = libc::rlimit64 {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: NULL sets no new limit, and the struct for the old one is ours to fill.
    let status = unsafe { libc::prlimit64(process, libc::RLIMIT_LOCKS, ptr::null(), &mut limit) };
    (status == 0).then_some(limit.rlim_cur)
}
