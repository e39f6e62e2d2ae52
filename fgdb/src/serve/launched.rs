//! What a worker does for itself behind a launcher, since its machine may not be the host's.

use std::env;
use std::path::Path;

use fgdb_store::records::Environment;
use fgdb_store::{Result, WithPath};

use crate::observer::Observer;
use crate::script::environments::Environments;
use crate::serve::command;
use crate::serve::job_control::JobControl;
use crate::worker::protocol::{Answer, Lookup, ModuleFolders, Reply, Runtime, ScriptCall};

/// Slurm's own name for a node is the one in its messages, and need not be the host name.
pub(super) fn machine() -> String {
    let name = env::var_os("SLURMD_NODENAME").unwrap_or_else(gethostname::gethostname);
    name.to_string_lossy().into_owned()
}

pub(super) fn enter(folder: &Path) -> Result {
    let hint = "every machine that the launcher uses must have the store under the same path";
    let entered = env::set_current_dir(folder).with_path("work in", folder);
    entered.map_err(|error| error.with_hint(hint))
}

pub(super) fn run_script(
    call: &ScriptCall,
    lookup: &Lookup,
    control: &JobControl,
) -> Result<Answer> {
    let current = env::current_dir().with_path("read", Path::new("."))?;
    let environments = in_users_folder(lookup);
    let launch = environments.launch(call, &current, control)?;
    enter(&current)?;
    let ended = command::run(&launch.command, control);
    control.send(&Reply::Used(Box::new(
        environments.used(launch, call, None),
    )));
    ended.map(|()| Answer::Done)
}

pub(super) fn present(
    runtime: &Runtime,
    modules: &ModuleFolders,
    earlier: &Environment,
    lookup: &Lookup,
    control: &JobControl,
) -> Result<Answer> {
    let now = in_users_folder(lookup).present(runtime, modules, earlier, control)?;
    Ok(Answer::Environment(Box::new(now)))
}

fn in_users_folder(lookup: &Lookup) -> Environments {
    // Where this machine lacks that folder, the step's own stands in for it.
    let _ = env::set_current_dir(&lookup.users_folder);
    Environments::outside_store(lookup)
}

impl Observer for JobControl {
    fn cancelled(&self) -> bool {
        self.is_stopping()
    }
}
