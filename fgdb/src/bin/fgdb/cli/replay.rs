//! `replay`.

use fgdb_host::{ReplayOptions, Result, Workspace};

use crate::cli::args::ReplayArgs;
use crate::cli::console::Console;
use crate::invocation::absolute;
use crate::wording::{replay_verdict, result_head};

pub(super) fn replay(workspace: &Workspace, console: &Console, args: ReplayArgs) -> Result {
    let block = workspace.find(&args.reference)?;
    let mut options = ReplayOptions::default();
    options.jobs = args.parallel.jobs;
    options.output = args.output.as_deref().map(absolute).transpose()?;
    options.restore = args.restore;
    let steps = workspace.replay(block.clone(), &options, console)?;
    if steps.is_empty() {
        console.say(format_args!(
            "{block} was added, not computed, and is as it was stored"
        ));
    }
    for step in &steps {
        let head = result_head(&step.run);
        let mut line = format!("{:9}  {head}  {}", step.outcome, step.run);
        if let Some(detail) = &step.detail {
            line += &format!(": {detail}");
        }
        if step.restored {
            line += "  (restored)";
        } else if step.run.is_dropped() {
            line += "  (dropped)";
        }
        console.result(step, line);
    }
    if let Some(folder) = &options.output
        && steps.iter().any(|step| step.copy.is_some())
    {
        console.say(format_args!(
            "what was recomputed is in {}",
            folder.display()
        ));
    }
    replay_verdict(&steps)
}
