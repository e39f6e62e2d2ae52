//! `graph`.

use super::args::Format;
use super::console::Console;
use crate::absolute;
use clap::ValueEnum;
use fgdb_host::{Error, Observer, Result, Workspace};
use serde_json::json;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

const PAGE_FILE: &str = "fgdb_visualization.html";

pub(super) fn graph(
    workspace: &Workspace,
    console: &Console,
    reference: Option<String>,
    format: Option<Format>,
    output: Option<PathBuf>,
) -> Result {
    let only = reference
        .map(|reference| workspace.find(&reference))
        .transpose()?;
    let extension = output
        .as_deref()
        .and_then(Path::extension)
        .and_then(|extension| extension.to_str());
    let format = format
        .or_else(|| Format::from_str(extension?, true).ok())
        .unwrap_or(Format::Html);
    let text = match format {
        Format::Html => workspace.page(only, console)?,
        Format::Dot => workspace.graphs(only)?.to_dot(),
        Format::Json => {
            serde_json::to_string(&workspace.graphs(only)?).expect("a graph is plain data") + "\n"
        }
    };
    match output.or((format == Format::Html).then(|| PAGE_FILE.into())) {
        None if console.json && format == Format::Dot => {
            console.result(&json!({ "dot": text }), "")
        }
        None => console.write(|out| out.write_all(text.as_bytes())),
        Some(path) => save(console, &absolute(path)?, &text, format == Format::Html)?,
    }
    Ok(())
}

fn save(console: &Console, path: &Path, text: &str, is_page: bool) -> Result {
    std::fs::write(path, text)
        .map_err(|error| Error::new(format!("cannot write {}: {error}", path.display())))?;
    console.result(
        &json!({ "path": path.to_string_lossy() }),
        format_args!("wrote {}", path.display()),
    );
    if is_page && !console.json && io::stdout().is_terminal() && open::that_detached(path).is_err()
    {
        console.warning("no browser could be started; open the file yourself");
    }
    Ok(())
}
