//! The `fgdb` command: the one place that reads the environment and knows of f0.

mod cli;
mod decoding;
mod invocation;
#[cfg(feature = "mcp")]
mod mcp;
mod signals;
mod waiting;
mod wording;

use std::process::ExitCode;

use fgdb_host::Builtin;

use crate::invocation::{F0_NAME, WORKER_ARGUMENT};

fn main() -> ExitCode {
    signals::survive_file_size_limit();
    let first_argument = std::env::args_os().nth(1);
    if first_argument.is_some_and(|argument| argument == WORKER_ARGUMENT) {
        // This does one job as a worker, and never returns.
        fgdb_host::serve_builtins(&[Builtin::new::<f0_core::F0>(F0_NAME)]);
    }
    cli::main()
}
