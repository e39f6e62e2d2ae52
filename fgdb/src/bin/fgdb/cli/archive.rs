//! `export`, and `import` of an archive.

use std::path::{self, Path};

use fgdb_host::{Category, Error, Merged, Named, Record, Result, Workspace};
use indicatif::DecimalBytes;
use serde_json::json;

use crate::cli::console::Console;
use crate::cli::folded::{Folded, Part};
use crate::cli::status::warn_if_outdated;
use crate::invocation::{Invocation, absolute};
use crate::wording::{plural, some_of};

/// How many taken names get a line each.
const TAKEN_LINES: usize = 20;

pub(super) fn export(
    workspace: &Workspace,
    console: &Console,
    references: &[String],
    output: &Path,
) -> Result {
    if output.to_string_lossy().ends_with(path::is_separator) {
        return Err(Error::new("`-o` names a folder").with_hint("name the ZIP file itself"));
    }
    let exported = workspace.export(references, &absolute(output)?, console)?;
    let mut lines = Folded::new(console, false);
    let mut bytes = 0;
    for code in &exported.codes {
        let record = &workspace.record(workspace.find(code)?)?;
        lines.add(
            record,
            exported_line(workspace, record)?,
            exported_part(record),
        );
        if !record.block.dropped {
            bytes += record.block.size;
        }
    }
    lines.finish();
    warn_if_outdated(workspace, console, references)?;
    let count = exported.codes.len();
    let path = exported.path.display().to_string();
    let line = format!(
        "wrote {} ({}) to {path}",
        plural(count, "block"),
        DecimalBytes(bytes)
    );
    console.result(
        &json!({ "path": path, "blocks": count, "bytes": bytes }),
        line,
    );
    Ok(())
}

fn exported_line(workspace: &Workspace, Record { block, run, .. }: &Record) -> Result<String> {
    let (kind, what) = match (run, block.category) {
        (Some(run), _) => ("result", run.to_string()),
        (None, _) if block.is_modules() => {
            let files = workspace
                .files(block)?
                .into_iter()
                .map(|record| record.file);
            ("modules", files.collect::<Vec<_>>().join(", "))
        }
        (None, Category::Function) => ("function", block.name.clone()),
        (None, _) => ("added data", block.name.clone()),
    };
    let size = if block.dropped {
        "dropped: only its record".into()
    } else {
        DecimalBytes(block.size).to_string()
    };
    Ok(format!("{kind:10}  {}  {what}  ({size})", block.head()))
}

fn exported_part(record: &Record) -> Option<Part<'_>> {
    Some(Part {
        member: record.run.as_ref()?.member.as_ref()?,
        lead: format!("{:10}  {:8}  ", "result", "family"),
        outcome: if record.block.dropped { "dropped" } else { "" }.into(),
        notes: String::new(),
        stands_out: false,
    })
}

pub(super) fn import(
    invocation: &Invocation,
    console: &Console,
    archive: &Path,
    prefix: Option<&str>,
) -> Result {
    let workspace = invocation.open_or_create()?;
    let merged = workspace.import_archive(&absolute(archive)?, prefix, console)?;
    console.result(&merged, report(&merged).join("\n"));
    if merged.imported > 0 {
        console.aside(
            "note: none of the archive's code was run; `fgdb replay`, or a line that calls one of \
             its functions, will run it",
        );
    }
    Ok(())
}

fn report(merged: &Merged) -> Vec<String> {
    let mut lines = vec![format!("imported {}", plural(merged.imported, "block"))];
    if merged.already_imported > 0 {
        lines[0] += &format!("; {} here before", merged.already_imported);
    }
    for category in [Category::Data, Category::Function] {
        let named = merged
            .named
            .iter()
            .filter(|named| named.block.category == category);
        let names: Vec<_> = named.map(|named| named.name.clone()).collect();
        if !names.is_empty() {
            lines.push(format!(
                "new {category} names: {}",
                some_of(&names, names.len())
            ));
        }
    }
    for Named { name, block, .. } in merged.taken.iter().take(TAKEN_LINES) {
        let (category, head) = (block.category, block.head());
        lines.push(format!(
            "`{name}` keeps its meaning; the archive's {category} of that name is {head}"
        ));
    }
    if merged.taken.len() > TAKEN_LINES {
        lines.push(format!(
            "and so do {} more names",
            merged.taken.len() - TAKEN_LINES
        ));
    }
    if !merged.taken.is_empty() {
        lines.push(
            "use such a code as a REF, or import again with `--prefix` to name them all".into(),
        );
    }
    for block in &merged.still_dropped {
        lines.push(format!(
            "{block} is dropped here, and stays so; adding its content restores it"
        ));
    }
    lines
}
