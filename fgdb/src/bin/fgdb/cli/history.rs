//! `log`.

use fgdb_host::{Record, Reference, Result, Run, RunFilter, Status, Workspace};

use crate::cli::args::LogArgs;
use crate::cli::console::Console;
use crate::cli::folded::{Folded, Part};
use crate::cli::reused::Reused;
use crate::wording::{head, on_one_line, result_head};

/// A lineage names this many inputs of a step.
const NAMED_INPUTS: usize = 12;

pub(super) fn log(workspace: &Workspace, console: &Console, args: LogArgs) -> Result {
    let filter = RunFilter::new(args.find.as_deref(), args.since.as_deref())?;
    let mut lines = Folded::new(console, args.folding.members);
    let read = match &args.reference {
        Some(reference) => lineage(workspace, console, reference, &filter, &mut lines),
        None => runs(workspace, console, &filter, &mut lines),
    };
    lines.finish();
    read
}

fn runs(
    workspace: &Workspace,
    console: &Console,
    filter: &RunFilter,
    lines: &mut Folded,
) -> Result {
    let mut reused = Reused::default();
    for run in workspace.runs().take_while(|_| console.is_open()) {
        let run = run?;
        if !filter.matches(&run) {
            continue;
        }
        if run.status() == Status::Reused && run.member.is_none() && lines.is_folding() {
            let time = to_the_second(run.finished.as_deref());
            reused.add(
                &run,
                log_entry(&run),
                format!("{time:20}  {:16}  ", run.status()),
            );
            continue;
        }
        if let Some(line) = reused.take() {
            lines.add(&(), line, None);
        }
        lines.add(&run, log_entry(&run), log_part(&run));
    }
    if let Some(line) = reused.take() {
        lines.add(&(), line, None);
    }
    Ok(())
}

fn log_part(run: &Run) -> Option<Part<'_>> {
    let time = to_the_second(run.finished.as_deref());
    Some(Part {
        member: run.member.as_ref()?,
        lead: format!("{time:20}  {:16}  ", "family"),
        outcome: run.status().to_string(),
        notes: notes(run),
        stands_out: run.status() == Status::Failed,
    })
}

fn log_entry(run: &Run) -> String {
    let time = to_the_second(run.finished.as_deref());
    let head = result_head(run);
    let mut text = format!("{time:20}  {:6}  {head:8}  {run}", run.status());
    if run.params.is_none() {
        text += "  (imported: no parameters were recorded)";
    } else if run.function_code.is_none() {
        text += "  (imported)";
    }
    if run.is_dropped() {
        text += "  (dropped)";
    }
    text += &doubt(run);
    text += &notes(run);
    if run.status() == Status::Failed {
        let error = run.error().unwrap_or_default();
        text += &format!("\n    error: {error}");
        for line in run.output.lines() {
            text += &format!("\n    | {line}");
        }
    }
    text
}

fn lineage(
    workspace: &Workspace,
    console: &Console,
    reference: &str,
    filter: &RunFilter,
    lines: &mut Folded,
) -> Result {
    let block = workspace.find(reference)?;
    if !Reference::parse(reference).is_own_name_or_code_of(&block) {
        console.aside(format_args!(
            "note: `{reference}` reused {block}, which was made from the same content"
        ));
    }
    for record in workspace.lineage(block)? {
        if !console.is_open() {
            break;
        }
        if filter.matches_record(&record) {
            lines.add(&record, lineage_entry(&record), lineage_part(&record));
        }
    }
    Ok(())
}

fn lineage_part(record: &Record) -> Option<Part<'_>> {
    Some(Part {
        member: record.run.as_ref()?.member.as_ref()?,
        lead: format!("{:8}  ", "family"),
        outcome: String::new(),
        notes: record.run.as_ref().map(notes).unwrap_or_default(),
        stands_out: false,
    })
}

fn lineage_entry(Record { block, run, .. }: &Record) -> String {
    let (what, how) = match run {
        Some(run) => (run.to_string() + &notes(run), origin(run)),
        None if block.history_lost => {
            let how = "recovered; the record of how it was made is lost";
            (block.name.clone(), how.into())
        }
        None => (block.name.clone(), format!("added as {}", block.category)),
    };
    let time = to_the_second(block.created.as_deref());
    let mut text = format!("{}  {what}\n          {time}, {how}", block.head());
    if block.dropped {
        text += "; dropped";
    }
    if let Some(environment) = run.as_ref().and_then(|run| run.environment.as_ref()) {
        text += &format!("\n          with {environment}");
    }
    text
}

pub(super) fn origin(run: &Run) -> String {
    const IMPORTED: &str = "imported: only the function's name was recorded";
    let mut text = match (&run.function_code, &run.function_version) {
        (Some(code), Some(version)) => {
            format!("by {} {version} ({})", run.function, head(code))
        }
        (Some(code), None) => format!("by {} ({})", run.function, head(code)),
        (None, _) if run.params.is_some() => {
            "imported, with the parameters that its wrapped block left".into()
        }
        (None, _) if run.inputs.is_empty() => {
            format!("{IMPORTED}, and its input could not be imported")
        }
        (None, _) => format!("{IMPORTED}, and no parameters"),
    };
    if !run.inputs.is_empty() {
        let named = run.inputs.iter().take(NAMED_INPUTS);
        let heads: Vec<_> = named.map(|code| head(code)).collect();
        text += &format!(", from {}", heads.join(", "));
        if run.inputs.len() > NAMED_INPUTS {
            text += &format!(" and {} more", run.inputs.len() - NAMED_INPUTS);
        }
    }
    if let Some(machine) = &run.machine {
        text += &format!(", on {machine}");
    }
    text + &doubt(run)
}

/// The comment and the note of a run, as the comments that follow its line.
pub(super) fn notes(run: &Run) -> String {
    let texts = run.comment.iter().chain(&run.note);
    texts
        .map(|text| format!("  # {}", on_one_line(text)))
        .collect()
}

fn doubt(run: &Run) -> String {
    if run.uncertain_inputs.is_empty() {
        return String::new();
    }
    let names = run.uncertain_inputs.join("`, `");
    format!("  (uncertain: it may have used a newer version of `{names}`)")
}

/// Cuts the fraction off a time in UTC.
pub(super) fn to_the_second(time: Option<&str>) -> String {
    match time.and_then(|time| time.get(.."2000-01-01T00:00:00".len())) {
        Some(time) => format!("{time}Z"),
        None => "time unknown".into(),
    }
}
