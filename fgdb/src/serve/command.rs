//! Starting a script.

use std::process::ExitStatus;

use fgdb_store::{Error, Result};

use crate::platform;
use crate::script::python::failure::refuse_placeholder;
use crate::serve::children::Parent;
use crate::serve::job_control::JobControl;
use crate::worker::protocol::{CommandCall, Fork, command};

/// Runs a script as a child of the worker, or else has it forked.
pub(super) fn run(call: &CommandCall, control: &JobControl) -> Result {
    let parent = Parent {
        output: &call.output,
        home: Some(&call.home),
        is_forked: call.fork.is_some(),
    };
    parent.run(control, || run_until_it_exits(call))
}

fn run_until_it_exits(call: &CommandCall) -> Result {
    let status = match forked(call) {
        Some(status) => status?,
        None => started(call)?,
    };
    refuse_placeholder(&call.program, status)?;
    let label = &call.label;
    if let Some(cause) = platform::crash_cause(status) {
        return Err(Error::new(format!("{label} was ended by {cause}")));
    }
    if !status.success() {
        let code = status.code().unwrap_or_default();
        return Err(Error::new(format!("{label} exited with status {code}")));
    }
    Ok(())
}

/// `None` if there is no process to fork it from.
fn forked(call: &CommandCall) -> Option<Result<ExitStatus>> {
    let Fork { socket, request } = call.fork.as_ref()?;
    let status = platform::fork_server::run(socket, request)?;
    Some(
        status.map_err(|_| {
            Error::new("the process that had imported its `preload` modules has ended")
        }),
    )
}

fn started(call: &CommandCall) -> Result<ExitStatus> {
    let program = platform::program_to_start(&call.program, &call.args, &call.output)?;
    let status = command(&program, &call.variables).args(&call.args).status();
    status.map_err(|error| {
        let message = format!("cannot start {}: {error}", call.program.display());
        Error::new(message)
            .with_hint("a script that is its own program needs a `#!` line and `chmod +x`")
    })
}
