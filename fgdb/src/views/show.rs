//! All that is known of one block.

use fgdb_block::Parameter;
use fgdb_store::places::was_received;
use fgdb_store::records::{
    Block, Category, FileRecord, Incomplete, Member, Run, content_files, serialize_briefly,
};
use fgdb_store::{Auditor, Error, ErrorKind, Reader, Reference, Result};

use serde::Serialize;

use crate::blocks::declaration::{Declaration, NativeCode};
use crate::blocks::function::Program;
use crate::script::declared::first_line_of_notation;
use crate::worker::supervise::Supervisor;

/// All that a reference means.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Showing {
    /// Its block, or the members that were made.
    pub blocks: Vec<Shown>,
    /// The members that it means too, but that are missing.
    pub incomplete: Option<Incomplete>,
}

/// A block with its names, its files and its origin.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Shown {
    /// The block.
    #[serde(flatten)]
    pub block: Block,
    /// The names that refer to it now.
    pub names: Vec<String>,
    /// Its content.
    pub files: Vec<FileRecord>,
    /// The run that made it, with what that printed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<Run>,
    /// The text of the file that had the run's line. It is left out where several blocks are shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub study: Option<String>,
    /// For a function, what it takes.
    #[serde(flatten)]
    pub takes: Option<Takes>,
    /// Its place in the family that was asked for.
    #[serde(flatten, serialize_with = "serialize_briefly")]
    pub member: Option<Member>,
}

/// What a function says about itself.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Takes {
    /// As in `y=f(x)`.
    pub notation: Option<String>,
    /// What it does.
    pub summary: Option<String>,
    /// `None` unless it declares them.
    pub parameters: Option<Vec<Parameter>>,
}

pub(crate) fn show(store: &Reader, block: Block, supervisor: Supervisor) -> Result<Shown> {
    let mut takes = None;
    if block.category == Category::Function && !block.is_modules() {
        takes = Some(takes_of(store, &block, supervisor)?);
    }
    Ok(Shown {
        names: store.current_names(&block)?,
        files: content_files(&store.files(&block)?).cloned().collect(),
        run: store.run_of(&block)?,
        study: None,
        takes,
        member: None,
        block,
    })
}

pub(crate) fn show_all(store: &Reader, reference: &str, supervisor: Supervisor) -> Result<Showing> {
    let selection = store.select(&Reference::parse(reference))?;
    let mut blocks = Vec::new();
    for selected in &selection.blocks {
        let mut shown = show(store, store.block(&selected.code)?, supervisor)?;
        if let Some(member) = selection.member(selected) {
            shown.block.name = member.name();
            shown.member = Some(member);
        } else if let Some(line) = shown.run.as_ref().and_then(|run| run.study.as_ref()) {
            shown.study = store.study(&line.text)?;
        }
        blocks.push(shown);
    }
    Ok(Showing {
        blocks,
        incomplete: selection.incomplete,
    })
}

/// A function that cannot be opened is still shown, with a warning.
fn takes_of(store: &Reader, block: &Block, supervisor: Supervisor) -> Result<Takes> {
    let mut takes = Takes {
        notation: first_line_of_notation(&block.path),
        ..Takes::default()
    };
    match inspect(store, block, supervisor) {
        Ok(program) => {
            if let Program::Command(script) = &program {
                takes.notation = script.notation.clone().or(takes.notation);
                takes.summary.clone_from(&script.summary);
            }
            if let Some(manifest) = program.manifest() {
                takes.summary = Some(manifest.summary.clone()).filter(|text| !text.is_empty());
                let mut fixed = program.fixed_params();
                let mut parameters = manifest.parameters.clone();
                for parameter in &mut parameters {
                    parameter.default = fixed.remove(&parameter.name).or(parameter.default.take());
                }
                takes.parameters = Some(parameters);
            }
        }
        Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
        Err(error) => supervisor
            .observer
            .warning(&format!("its parameters are not known: {error}")),
    }
    Ok(takes)
}

fn inspect(store: &Reader, block: &Block, supervisor: Supervisor) -> Result<Program> {
    Auditor::new(store, &supervisor.observer).require_intact(block)?;
    let is_library = matches!(
        Declaration::read(&block.path)?,
        Declaration::Native {
            code: NativeCode::Library(_),
            ..
        }
    );
    if is_library && was_received(block) {
        return Err(Error::new(
            "it came in an archive, so its library is loaded only to be run",
        ));
    }
    Program::inspect(&block.path, supervisor)
}
