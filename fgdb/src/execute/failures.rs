//! The error at the end of a run in which steps have failed.

use std::path::Path;

use fgdb_store::places::where_files_are_kept;
use fgdb_store::{Error, listed};

use crate::execute::ledger::RunSummary;
use crate::execute::schedule::Schedule;
use crate::plan::Plan;

/// Each part of the error has this many lines at most.
const MOST_LINES: usize = 20;

/// One error for all failures, with the kind and the hint of the first. There is at least one.
pub(super) fn summarize(
    root: &Path,
    plan: &Plan,
    schedule: &Schedule,
    RunSummary { failures, kept, .. }: RunSummary,
    keep_going: bool,
) -> Error {
    let count = failures.len();
    let is_alone =
        count == 1 && !keep_going && kept.keys().all(|step_id| failures.contains_key(step_id));
    let kept: Vec<_> = kept.into_values().collect();
    let mut errors = Vec::new();
    for (step_id, error) in failures.into_iter().take(MOST_LINES) {
        let step = plan.step(step_id);
        let error = error.within(format_args!("`{}` failed", step.notation()));
        errors.push(plan.locate(step.line, error));
    }
    if is_alone {
        let error = errors.remove(0);
        return match kept.first() {
            Some(folder) => error.and(format_args!("its files are kept in {}", folder.display())),
            None => error,
        };
    }

    let noun = if count == 1 { "step" } else { "steps" };
    let mut message = format!("{count} {noun} failed:");
    for error in &errors {
        message += &format!("\n  {error}");
    }
    if count > MOST_LINES {
        message += &format!(
            "\n  and {} more, which `fgdb log` shows",
            count - MOST_LINES
        );
    }
    if let Some(whereabouts) = where_files_are_kept(root, &kept) {
        message += &format!("\n{whereabouts}");
    }
    errors
        .remove(0)
        .reworded(message + &not_run(plan, schedule))
}

fn not_run(plan: &Plan, schedule: &Schedule) -> String {
    let mut count = 0;
    let mut lines = Vec::new();
    for line in &plan.lines {
        let step_ids = line
            .steps
            .clone()
            .filter(|&step_id| !schedule.was_run(step_id));
        let names: Vec<_> = step_ids.map(|step_id| line.name(step_id)).collect();
        count += names.len();
        if !names.is_empty() {
            lines.push(format!("line {}: {}", line.operation.line, listed(names)));
        }
    }
    if lines.len() > MOST_LINES {
        let more = lines.split_off(MOST_LINES).len();
        lines.push(format!("and {more} more lines"));
    }
    match count {
        0 => String::new(),
        1 => format!("\n1 step was not run:\n  {}", lines[0]),
        _ => format!("\n{count} steps were not run:\n  {}", lines.join("\n  ")),
    }
}
