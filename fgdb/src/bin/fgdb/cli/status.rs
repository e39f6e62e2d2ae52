//! `status`.

use fgdb_host::{Conflict, Incomplete, Observer, Outdated, Result, Workspace};

use crate::cli::args::Folding;
use crate::cli::console::Console;
use crate::cli::folded::{Folded, Part};
use crate::cli::removal::{named, unfinished_drop};

pub(super) fn status(workspace: &Workspace, console: &Console, folding: Folding) -> Result {
    let outdated = workspace.status(console)?;
    let mut lines = Folded::new(console, folding.members);
    for one in &outdated {
        lines.add(one, line(one), part(one));
    }
    lines.finish();
    let families = workspace.incomplete_families()?;
    for family in &families {
        let Incomplete { name, reason, .. } = family;
        console.result(family, format_args!("{:8}  {name}: {reason}", "family"));
    }
    let conflicts = workspace.conflicts()?;
    for conflict in &conflicts {
        let Conflict { name, reason, .. } = conflict;
        console.result(conflict, format_args!("conflict  {name}: {reason}"));
    }
    if !conflicts.is_empty() {
        console.aside("note: a conflict ends when its name is made again; `--reuse` will do");
    }
    let unrecorded = workspace.unrecorded_blocks(console)?;
    if !unrecorded.is_empty() {
        console.warning(&format!(
            "the journal lacks {}, whose folders are here, so a name may mean an older version; \
             unless a sync is under way, run `fgdb repair`",
            named(&unrecorded)
        ));
    }
    if let Some(warning) = unfinished_drop(&workspace.unfinished_drops()?) {
        console.warning(&warning);
    }
    if outdated.is_empty() && families.is_empty() && conflicts.is_empty() {
        console.say("every named result is up to date");
    }
    Ok(())
}

/// Warns in one line if any block of these references is out of date.
pub(super) fn warn_if_outdated(
    workspace: &Workspace,
    console: &Console,
    references: &[String],
) -> Result {
    // With the console as observer, signals would be caught, and Ctrl-C would not end `cat` at once.
    if let Some(warning) = workspace.warning_if_outdated(references, &())? {
        console.warning(&warning);
    }
    Ok(())
}

fn line(
    Outdated {
        block,
        reason,
        source,
        ..
    }: &Outdated,
) -> String {
    let mut line = format!("{}  {}: {reason}", block.head(), block.name);
    if let Some(source) = source {
        line += &format!(" ({})", source.display());
    }
    line
}

fn part(one: &Outdated) -> Option<Part<'_>> {
    // The members' reasons are counted together, whichever member each of them names.
    let reason = match (one.reason.split_once('['), one.reason.rsplit_once(']')) {
        (Some((start, _)), Some((_, end))) => format!("{start}[...]{end}"),
        _ => one.reason.clone(),
    };
    Some(Part {
        member: one.member.as_ref()?,
        lead: format!("{:8}  ", "family"),
        // The count goes in front of this.
        outcome: format!("times {reason}"),
        notes: String::new(),
        stands_out: false,
    })
}
