//! The tracer sees each path that a step's processes hand to the C library, in any language.
//!
//! It is a library that `LD_PRELOAD` loads, and the C files here are its source. A seccomp listener
//! would see static programs too. But it needs Linux 5.5, forbids setuid programs, is refused on
//! WSL2 and in some sandboxes, and makes each call wait for another process.

#[cfg_attr(has_tracer, path = "linux.rs")]
#[cfg_attr(not(has_tracer), path = "absent.rs")]
mod system;

use std::path::PathBuf;

pub(crate) use system::*;

pub(crate) const IS_AVAILABLE: bool = cfg!(has_tracer);
/// This variable has the path to which the notes go.
pub(crate) const TRACE_VARIABLE: &str = "FGDB_TRACE";

/// One call of the C library.
#[derive(Debug)]
pub(crate) struct TracedCall {
    pub(crate) action: Action,
    pub(crate) process: u32,
    /// It is whole, but has the links and the `..` that the caller gave.
    pub(crate) path: PathBuf,
    /// The file's time just before the call, in nanoseconds since 1970. `None` if there was none.
    pub(crate) modified: Option<u128>,
}

#[derive(Debug, PartialEq)]
#[cfg_attr(not(has_tracer), allow(dead_code))]
pub(crate) enum Action {
    Read,
    /// Asks whether it is there, or for its size or its kind.
    Look,
    List,
    /// Lists the folder and all below it.
    ListTree,
    /// Writes in it, and keeps what it has, as a log is written.
    Write,
    /// Makes it, unless it is there.
    Create,
    /// Makes it anew, whether or not it is there.
    Replace,
    /// Has made it, as a temporary file or folder.
    Made,
    /// Makes it a symbolic link to this.
    Link(PathBuf),
    /// Is about to start it as a program.
    Exec,
    /// Could not start it. This is the name that the caller gave.
    ExecFailed(PathBuf),
    /// Has begun as that program. This is the file that runs: for a script, its interpreter.
    Begin(PathBuf),
}
