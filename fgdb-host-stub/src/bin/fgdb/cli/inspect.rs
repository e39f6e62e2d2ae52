//! The commands that only look.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use encoding_rs_io::DecodeReaderBytesBuilder;
use fgdb_host::{Block, Error, Observer, Record, Result, Run, Status, Verdict, Workspace};
use indicatif::DecimalBytes;
use serde::{Serialize, Serializer};
use serde_json::json;

use super::args::Format;
use super::console::{Console, head, plural};
use crate::{Environment, absolute, replay_verdict};

const PAGE_FILE: &str = "fgdb_visualization.html";

pub(super) fn list(workspace: &Workspace, console: &Console) -> Result {
    for offset in (0..workspace.block_count()?)
        .step_by(1000)
        .take_while(|_| console.is_open())
    {
        for (block, names) in workspace.blocks(offset, 1000)? {
            let remark = match &names[..] {
                [] => "  (by code only)".into(),
                [only] if *only == block.name => String::new(),
                _ => format!("  (named {})", names.join(", ")),
            };
            let mut object = json!(block);
            object["names"] = json!(names);
            let size = DecimalBytes(block.size).to_string();
            console.result(
                &object,
                format_args!(
                    "{}  {:8}  {size:>9}  {}{remark}",
                    block.head(),
                    block.category,
                    block.name
                ),
            );
        }
    }
    Ok(())
}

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

pub(super) fn log(workspace: &Workspace, console: &Console) -> Result {
    for run in workspace.runs().take_while(|_| console.is_open()) {
        let run = run?;
        let code = run.code.as_deref().map_or("", head);
        let mut text = format!(
            "{:20}  {:6}  {code:8}  {run}",
            time(run.finished.as_deref()),
            run.status
        );
        if run.params.is_none() {
            text += "  (imported: no parameters were recorded)";
        }
        if run.status == Status::Failed {
            text += &format!("\n    error: {}", run.error.as_deref().unwrap_or_default());
            text.extend(run.output.lines().map(|line| format!("\n    | {line}")));
        }
        console.result(&run, text);
    }
    Ok(())
}

pub(super) fn lineage(workspace: &Workspace, console: &Console, reference: &str) -> Result {
    let block = workspace.find(reference)?;
    if !block.is_called(reference) {
        console.note(format_args!(
            "note: `{reference}` reused {block}, which was made from the same content"
        ));
    }
    for record in workspace
        .lineage(block)?
        .iter()
        .take_while(|_| console.is_open())
    {
        let Record { block, run, .. } = record;
        let when = time(block.created.as_deref());
        match run {
            Some(run) => console.result(
                record,
                format_args!("{}  {run}\n          {when}, {}", block.head(), origin(run)),
            ),
            None => console.result(
                record,
                format_args!(
                    "{}  {}\n          {when}, added as {}",
                    block.head(),
                    block.name,
                    block.category
                ),
            ),
        }
    }
    Ok(())
}

fn origin(run: &Run) -> String {
    let function = match (&run.function_code, &run.function_version) {
        (Some(code), Some(version)) => format!("by {} {version} ({})", run.function, head(code)),
        (Some(code), None) => format!("by {} ({})", run.function, head(code)),
        (None, _) if run.inputs.is_empty() => {
            "imported: only the function's name was recorded, and its input could not be imported"
                .into()
        }
        (None, _) => "imported: only the function's name was recorded, and no parameters".into(),
    };
    let inputs: Vec<_> = run.inputs.iter().map(|code| head(code)).collect();
    if inputs.is_empty() {
        function
    } else {
        format!("{function}, from {}", inputs.join(", "))
    }
}

/// To the second, in UTC.
fn time(time: Option<&str>) -> String {
    time.and_then(|time| time.get(..19))
        .map_or("time unknown".into(), |time| format!("{time}Z"))
}

pub(super) fn replay(workspace: &Workspace, console: &Console, reference: &str) -> Result {
    let block = workspace.find(reference)?;
    let steps = workspace.replay(block.clone(), console)?;
    if steps.is_empty() {
        console.say(format_args!(
            "{block} was added, not computed, and is as it was stored"
        ));
    }
    for step in &steps {
        let detail = step
            .detail
            .as_ref()
            .map_or(String::new(), |detail| format!(": {detail}"));
        let code = step.run.code.as_deref().map_or("", head);
        console.result(
            step,
            format_args!("{:9}  {code}  {}{detail}", step.outcome, step.run),
        );
    }
    replay_verdict(&steps)
}

pub(super) fn verify(workspace: &Workspace, console: &Console) -> Result {
    let verified = workspace.verify(console)?;
    for code in &verified.stray_folders {
        console.warning(&format!("the folder {code} is not a block of this store"));
    }
    for damage in &verified.damage {
        let block = &damage.block;
        console.result(
            damage,
            format_args!(
                "{:7}  {}/{}  ({})",
                damage.problem, block.code, damage.file, block.name
            ),
        );
    }
    let (blocks, problems) = (verified.blocks, verified.damage.len());
    let verdict = if problems == 0 {
        "all as stored".into()
    } else {
        plural(problems, "problem")
    };
    let summary = json!({ "ok": problems == 0, "blocks": blocks, "problems": problems });
    console.result(
        &summary,
        format_args!("verified {}: {verdict}", plural(blocks, "block")),
    );
    if problems > 0 {
        return Err(Error::new("the store is damaged")
            .with_hint("restore these files from a backup, and remove the extra ones"));
    }
    Ok(())
}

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

pub(super) fn check(
    environment: &Environment,
    console: &Console,
    path: PathBuf,
    inputs: Vec<PathBuf>,
) -> Result {
    let inputs: Vec<_> = inputs.into_iter().map(absolute).collect::<Result<_>>()?;
    let checks = fgdb_host::check(&absolute(path)?, &inputs, &environment.config, console)?;
    for check in &checks {
        console.result(
            check,
            format_args!("{:14}  {:16}  {}", check.status, check.check, check.reason),
        );
    }
    match checks
        .iter()
        .filter(|check| check.status == Verdict::Fail)
        .count()
    {
        0 => Ok(()),
        failed => Err(Error::new(format!(
            "the block failed {}",
            plural(failed, "check")
        ))),
    }
}
