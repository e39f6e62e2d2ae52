//! `cat`.

use std::cell::Cell;
use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::ops::ControlFlow;

use fgdb_host::{Block, Error, FamilyTable, FileRecord, Observer, Result, Workspace};
use serde::{Serialize, Serializer};
use serde_json::json;

use crate::cli::console::Console;
use crate::cli::status::warn_if_outdated;
use crate::decoding::decoded;
use crate::wording::some_of;

/// What `--json` prints.
#[derive(Serialize)]
struct FileJson<'a> {
    #[serde(flatten)]
    block: &'a Block,
    file: &'a str,
    text: StreamedText<'a>,
}

pub(super) fn cat(workspace: &Workspace, console: &Console, reference: &str) -> Result {
    if let Some(table) = workspace.family_table(reference, &())? {
        warn_if_outdated(workspace, console, &[reference.into()])?;
        return print_family(console, &table);
    }
    let (block, path) = workspace.find_path(reference)?;
    let record = if path.is_empty() {
        choose(workspace, console, &block)?
    } else {
        workspace.file(&block, &path)?
    };
    // Without an observer no signal is caught, so Ctrl-C ends the printing at once.
    workspace.check_file(&block, &record, &())?;
    warn_if_outdated(workspace, console, &[reference.into()])?;
    let file = record.file;
    let path = block.path.join(&file);
    let source = File::open(&path).map_err(|error| {
        Error::new(format!("cannot read {}: {error}", path.display()))
            .with_hint("`fgdb verify` lists all damage")
    })?;
    if console.json {
        let text = StreamedText {
            file: &source,
            read_error: Cell::new(None),
        };
        console.result(
            &FileJson {
                block: &block,
                file: &file,
                text,
            },
            "",
        );
    } else if io::stdout().is_terminal() {
        // A Windows console takes only UTF-8.
        print(console, decoded(&source));
    } else {
        print(console, &source);
    }
    Ok(())
}

/// A name without brackets means the whole family, if there is one of that name.
pub(super) fn table(workspace: &Workspace, console: &Console, reference: &str) -> Result {
    let (name, file) = reference.split_at(reference.find('/').unwrap_or(reference.len()));
    let mut reference = reference.to_owned();
    if workspace.is_family(name)? {
        reference = format!("{name}[*]{file}");
    }
    let table = workspace.whole_table(&reference, &())?;
    warn_if_outdated(workspace, console, &[reference])?;
    print_family(console, &table)
}

fn print_family(console: &Console, table: &FamilyTable) -> Result {
    for note in &table.notes {
        console.note(note);
    }
    table.write_csv(|text| {
        if console.json {
            console.result(&json!({ "indices": table.indices, "text": text }), "");
        } else {
            print(console, text.as_bytes());
        }
        if console.is_open() {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    })
}

/// Names the other files too. The notation beside a result, as f0 writes it, is no rival.
fn choose(workspace: &Workspace, console: &Console, block: &Block) -> Result<FileRecord> {
    let chosen = workspace.main_file(block)?;
    let names = workspace
        .files(block)?
        .into_iter()
        .map(|record| record.file);
    let others: Vec<_> = names.filter(|name| *name != chosen.file).collect();
    if others.iter().any(|name| name != "func.txt") {
        console.aside(format_args!(
            "note: this is {}; `cat REF/FILE` prints another: {}",
            chosen.file,
            some_of(&others, others.len())
        ));
    }
    Ok(chosen)
}

fn print(console: &Console, mut bytes: impl Read) {
    console.write(|out| {
        io::copy(&mut bytes, out)?;
        Ok(())
    });
}

/// A file as one JSON string, which is never held whole.
struct StreamedText<'a> {
    file: &'a File,
    /// serde lets `fmt` fail only for the writer's sake, so a failure to read waits here.
    read_error: Cell<Option<io::Error>>,
}

impl Display for StreamedText<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = decoded(self.file);
        // The decoder fills a buffer of this size with whole characters only.
        let mut buffer = vec![0; 1 << 16];
        loop {
            match text.read(&mut buffer) {
                Ok(0) => return Ok(()),
                Ok(length) => f.write_str(&String::from_utf8_lossy(&buffer[..length]))?,
                Err(error) => {
                    self.read_error.set(Some(error));
                    return Ok(());
                }
            }
        }
    }
}

impl Serialize for StreamedText<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let written = serializer.collect_str(self)?;
        match self.read_error.take() {
            Some(error) => Err(serde::ser::Error::custom(error)),
            None => Ok(written),
        }
    }
}
