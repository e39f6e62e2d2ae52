//! `run`.

use super::args::RunArgs;
use super::console::{Console, head};
use crate::{Environment, absolute};
use fgdb_host::{Block, Error, ErrorKind, Operations, Result, RunOptions, Workspace};
use std::fs::File;

/// A last result of up to this many rows is shown.
const FEW_ROWS: usize = 10;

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
