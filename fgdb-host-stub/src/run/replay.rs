//! Recomputes a lineage in scratch space, and compares the bytes. The store is only read.

use std::collections::{HashMap, HashSet};
use std::fmt::{self, Display};
use std::fs;
use std::path::Path;

use serde::Serialize;

use crate::blocks::call::Call;
use crate::blocks::function::Function;
use crate::model::block::{Block, FileRecord, SYSTEM_FILE, content_files};
use crate::model::error::{Doing, Error, ErrorKind, Result};
use crate::model::run::{Record, Run};
use crate::store::Store;
use crate::store::integrity::Auditor;
use crate::store::stage::{STAGING, Stage};
use crate::system::{folder, platform};
use crate::worker::supervise::Supervisor;
use crate::worker::transcript::Transcript;

/// One step of a replay.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Replayed {
    /// The run as it was recorded.
    #[serde(flatten)]
    pub run: Run,
    /// Whether the bytes are identical.
    pub identical: bool,
    /// What happened.
    pub outcome: Outcome,
    /// What differs, or why it could not be compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

/// What replaying a step gave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Outcome {
    /// The same files, with the same bytes.
    Identical,
    /// Something else.
    Different,
    /// The block failed, or the store is damaged.
    Failed,
    /// It was not run: it is imported, or an input failed.
    Skipped,
}

impl Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Identical => "identical",
            Self::Different => "different",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
        })
    }
}

pub(crate) fn replay(store: &Store, block: Block, supervisor: Supervisor) -> Result<Vec<Replayed>> {
    let lineage = store.lineage(block)?;
    let mut auditor = Auditor::new(store, supervisor.observer);
    if let [Record { block, run: None }] = &lineage[..] {
        auditor.require_whole(block)?;
    }
    // Beside the store there is room for its data, and a sweep clears up after a crash.
    let elsewhere;
    let scratch = match Stage::new(&store.root, "replay") {
        Ok(stage) => stage,
        Err(_) => {
            let temp_dir = &supervisor.config.temp_dir;
            elsewhere = tempfile::tempdir_in(temp_dir).doing("write in", temp_dir)?;
            Stage::new(elsewhere.path(), "replay")?
        }
    };
    let mut replayer = Replayer {
        store,
        supervisor,
        auditor,
        scratch: &scratch.folder,
        functions: HashMap::new(),
    };

    let steps: Vec<_> = lineage
        .iter()
        .filter_map(|record| Some((&record.block, record.run.as_ref()?)))
        .collect();
    let last_use: HashMap<_, _> = steps
        .iter()
        .flat_map(|(block, run)| run.inputs.iter().map(|input| (input, block.seq)))
        .collect();
    let (mut replayed, mut lost) = (Vec::new(), HashSet::new());
    for (block, run) in steps {
        let (outcome, detail) = if run.params.is_none() {
            (
                Outcome::Skipped,
                Some(
                    "it is imported, and the Python FGDB recorded only the function's name".into(),
                ),
            )
        } else if run.inputs.iter().any(|input| lost.contains(input)) {
            lost.insert(&block.code);
            (
                Outcome::Skipped,
                Some("an input could not be recomputed".into()),
            )
        } else {
            match replayer.step(block, run) {
                Ok(None) => (Outcome::Identical, None),
                Ok(difference) => (Outcome::Different, difference),
                Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
                Err(error) => {
                    lost.insert(&block.code);
                    (
                        Outcome::Failed,
                        Some(
                            error.to_string()
                                + &error
                                    .hint()
                                    .map_or(String::new(), |hint| format!(" ({hint})")),
                        ),
                    )
                }
            }
        };
        for input in run
            .inputs
            .iter()
            .filter(|input| last_use[input] == block.seq)
        {
            let _ = folder::remove(&scratch.folder.join(input));
        }
        replayed.push(Replayed {
            run: run.clone(),
            identical: outcome == Outcome::Identical,
            outcome,
            detail,
        });
    }
    Ok(replayed)
}

struct Replayer<'a> {
    store: &'a Store,
    supervisor: Supervisor<'a>,
    auditor: Auditor<'a>,
    /// It stands in for the store: each block has a folder of its code here.
    scratch: &'a Path,
    functions: HashMap<String, Function>,
}

impl Replayer<'_> {
    /// Copies a stored block into the scratch space, where a block that misbehaves can do no harm.
    fn fetch(&mut self, code: &str) -> Result<Block> {
        let block = self
            .store
            .by_code(code)?
            .ok_or_else(|| Error::new(format!("the index lacks the block {code}")))?;
        self.auditor.require_whole(&block)?;
        let path = self.scratch.join(code);
        folder::remove(&path).doing("remove", &path)?;
        folder::copy(&block.path, &path, self.supervisor.observer)?;
        Ok(Block { path, ..block })
    }

    /// Recomputes one block, and returns how it differs.
    fn step(&mut self, block: &Block, run: &Run) -> Result<Option<String>> {
        let observer = self.supervisor.observer;
        observer.started(&run.to_string());
        let (code, params) = run
            .function_code
            .as_ref()
            .zip(run.params.as_ref())
            .expect("it is not imported");
        if !self.functions.contains_key(code) {
            let function = Function::open(self.fetch(code)?, self.supervisor)?;
            self.functions.insert(code.clone(), function);
        }
        for input in &run.inputs {
            if !self.scratch.join(input).exists() {
                self.fetch(input)?;
            }
        }
        // The same arguments as in the run, since a block may write them into its result.
        let output = self.scratch.join(STAGING).join(&block.code);
        fs::create_dir_all(&output).doing("create", &output)?;
        // A lost system.json is damage, which is reported below.
        let _ = fs::read(block.path.join(SYSTEM_FILE))
            .and_then(|record| fs::write(output.join(SYSTEM_FILE), record));
        let call = Call {
            root: self.scratch,
            function: &self.functions[code],
            inputs: &run.inputs,
            params,
            output: &output,
        };
        call.make(self.supervisor, &mut Transcript::default())?;

        let difference = difference(&self.store.files(block)?, &folder::seal(&output, observer)?);
        platform::rename_folder(&output, &self.scratch.join(&block.code))
            .doing("rename", &output)?;
        Ok(difference.or(self.auditor.harm(block)?.map(|damage| {
            format!(
                "it gives the recorded bytes, but in the store {} is {}",
                damage.file, damage.problem
            )
        })))
    }
}

/// The first way in which the content of two folders differs.
pub(crate) fn difference(expected: &[FileRecord], actual: &[FileRecord]) -> Option<String> {
    let mut actual: std::collections::BTreeMap<_, _> = content_files(actual)
        .map(|file| (&file.file, file))
        .collect();
    let changed = content_files(expected).find_map(|file| match actual.remove(&file.file) {
        None => Some(format!("{} was not written", file.file)),
        Some(other) => (other != file).then(|| format!("{} differs", file.file)),
    });
    changed.or_else(|| actual.keys().next().map(|file| format!("{file} is new")))
}
