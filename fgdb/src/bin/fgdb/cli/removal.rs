//! `drop`.

use fgdb_host::{Block, Category, Result, SparedBlock, ToDrop, Workspace};
use indicatif::DecimalBytes;

use crate::cli::args::DropArgs;
use crate::cli::console::Console;
use crate::wording::{NAMED, plural, some_of};

pub(super) fn drop(workspace: &Workspace, console: &Console, args: DropArgs) -> Result {
    let mut which = ToDrop::Superseded;
    if !args.superseded {
        which = ToDrop::References(args.references);
    }
    let (dropped, did, frees, can) = if args.dry_run {
        (
            workspace.dry_drop(which)?,
            "would drop",
            "would free",
            "could",
        )
    } else {
        (
            workspace.drop_blocks(which, console)?,
            "dropped",
            "freed",
            "can",
        )
    };

    let mut lines = Vec::new();
    for block in &dropped.blocks {
        lines.push(format!("{did} {} {block}", block.category));
    }
    for spared in &dropped.spared {
        lines.push(spared_line(spared, did));
    }
    let blocks = plural(dropped.blocks.len(), "block");
    lines.push(format!(
        "{frees} {} in {blocks}",
        DecimalBytes(dropped.freed)
    ));
    if !dropped.failed_folders.is_empty() {
        let folders = dropped.failed_folders.iter();
        let paths: Vec<_> = folders.map(|path| path.display().to_string()).collect();
        let steps = plural(paths.len(), "failed step");
        lines.push(format!(
            "{did} the files of {steps} too: {}",
            some_of(&paths, paths.len())
        ));
    }
    if !dropped.unreplayable.is_empty() {
        let results = plural(dropped.unreplayable.len(), "result");
        let names = named(&dropped.unreplayable);
        lines.push(format!("{results} {can} no longer be replayed: {names}"));
    }
    if !dropped.twins.is_empty() {
        lines.push(format!(
            "the same content is still in {}",
            named(&dropped.twins)
        ));
    }
    console.result(&dropped, lines.join("\n"));
    Ok(())
}

fn spared_line(spared: &SparedBlock, did: &str) -> String {
    let quoted = |names: &[String]| {
        let names: Vec<_> = names.iter().map(|name| format!("`{name}`")).collect();
        some_of(&names, names.len())
    };
    let head = spared.block.head();
    let stays = format!(
        "{head} is still {}, and `fgdb drop {head}` erases its files",
        quoted(&spared.names)
    );
    if spared.removed_names.is_empty() {
        return stays;
    }
    format!(
        "{did} only the name {}: {stays}",
        quoted(&spared.removed_names)
    )
}

/// Says that something is left of these dropped blocks, and how to erase or to keep it.
pub(super) fn unfinished_drop(blocks: &[Block]) -> Option<String> {
    let first = blocks.first()?;
    let heads: Vec<_> = blocks.iter().take(NAMED).map(Block::head).collect();
    let flag = match first.category {
        Category::Function => "-f",
        _ => "-d",
    };
    Some(format!(
        "the drop of {} was interrupted, or files have come back since: `fgdb drop {}` finishes \
         it, and `fgdb add-block {flag} FOLDER --name NAME` keeps a block whose folder is whole",
        named(blocks),
        heads.join(" ")
    ))
}

pub(super) fn named(blocks: &[Block]) -> String {
    let names: Vec<_> = blocks.iter().map(Block::to_string).collect();
    some_of(&names, names.len())
}
