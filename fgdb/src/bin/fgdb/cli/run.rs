//! `run`.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use fgdb_host::{Block, Error, ErrorKind, Operations, Planned, Result, RunOptions, Workspace};

use crate::cli::args::{RunArgs, Words};
use crate::cli::console::Console;
use crate::cli::folded::{Folded, Part};
use crate::invocation::{Invocation, absolute, function_source};
use crate::wording::head;

/// A last result of up to this many rows is shown, if it fits on a line.
const FEW_ROWS: usize = 10;
const LINE_BYTES: usize = 250;
/// As the operation file, this stands for the standard input.
const STDIN: &str = "-";

pub(super) fn run(invocation: &Invocation, console: &Console, args: RunArgs) -> Result {
    let folder = folder_of_text(&args)?;
    let operations = read_operations(&args)?.with_files_from(&folder);
    let mut invocation = invocation.clone();
    if operations.is_study() {
        invocation.fall_back_on_store_in(&folder)?;
    }
    let invocation = &invocation;
    let mut options = RunOptions::default();
    for path in &args.function {
        options.functions.push(function_source(path)?);
    }
    options.reuse = args.reuse;
    options.timeout = args.timeout;
    options.jobs = args.parallel.jobs;
    options.keep_going = args.keep_going;
    options.note = args.note;
    if let Some(Words(words)) = args.launcher {
        options.launcher = words.into_iter().map(OsString::from).collect();
    }
    if args.dry_run {
        let mut lines = Folded::new(console, args.members);
        let planned = dry_run(invocation, console, &operations, &options, |step| {
            lines.add(&step, planned_line(&step), planned_part(&step));
        });
        lines.finish();
        return planned;
    }
    let workspace = invocation.open_or_create()?;
    let results = workspace.run(&operations, &options, console)?;
    if !console.json
        && let Some(last) = results.last()
        && !operations.ends_with_sweep()
        && let Some(values) = few_values(&workspace, last)
    {
        console.say(values);
    }
    Ok(())
}

/// The folder from which the paths in the text start.
fn folder_of_text(args: &RunArgs) -> Result<PathBuf> {
    let Some(file) = args.input.as_ref().filter(|file| *file != STDIN) else {
        return absolute(Path::new("."));
    };
    let mut folder = absolute(file)?;
    folder.pop();
    Ok(folder)
}

fn read_operations(args: &RunArgs) -> Result<Operations> {
    let Some(path) = &args.input else {
        let text = args.text.as_deref().expect("one is required");
        return Operations::read("-e", text.as_bytes());
    };
    if path == STDIN {
        return Operations::read("operations", io::stdin().lock());
    }
    Operations::open(path)
}

/// The values of a result that is one short column, on one line, unless reading it took a guess.
fn few_values(workspace: &Workspace, block: &Block) -> Option<String> {
    let table = workspace.table(block, 0, FEW_ROWS, &()).ok()?;
    let [column] = &table.columns[..] else {
        return None;
    };
    let is_whole = table.count.is_some() && table.notes.is_empty();
    let is_one_column = table.rows.iter().all(|row| row.len() == 1);
    let line = format!("{column}: {}", table.rows.concat().join(", "));
    let fits = line.len() <= LINE_BYTES && !line.contains(char::is_control);
    (is_whole && is_one_column && fits).then_some(line)
}

fn dry_run(
    invocation: &Invocation,
    console: &Console,
    operations: &Operations,
    options: &RunOptions,
    each: impl FnMut(Planned),
) -> Result {
    match invocation.open() {
        Ok(workspace) => workspace.dry_run(operations, options, console, each),
        // An empty store stands in for one that a real run would create.
        Err(error) if error.kind() == ErrorKind::NotFound && invocation.store_is_named => {
            let folder = tempfile::tempdir_in(&invocation.config.temp_dir)
                .map_err(|error| Error::new(format!("cannot make a temporary folder: {error}")))?;
            Workspace::init(folder.path())?;
            let stand_in = Workspace::open(folder.path(), invocation.config.clone())?;
            stand_in.dry_run(operations, options, console, each)
        }
        Err(error) => Err(error),
    }
}

fn planned_line(step: &Planned) -> String {
    let mut line = format!("line {}: {step}", step.line);
    if let Some(code) = &step.reuses {
        line += &format!("  (would reuse {})", head(code));
    } else if step.draws_seed {
        line += "  (would draw a seed)";
    }
    line
}

fn planned_part(step: &Planned) -> Option<Part<'_>> {
    let outcome = match step.reuses {
        Some(_) => "would be reused",
        None if step.draws_seed => "would draw a seed",
        None => "",
    };
    Some(Part {
        member: step.member.as_ref()?,
        lead: format!("line {}: ", step.line),
        outcome: outcome.into(),
        notes: String::new(),
        stands_out: false,
    })
}
