//! `graph`.

use std::io::{self, IsTerminal};
use std::path::Path;

use clap::ValueEnum;
use fgdb_host::{Error, Observer, Result, Workspace};
use serde_json::json;

use crate::cli::args::{Format, GraphArgs};
use crate::cli::ascii_json;
use crate::cli::console::Console;
use crate::invocation::absolute;

const PAGE_FILE: &str = "fgdb_visualization.html";
const CONTENTS: &str = "note: before you send it on: it holds names, notes and parameters (paths \
    among them), the first rows and the histograms of each table, the whole tables of \
    families, and images";
const PICTURE_ENDINGS: [&str; 10] = [
    "eps", "gif", "jpeg", "jpg", "pdf", "png", "svg", "tif", "tiff", "webp",
];

pub(super) fn graph(workspace: &Workspace, console: &Console, args: GraphArgs) -> Result {
    let graphs = || match &args.reference {
        Some(reference) => workspace.graphs_of(reference),
        None => workspace.graphs(None),
    };
    let output = args.output.as_deref();
    if let Some(path) = output {
        refuse_picture(path)?;
    }
    let format = args
        .format
        .or(output.and_then(format_of))
        .unwrap_or(Format::Html);
    let text = match format {
        Format::Html => workspace.page(args.reference.as_deref(), console)?,
        Format::Dot => graphs()?.to_dot(),
        Format::Json => {
            let graphs = graphs()?;
            ascii_json::to_string(&graphs).expect("a graph is plain data") + "\n"
        }
    };

    if format == Format::Html {
        let path = absolute(output.unwrap_or(Path::new(PAGE_FILE)))?;
        save(console, &path, &text)?;
        console.aside(CONTENTS);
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

/// No viewer could open a page or a DOT file under such a name.
fn refuse_picture(path: &Path) -> Result {
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    let Some(ending) = PICTURE_ENDINGS.into_iter().find(|known| ending == *known) else {
        return Ok(());
    };
    let message = format!("`graph` writes HTML, DOT or JSON, and no {ending} file");
    let hint = format!(
        "with Graphviz, run `fgdb graph -o g.dot` and then `dot -T{ending} g.dot -o g.{ending}`"
    );
    Err(Error::new(message).with_hint(hint))
}

/// The format that a file's extension names.
fn format_of(path: &Path) -> Option<Format> {
    let ignore_case = true;
    Format::from_str(path.extension()?.to_str()?, ignore_case).ok()
}

fn save(console: &Console, path: &Path, text: &str) -> Result {
    fgdb_host::write_output(path, text)?;
    let shown = path.display().to_string();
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
