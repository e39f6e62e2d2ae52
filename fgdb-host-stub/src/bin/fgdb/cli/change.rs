//! The commands that make or change something.

use std::fs::File;
use std::path::PathBuf;

use fgdb_host::{
    Block, Category, Error, ErrorKind, Observer, Operations, Result, RunOptions, Workspace,
};
use serde_json::json;

use super::args::RunArgs;
use super::console::{Console, added_line, head, plural};
use crate::{Environment, absolute};

/// A last result of up to this many rows is shown.
const FEW_ROWS: usize = 10;

pub(super) fn init(environment: &Environment, console: &Console) -> Result {
    let created = Workspace::init(&environment.store)?;
    environment.open()?;
    let what = if created {
        "created a store in"
    } else {
        "there is already a store in"
    };
    let path = environment.store.display().to_string();
    console.result(
        &json!({ "path": path, "created": created }),
        format_args!("{what} {path}"),
    );
    Ok(())
}

pub(super) fn add(
    environment: &Environment,
    console: &Console,
    category: Category,
    source: PathBuf,
    name: Option<String>,
) -> Result {
    let added = environment.open_or_create()?.add(
        category,
        &absolute(source)?,
        name.as_deref(),
        console,
    )?;
    console.result(&added, added_line(&added));
    Ok(())
}

pub(super) fn run(environment: &Environment, console: &Console, args: RunArgs) -> Result {
    let operations = match &args.input {
        Some(path) => {
            let file = File::open(path)
                .map_err(|error| Error::new(format!("cannot read {}: {error}", path.display())))?;
            Operations::read(&path.display().to_string(), file)?
        }
        None => Operations::read("-e", args.text.unwrap_or_default().as_bytes())?,
    };
    let mut options = RunOptions::default();
    options.functions = args
        .function
        .into_iter()
        .map(absolute)
        .collect::<Result<_>>()?;
    (options.reuse, options.timeout) = (args.reuse, args.timeout);
    if args.dry_run {
        return dry_run(environment, console, &operations, &options);
    }
    let workspace = environment.open_or_create()?;
    let results = workspace.run(&operations, &options, console)?;
    if let Some(values) = results
        .last()
        .filter(|_| !console.json)
        .and_then(|last| few_values(&workspace, last))
    {
        console.say(values);
    }
    Ok(())
}

/// The values of a result that is one short column, on one line.
fn few_values(workspace: &Workspace, block: &Block) -> Option<String> {
    let table = workspace
        .table(block, 0, FEW_ROWS, &())
        .ok()
        .filter(|table| table.count.is_some() && !table.garbled)?;
    let [column] = &table.columns[..] else {
        return None;
    };
    let line = format!("{column}: {}", table.rows.concat().join(", "));
    let is_plain = line.len() <= 250
        && !line.contains(char::is_control)
        && table.rows.iter().all(|row| row.len() == 1);
    is_plain.then_some(line)
}

fn dry_run(
    environment: &Environment,
    console: &Console,
    operations: &Operations,
    options: &RunOptions,
) -> Result {
    // A named store that a real run would create is stood in for by an empty one.
    let stand_in;
    let workspace = match environment.open() {
        Err(error) if error.kind() == ErrorKind::NotFound && environment.store_is_named => {
            stand_in = tempfile::tempdir_in(&environment.config.temp_dir)
                .map_err(|error| Error::new(format!("cannot make a temporary folder: {error}")))?;
            Environment {
                store: stand_in.path().into(),
                ..environment.clone()
            }
            .open_or_create()?
        }
        opened => opened?,
    };
    for step in workspace.dry_run(operations, options, console)? {
        let remark = match &step.reuses {
            Some(code) => format!("  (would reuse {})", head(code)),
            None if step.draws_seed => "  (would draw a seed)".into(),
            None => String::new(),
        };
        console.result(&step, format_args!("line {}: {step}{remark}", step.line));
    }
    Ok(())
}

pub(super) fn import(environment: &Environment, console: &Console) -> Result {
    let report = Workspace::import(&environment.store, &environment.config, console)?;
    for code in &report.unrecorded_folders {
        console.warning(&format!(
            "the folder {code} is not in fgdb.pickle, and is left as it is"
        ));
    }
    for code in &report.missing_folders {
        console.warning(&format!(
            "the folder of {code} is gone, so its record is left out"
        ));
    }
    let earlier = if report.already_imported > 0 {
        format!("; {} imported before", report.already_imported)
    } else {
        String::new()
    };
    console.result(
        &report,
        format_args!("imported {}{earlier}", plural(report.imported, "block")),
    );
    if report.imported > 0 {
        console
            .note("note: imported results have only a function name; the Python FGDB recorded no parameters");
    }
    Ok(())
}

pub(super) fn wrap(
    environment: &Environment,
    console: &Console,
    library: PathBuf,
    output: PathBuf,
) -> Result {
    let output = absolute(output)?;
    let name = fgdb_host::wrap(&absolute(library)?, &output, &environment.config, console)?;
    let path = output.display().to_string();
    console.result(
        &json!({ "name": name, "path": path }),
        format_args!("wrapped `{name}` in {path}"),
    );
    Ok(())
}
