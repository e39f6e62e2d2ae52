//! `init`, `add-block` and `import`, which make a store and fill it.

use fgdb_host::{Category, Observer, Result, Workspace, nearest_store};
use serde_json::json;

use crate::cli::args::AddArgs;
use crate::cli::console::{Console, added_line};
use crate::invocation::{Invocation, absolute, function_source};
use crate::wording::{head, plural};

pub(super) fn init(invocation: &Invocation, console: &Console) -> Result {
    let store = invocation.new_store()?;
    let created = Workspace::init(&store)?;
    // This refuses a store that is there, but cannot be read.
    Workspace::open(&store, invocation.config.clone())?.block_count()?;
    let path = store.display().to_string();
    let line = if created {
        format!("created a store in {path}")
    } else {
        format!("there is already a store in {path}")
    };
    console.result(&json!({ "path": path, "created": created }), line);
    Ok(())
}

/// Prints the store that a command would use, or else the one that `init` would make.
pub(super) fn locate(invocation: &Invocation, console: &Console) -> Result {
    let mut store = invocation.store.clone();
    if nearest_store(&store).is_none() {
        store = invocation.new_store()?;
    }
    let path = store.display().to_string();
    console.result(&json!({ "path": path }), &path);
    Ok(())
}

pub(super) fn add(invocation: &Invocation, console: &Console, args: AddArgs) -> Result {
    let (category, source) = match args.function {
        Some(source) => (Category::Function, function_source(&source)?),
        None => (
            Category::Data,
            absolute(&args.data.expect("one is required"))?,
        ),
    };
    let workspace = invocation.open_or_create()?;
    let added = workspace.add(category, &source, args.name.as_deref(), console)?;
    console.result(&added, added_line(&added));
    Ok(())
}

pub(super) fn import(invocation: &Invocation, console: &Console) -> Result {
    let report = Workspace::import(&invocation.store, &invocation.config, console)?;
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
    let mut line = format!("imported {}", plural(report.imported, "block"));
    if report.already_imported > 0 {
        line += &format!("; {} imported before", report.already_imported);
    }
    for (code, params) in &report.parameters {
        let pairs: Vec<_> = params
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        line += &format!("\n{} was made with {}", head(code), pairs.join(", "));
    }
    console.result(&report, line);
    if report.imported > 0 {
        console.aside(
            "note: the Python FGDB recorded no parameters, so an imported result has only a \
             function name, unless a wrapped block made it",
        );
    }
    Ok(())
}
