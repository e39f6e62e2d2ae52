//! All that differs by platform: the worker's channel, finding and ending a process tree, a
//! crash's stack, a file's owner, the locale, and the ways of a console. Both halves have the same items.
#![allow(unsafe_code)]

pub(crate) mod fork_server;
pub(crate) mod locale;
pub(crate) mod tracer;

#[cfg(unix)]
mod unix;
#[cfg(unix)]
pub(crate) use unix::*;

#[cfg(windows)]
mod windows;
#[cfg(windows)]
pub(crate) use windows::*;

/// How much of a crashed thread's stack is reported.
const CRASH_FRAMES: usize = 64;

/// A worker's pipes to its host.
pub(crate) struct Channel {
    pub(crate) jobs: std::fs::File,
    pub(crate) replies: std::fs::File,
}

/// A living process that a step has started, directly or not.
pub(crate) struct ChildProcess {
    pub(crate) id: u32,
    pub(crate) name: String,
    /// On Linux it has the variables too.
    pub(crate) command_line: String,
    pub(crate) cpu_time: std::time::Duration,
    /// The process is running just now, or waits only for a processor or a disk.
    pub(crate) is_runnable: bool,
}

/// What shows that some processes may write in a folder, from the weakest sign to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(all(target_os = "macos", not(test)), expect(dead_code))]
pub(crate) enum WriteSign {
    None,
    KnowsFolder,
    HasFileOpen,
}
