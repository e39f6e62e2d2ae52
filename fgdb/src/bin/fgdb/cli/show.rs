//! `show`.

use fgdb_block::Parameter;
use fgdb_host::{Incomplete, Observer, Result, Shown, Takes, Workspace};
use indicatif::DecimalBytes;
use serde_json::json;

use crate::cli::console::Console;
use crate::cli::history::{origin, to_the_second};
use crate::wording::{head, on_one_line};

/// At most this many files, or missing members, are listed. `--json` has more.
const LISTED: usize = 50;
const STUDY_LINES: usize = 500;

/// Lines with a heading at their start.
#[derive(Default)]
struct Facts(Vec<String>);

impl Facts {
    fn add(&mut self, heading: &str, lines: impl IntoIterator<Item = impl ToString>) {
        for (position, line) in lines.into_iter().enumerate() {
            let heading = if position == 0 { heading } else { "" };
            let line = format!("{heading:12} {}", on_one_line(&line.to_string()));
            self.0.push(line.trim_end().into());
        }
    }
}

pub(super) fn show(workspace: &Workspace, console: &Console, reference: &str) -> Result {
    let showing = workspace.show_all(reference, console)?;
    let mut gap = "";
    for shown in &showing.blocks {
        console.result(shown, format_args!("{gap}{}", describe(shown)));
        gap = "\n";
    }
    if let Some(incomplete) = &showing.incomplete {
        console.result(
            incomplete,
            format_args!("{gap}{}", what_is_missing(incomplete)),
        );
        console.warning(&format!("{}; {}", incomplete.reason, incomplete.hint));
    }
    Ok(())
}

fn what_is_missing(incomplete: &Incomplete) -> String {
    let mut lines = incomplete.missing.clone();
    lines.truncate(LISTED);
    match incomplete.missing_count - lines.len() {
        0 => {}
        more if lines.is_empty() => lines.push(format!("{more}, which the sweep never reached")),
        more => lines.push(format!("and {more} more")),
    }
    let mut facts = Facts::default();
    facts.add("missing", lines);
    facts.0.join("\n")
}

fn describe(shown: &Shown) -> String {
    let Shown {
        block, names, run, ..
    } = shown;
    let mut facts = Facts::default();
    facts.add(&block.category.to_string(), [&block.name]);
    facts.add("code", [&block.code]);
    if names.is_empty() {
        facts.add("names", ["none; use its code"]);
    } else {
        facts.add("names", [names.join(", ")]);
    }
    facts.add("path", [block.path.display()]);
    facts.add("time", [to_the_second(block.created.as_deref())]);
    match run {
        Some(run) => {
            facts.add("run", [run.to_string(), origin(run)]);
            facts.add("note", run.comment.iter().chain(&run.note));
            facts.add("environment", &run.environment);
            facts.add("modules", run.modules.as_deref().map(head));
        }
        None if block.history_lost => {
            facts.add("origin", ["the record of how it was made is lost"])
        }
        None => facts.add("origin", ["added"]),
    }
    if let Some(Takes {
        notation,
        summary,
        parameters,
        ..
    }) = &shown.takes
    {
        facts.add("notation", notation);
        facts.add("summary", summary);
        facts.add(
            "parameters",
            parameters.iter().flatten().map(parameter_line),
        );
    }
    if block.dropped {
        facts.add("dropped", ["these files were deleted"]);
    }
    facts.add("files", file_lines(shown));
    if let Some(run) = run {
        facts.add("printed", run.output.lines());
        if let Some(text) = shown
            .study
            .as_ref()
            .filter(|text| text.trim() != run.to_string())
        {
            facts.add("study", study_lines(text));
        }
    }
    facts.0.join("\n")
}

fn study_lines(text: &str) -> Vec<String> {
    let mut lines: Vec<_> = text.lines().take(STUDY_LINES).map(String::from).collect();
    if let more @ 1.. = text.lines().count() - lines.len() {
        lines.push(format!("and {more} more lines, which `--json` has"));
    }
    lines
}

fn parameter_line(parameter: &Parameter) -> String {
    let mut rules = vec![
        json!(parameter.kind)
            .as_str()
            .unwrap_or_default()
            .to_owned(),
    ];
    rules.extend(parameter.min.iter().map(|min| format!("at least {min}")));
    rules.extend(parameter.max.iter().map(|max| format!("at most {max}")));
    if !parameter.choices.is_empty() {
        rules.push(parameter.choices.join(" or "));
    }
    rules.extend(
        parameter
            .default
            .iter()
            .map(|default| format!("default {default}")),
    );
    let line = format!(
        "{} ({})  {}",
        parameter.name,
        rules.join(", "),
        parameter.help
    );
    line.trim_end().into()
}

fn file_lines(Shown { files, .. }: &Shown) -> Vec<String> {
    let mut lines = Vec::new();
    for record in files.iter().take(LISTED) {
        lines.push(format!("{} ({})", record.file, DecimalBytes(record.size)));
    }
    if files.len() > LISTED {
        lines.push(format!("and {} more", files.len() - LISTED));
    }
    lines
}
