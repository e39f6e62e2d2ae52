//! `init`, `add-block` and `import`, which make a store and fill it.

use std::path::PathBuf;

use fgdb_host::{Category, Observer, Result, Workspace};
use serde_json::json;

use super::console::{Console, added_line, plural};
use crate::{Environment, absolute};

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
