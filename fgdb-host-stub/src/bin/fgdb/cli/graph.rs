//! `graph`.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::Path;

use clap::ValueEnum;
use fgdb_host::{Error, Observer, Result, Workspace};
use serde_json::json;

use crate::cli::args::{Format, GraphArgs};
use crate::cli::console::Console;
use crate::environment::absolute;

const PAGE_FILE: &str = "fgdb_visualization.html";

pub(super) fn graph(workspace: &Workspace, console: &Console, args: GraphArgs) -> Result {
    let only = match &args.reference {
        Some(reference) => Some(workspace.find(reference)?),
        None => None,
    };
    let output = args.output.as_deref();
    let format = args
        .format
        .or(output.and_then(format_of))
        .unwrap_or(Format::Html);
    let text = match format {
        Format::Html => workspace.page(only, console)?,
        Format::Dot => workspace.graphs(only)?.to_dot(),
        Format::Json => {
            let graphs = workspace.graphs(only)?;
            serde_json::to_string(&graphs).expect("a graph is plain data") + "\n"
        }
    };

    if format == Format::Html {
        let path = absolute(output.unwrap_or(Path::new(PAGE_FILE)))?;
        save(console, &path, &text)?;
        show_in_browser(console, &path);
    } else if let Some(path) = output {
        save(console, &absolute(path)?, &text)?;
    } else if format == Format::Dot && console.json {
        console.result(&json!({ "dot": text }), "");
    } else {
        console.write(|out| out.write_all(text.as_bytes()));
    }
    Ok(())
}

/// The format that a file's extension names.
fn format_of(path: &Path) -> Option<Format> {
    let ignore_case = true;
    Format::from_str(path.extension()?.to_str()?, ignore_case).ok()
}

fn save(console: &Console, path: &Path, text: &str) -> Result {
    let shown = path.display().to_string();
    if let Err(error) = fs::write(path, text) {
        return Err(Error::new(format!("cannot write {shown}: {error}")));
    }
    console.result(&json!({ "path": shown }), format_args!("wrote {shown}"));
    Ok(())
}

/// Only a person at a terminal wants a window to open.
fn show_in_browser(console: &Console, path: &Path) {
    if console.json || !io::stdout().is_terminal() {
        return;
    }
    if open::that_detached(path).is_err() {
        console.warning("no browser could be started; open the file yourself");
    }
}
