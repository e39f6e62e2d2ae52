//! `cat`.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, IsTerminal, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use fgdb_host::{Block, Error, Result, Workspace};
use serde::{Serialize, Serializer};

use super::console::Console;

pub(super) fn cat(workspace: &Workspace, console: &Console, reference: &str) -> Result {
    #[derive(Serialize)]
    struct Content<'a> {
        #[serde(flatten)]
        block: &'a Block,
        file: &'a str,
        text: Text<'a>,
    }

    let block = workspace.find(reference)?;
    let files = workspace.files(&block)?;
    let names: Vec<_> = files.iter().map(|file| file.file.as_str()).collect();
    let preferred = ["data.csv", "func.txt"]
        .into_iter()
        .find(|name| names.contains(name));
    let any_csv = names
        .iter()
        .copied()
        .find(|name| name.to_lowercase().ends_with(".csv"));
    let Some(file) = preferred
        .or(any_csv)
        .or(names.first().copied().filter(|_| names.len() == 1))
    else {
        let hint = format!(
            "its files are in {}: {}",
            block.path.display(),
            names[..names.len().min(20)].join(", ")
        );
        return Err(Error::new(format!("{block} has no CSV file")).with_hint(hint));
    };
    let path = block.path.join(file);
    let mut source = File::open(&path).map_err(|error| {
        Error::new(format!("cannot read {}: {error}", path.display()))
            .with_hint("`fgdb verify` lists all damage")
    })?;
    if console.json {
        console.result(
            &Content {
                block: &block,
                file,
                text: Text(&source, None.into()),
            },
            "",
        );
    } else if io::stdout().is_terminal() {
        // A Windows console takes only UTF-8.
        console.write(|out| io::copy(&mut decoded(&source), out).map(drop));
    } else {
        console.write(|out| io::copy(&mut source, out).map(drop));
    }
    Ok(())
}

fn decoded(file: &File) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding_rs::UTF_8))
        .bom_override(true)
        .build(file)
}

/// A file as one JSON string, streamed. serde lets `fmt` fail only for the writer's sake, so a
/// read error waits in the cell.
struct Text<'a>(&'a File, std::cell::Cell<Option<io::Error>>);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = decoded(self.0);
        let mut buffer = vec![0; 1 << 16];
        // The decoder fills a buffer of this size with whole characters only.
        while let Ok(read @ 1..) = text
            .read(&mut buffer)
            .map_err(|error| self.1.set(Some(error)))
        {
            f.write_str(&String::from_utf8_lossy(&buffer[..read]))?;
        }
        Ok(())
    }
}

impl Serialize for Text<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let written = serializer.collect_str(self)?;
        self.1
            .take()
            .map_or(Ok(written), |error| Err(serde::ser::Error::custom(error)))
    }
}
