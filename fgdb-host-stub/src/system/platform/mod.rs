//! All that differs by platform: loading, the worker's channel, ending a process tree, syncing,
//! read-only files and names. Both halves have the same items.
#![allow(unsafe_code)]

pub(crate) mod fork_server;

#[cfg(unix)]
mod unix;
#[cfg(unix)]
pub(crate) use unix::*;

#[cfg(windows)]
mod windows;
#[cfg(windows)]
pub(crate) use windows::*;

/// A worker's pipes to its host.
pub(crate) struct Channel {
    pub(crate) jobs: std::fs::File,
    pub(crate) replies: std::fs::File,
}
