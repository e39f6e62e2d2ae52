//! The error of a worker that has ended without an answer.

use std::process::ExitStatus;

use fgdb_store::{Error, ErrorKind};

use crate::platform;
use crate::worker::protocol::Job;

/// Rust's own library is linked into a block, and the author wants to know who called it.
const RUNTIME_PREFIXES: [&str; 5] = ["std::", "core::", "alloc::", "__rust", "rust_"];

pub(super) fn cause_of_death(status: ExitStatus) -> Error {
    let code = status.code().unwrap_or_default();
    let message = match platform::crash_cause(status) {
        Some(cause) => format!("the block crashed: its process was ended by {cause}"),
        None => format!("the block called exit({code}) instead of returning"),
    };
    Error::of(ErrorKind::Crashed, message)
}

/// Adds the innermost of the block's own functions among the frames, if it has a symbol.
pub(super) fn with_function(error: Error, job: &Job, frames: &[i64]) -> Error {
    let Some(library) = job.library() else {
        return error;
    };
    for symbol in fgdb_loader::functions_at(library, frames) {
        let name = format!("{:#}", rustc_demangle::demangle(&symbol));
        let is_of_runtime = |prefix| name.trim_start_matches('<').starts_with(prefix);
        if !RUNTIME_PREFIXES.into_iter().any(is_of_runtime) {
            return error.and(format_args!("it was in `{name}`"));
        }
    }
    error
}
