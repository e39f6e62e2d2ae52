//! How both front ends word things.

use fgdb_host::{Error, ReplayOutcome, Replayed, Result, Run};

/// How many names a line has at most.
pub(crate) const NAMED: usize = 8;

/// An error, with its hint on a second line.
pub(crate) fn explain(error: &Error) -> String {
    match error.hint() {
        Some(hint) => format!("error: {error}\nhint: {hint}"),
        None => format!("error: {error}"),
    }
}

/// The first 8 digits of a code.
pub(crate) fn head(code: &str) -> &str {
    &code[..8]
}

/// The head of a run's result; empty if it failed.
pub(crate) fn result_head(run: &Run) -> &str {
    run.code().map_or("", head)
}

pub(crate) fn plural(count: usize, noun: &str) -> String {
    let ending = if count == 1 { "" } else { "s" };
    format!("{count} {noun}{ending}")
}

/// Names the first step that differs or failed, or else the first that could not be run.
pub(crate) fn replay_verdict(steps: &[Replayed]) -> Result {
    let is_wrong = |step: &&Replayed| {
        matches!(
            step.outcome,
            ReplayOutcome::Different | ReplayOutcome::Failed
        )
    };
    let first_wrong = steps.iter().find(is_wrong);
    let first_not_identical = steps
        .iter()
        .find(|step| step.outcome != ReplayOutcome::Identical);
    let Some(step) = first_wrong.or(first_not_identical) else {
        return Ok(());
    };
    let what = match step.outcome {
        ReplayOutcome::Different => "differs",
        _ => "cannot be replayed",
    };
    let run = &step.run;
    let head = result_head(run);
    let detail = step.detail.as_deref().unwrap_or_default();
    let message = format!("the first step that {what} is `{run}` ({head}): {detail}");
    Err(Error::new(message))
}

/// A text in which no character moves a terminal's cursor.
pub(crate) fn on_one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// The first few of `count` names.
pub(crate) fn some_of(names: &[String], count: usize) -> String {
    let shown = names[..names.len().min(NAMED)].join(", ");
    match count.saturating_sub(NAMED) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
