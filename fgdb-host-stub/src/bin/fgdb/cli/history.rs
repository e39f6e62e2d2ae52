//! `log`, `replay` and `verify`.

use super::console::{Console, head, plural};
use crate::replay_verdict;
use fgdb_host::{Error, Observer, Record, Result, Run, Status, Workspace};
use serde_json::json;

pub(super) fn log(workspace: &Workspace, console: &Console) -> Result {
    for run in workspace.runs().take_while(|_| console.is_open()) {
        let run = run?;
        let code = run.code.as_deref().map_or("", head);
        let mut text = format!(
            "{:20}  {:6}  {code:8}  {run}",
            time(run.finished.as_deref()),
            run.status
        );
        if run.params.is_none() {
            text += "  (imported: no parameters were recorded)";
        }
        if run.status == Status::Failed {
            text += &format!("\n    error: {}", run.error.as_deref().unwrap_or_default());
            text.extend(run.output.lines().map(|line| format!("\n    | {line}")));
        }
        console.result(&run, text);
    }
    Ok(())
}

pub(super) fn lineage(workspace: &Workspace, console: &Console, reference: &str) -> Result {
    let block = workspace.find(reference)?;
    if !block.is_called(reference) {
        console.note(format_args!(
            "note: `{reference}` reused {block}, which was made from the same content"
        ));
    }
    for record in workspace
        .lineage(block)?
        .iter()
        .take_while(|_| console.is_open())
    {
        let Record { block, run, .. } = record;
        let when = time(block.created.as_deref());
        match run {
            Some(run) => console.result(
                record,
                format_args!("{}  {run}\n          {when}, {}", block.head(), origin(run)),
            ),
            None => console.result(
                record,
                format_args!(
                    "{}  {}\n          {when}, added as {}",
                    block.head(),
                    block.name,
                    block.category
                ),
            ),
        }
    }
    Ok(())
}

fn origin(run: &Run) -> String {
    let function = match (&run.function_code, &run.function_version) {
        (Some(code), Some(version)) => format!("by {} {version} ({})", run.function, head(code)),
        (Some(code), None) => format!("by {} ({})", run.function, head(code)),
        (None, _) if run.inputs.is_empty() => {
            "imported: only the function's name was recorded, and its input could not be imported"
                .into()
        }
        (None, _) => "imported: only the function's name was recorded, and no parameters".into(),
    };
    let inputs: Vec<_> = run.inputs.iter().map(|code| head(code)).collect();
    if inputs.is_empty() {
        function
    } else {
        format!("{function}, from {}", inputs.join(", "))
    }
}

/// To the second, in UTC.
fn time(time: Option<&str>) -> String {
    time.and_then(|time| time.get(..19))
        .map_or("time unknown".into(), |time| format!("{time}Z"))
}

pub(super) fn replay(workspace: &Workspace, console: &Console, reference: &str) -> Result {
    let block = workspace.find(reference)?;
    let steps = workspace.replay(block.clone(), console)?;
    if steps.is_empty() {
        console.say(format_args!(
            "{block} was added, not computed, and is as it was stored"
        ));
    }
    for step in &steps {
        let detail = step
            .detail
            .as_ref()
            .map_or(String::new(), |detail| format!(": {detail}"));
        let code = step.run.code.as_deref().map_or("", head);
        console.result(
            step,
            format_args!("{:9}  {code}  {}{detail}", step.outcome, step.run),
        );
    }
    replay_verdict(&steps)
}

pub(super) fn verify(workspace: &Workspace, console: &Console) -> Result {
    let verified = workspace.verify(console)?;
    for code in &verified.stray_folders {
        console.warning(&format!("the folder {code} is not a block of this store"));
    }
    for damage in &verified.damage {
        let block = &damage.block;
        console.result(
            damage,
            format_args!(
                "{:7}  {}/{}  ({})",
                damage.problem, block.code, damage.file, block.name
            ),
        );
    }
    let (blocks, problems) = (verified.blocks, verified.damage.len());
    let verdict = if problems == 0 {
        "all as stored".into()
    } else {
        plural(problems, "problem")
    };
    let summary = json!({ "ok": problems == 0, "blocks": blocks, "problems": problems });
    console.result(
        &summary,
        format_args!("verified {}: {verdict}", plural(blocks, "block")),
    );
    if problems > 0 {
        return Err(Error::new("the store is damaged")
            .with_hint("restore these files from a backup, and remove the extra ones"));
    }
    Ok(())
}
