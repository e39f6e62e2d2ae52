//! `verify` and `repair`.

use std::collections::{BTreeMap, BTreeSet};

use fgdb_host::{Damage, Error, Observer, RemoteStage, Repaired, Result, Verified, Workspace};
use serde_json::json;

use crate::cli::console::Console;
use crate::cli::removal::unfinished_drop;
use crate::invocation::Invocation;
use crate::wording::{plural, some_of};

/// How many blocks a note names.
const NAMED_BLOCKS: usize = 10;

pub(super) fn verify(workspace: &Workspace, console: &Console) -> Result {
    let verified = workspace.verify(console)?;
    warn_of_strays(console, &verified.stray_folders);
    for folder in &verified.kept_folders {
        let folder = folder.display();
        console.warning(&format!(
            "{folder} has the output of a step that could not be stored, or damaged files that \
             a restore has replaced"
        ));
    }
    for block in &verified.waiting_blocks {
        console.warning(&format!(
            "{block} is whole, but its command could not record it; `fgdb repair`, or any other \
             command that writes, takes it in"
        ));
    }
    warn_of_remote_stages(console, &verified.remote_stages);
    for litter in &verified.litter {
        console.warning(&format!(
            "litter, which is ignored, is {}: {}",
            litter.problem,
            damaged_path(litter)
        ));
    }
    for damage in &verified.damage {
        console.result(
            damage,
            format_args!("{:7}  {}", damage.problem, damaged_path(damage)),
        );
    }
    for path in &verified.awaited_files {
        let problem = if path.exists() { "changed" } else { "missing" };
        console.result(
            &json!({ "file": path, "problem": problem }),
            format_args!("{problem:7}  {}", path.display()),
        );
    }

    let problems = verified.damage.len() + verified.awaited_files.len();
    let verdict = match problems {
        0 => "all as stored".into(),
        _ => plural(problems, "problem"),
    };
    let summary = json!({ "ok": problems == 0, "blocks": verified.blocks, "problems": problems });
    let blocks = plural(verified.blocks as usize, "block");
    console.result(&summary, format_args!("verified {blocks}: {verdict}"));
    if problems > 0 {
        return Err(Error::new("the store is damaged").with_hint(remedy(&verified)));
    }
    Ok(())
}

fn remedy(
    Verified {
        damage,
        awaited_files,
        ..
    }: &Verified,
) -> String {
    let (of_dropped, of_others): (Vec<_>, Vec<_>) =
        damage.iter().partition(|damage| damage.block.dropped);
    let mut steps = Vec::new();
    if !awaited_files.is_empty() {
        steps.push(
            "wait for the journal's files if the store is being copied or synced, or restore them \
             from a backup; `fgdb repair` goes on without them"
                .into(),
        );
    } else {
        let causes: BTreeSet<_> = of_others
            .iter()
            .filter_map(|one| one.likely_cause())
            .collect();
        steps.extend(causes.into_iter().take(NAMED_BLOCKS));
    }
    if of_others.iter().any(|damage| !damage.is_repairable()) {
        steps.push("restore these files from a backup, and remove the extra ones".into());
    }
    if of_others.iter().any(|damage| damage.is_repairable()) {
        steps.push(
            "`fgdb repair` takes in what is unindexed, \
             and puts back empty folders and executable bits"
                .into(),
        );
    }
    let mut unfinished: Vec<_> = of_dropped.iter().map(|one| one.block.clone()).collect();
    unfinished.dedup_by_key(|block| block.code.clone());
    steps.extend(unfinished_drop(&unfinished));
    steps.join("; ")
}

pub(super) fn repair(invocation: &Invocation, console: &Console) -> Result {
    let repaired = Workspace::repair(&invocation.store, &invocation.config, console)?;
    warn_of_strays(console, &repaired.stray_folders);
    console.result(&repaired, deeds(&repaired).join("\n"));
    if let Some(warning) = unfinished_drop(&repaired.unfinished_drops) {
        console.warning(&warning);
    }
    for loss in losses(&repaired) {
        console.say(format_args!("not recovered: {loss}"));
    }
    Ok(())
}

fn deeds(repaired: &Repaired) -> Vec<String> {
    let mut lines = Vec::new();
    let blocks = plural(repaired.recovered, "block");
    if repaired.rebuilt {
        lines.push(format!("made the journal again from {blocks}"));
    } else if repaired.recovered > 0 {
        lines.push(format!("took {blocks} into the journal"));
    }
    if let Some(path) = &repaired.old_index {
        lines.push(format!("the old index is kept as {}", path.display()));
    }
    for damage in &repaired.mended {
        lines.push(format!("mended   {}", damaged_path(damage)));
    }
    for path in &repaired.given_up {
        lines.push(format!("the store goes on without {}", path.display()));
    }
    for block in &repaired.unfinished_drops {
        lines.push(format!("left the files of the dropped block {block}"));
    }
    if lines.is_empty() {
        lines.push("nothing to repair; `fgdb verify` checks the files themselves".into());
    }
    lines
}

fn losses(repaired: &Repaired) -> Vec<String> {
    let mut losses = Vec::new();
    if repaired.rebuilt || !repaired.given_up.is_empty() {
        losses.push(
            "any failed runs and names bound by reuse that the lost records held; such a name means \
             its last computed version or nothing, and a family its last definition that computed \
             a member, until `fgdb run --reuse` binds it again"
                .into(),
        );
    }
    let without_history = &repaired.without_history;
    if !without_history.is_empty() {
        let named = without_history.iter().take(NAMED_BLOCKS);
        let mut names: Vec<_> = named.map(ToString::to_string).collect();
        if without_history.len() > NAMED_BLOCKS {
            names.push("...".into());
        }
        losses.push(format!(
            "the runs of {} (whose system.json has no sound description, or whose input's \
             folder is gone): {}",
            plural(without_history.len(), "block"),
            names.join(", ")
        ));
    }
    if repaired.hashed_anew > 0 {
        losses.push(format!(
            "the hashes of {} (whose system.json has no sound description), \
             whose files were taken as they are now",
            plural(repaired.hashed_anew, "block")
        ));
    }
    if repaired.rebuilt && !repaired.stray_folders.is_empty() {
        losses.push(format!(
            "{} without a readable system.json; if one was a block, its name now means an older \
             version or nothing",
            plural(repaired.stray_folders.len(), "folder")
        ));
    }
    losses
}

fn damaged_path(Damage { block, file, .. }: &Damage) -> String {
    format!("{}/{file}  ({})", block.code, block.name)
}

fn warn_of_strays(console: &Console, codes: &[String]) {
    for code in codes {
        console.warning(&format!("the folder {code} is not a block of this store"));
    }
}

/// One line for each machine, since a job may have a stage for each of its steps.
fn warn_of_remote_stages(console: &Console, stages: &[RemoteStage]) {
    let mut by_machine: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for stage in stages {
        let lock_files = by_machine.entry(&stage.machine).or_default();
        lock_files.push(stage.lock_file.display().to_string());
    }
    for (machine, lock_files) in by_machine {
        console.warning(&format!(
            "a command on `{machine}` has unfinished work in the store; if that command has ended, \
             run `fgdb repair` on that machine, or first remove {}",
            some_of(&lock_files, lock_files.len())
        ));
    }
}
