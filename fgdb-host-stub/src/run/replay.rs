//! Recomputes a lineage in scratch space, and compares the bytes. The store is only read.

use std::collections::{HashMap, HashSet};
use std::fmt::{self, Display};
use std::fs;
use std::path::Path;

use serde::Serialize;

use crate::blocks::call::{Call, Traces};
use crate::blocks::environment::Environments;
use crate::blocks::function::Function;
use crate::model::block::{Block, FileRecord};
use crate::model::error::{Error, ErrorKind, Result, WithPath, listed};
use crate::model::run::{Params, Record, Run};
use crate::run::difference::{self, Difference, Hashed};
use crate::store::integrity::Auditor;
use crate::store::scratch::Scratch;
use crate::store::stage::STAGING;
use crate::store::{Store, system_file};
use crate::system::seal::{Contents, seal};
use crate::system::{folder, platform};
use crate::worker::supervise::Supervisor;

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

/// How one step's replay ended.
struct Finding {
    outcome: Outcome,
    detail: Option<String>,
}

impl Finding {
    const IDENTICAL: Self = Self {
        outcome: Outcome::Identical,
        detail: None,
    };

    fn new(outcome: Outcome, detail: impl Into<String>) -> Self {
        let detail = Some(detail.into());
        Self { outcome, detail }
    }
}

pub(crate) fn replay(store: &Store, block: Block, supervisor: Supervisor) -> Result<Vec<Replayed>> {
    let lineage = store.lineage(block)?;
    let auditor = Auditor::thorough(store, supervisor.observer);
    if let [Record { block, run: None }] = &lineage[..] {
        auditor.require_intact(block)?;
        if block.history_lost {
            return Err(Error::new(format!(
                "{block} cannot be replayed: the record of how it was made is lost"
            )));
        }
    }
    let longest_file = longest_file_name(store, &lineage)?;
    let scratch = Scratch::new(&store.root, &supervisor.config.temp_dir, longest_file)?;
    let mut replayer = Replayer {
        store,
        supervisor,
        auditor,
        environments: &Environments::new(&store.root, supervisor.config),
        scratch: scratch.path(),
        functions: HashMap::new(),
        lost: HashSet::new(),
    };

    let last_reader = last_readers(&lineage);
    let mut replayed = Vec::new();
    for Record { block, run } in &lineage {
        let Some(run) = run else { continue };
        let Finding { outcome, detail } = replayer.step(block, run)?;
        for input in &run.inputs {
            if last_reader[input.as_str()] == block.seq {
                let _ = folder::remove(&scratch.path().join(input));
            }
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

fn longest_file_name(store: &Store, lineage: &[Record]) -> Result<usize> {
    let mut longest = 0;
    for record in lineage {
        for FileRecord { file, .. } in store.files(&record.block)? {
            longest = longest.max(platform::path_length(file.as_ref()));
        }
    }
    Ok(longest)
}

/// For the code of each input, the last block that is made from it. Its copy can go after that.
fn last_readers(lineage: &[Record]) -> HashMap<&str, i64> {
    let mut last = HashMap::new();
    for Record { block, run } in lineage {
        let Some(run) = run else { continue };
        for input in &run.inputs {
            last.insert(input.as_str(), block.seq);
        }
    }
    last
}

struct Replayer<'a> {
    store: &'a Store,
    supervisor: Supervisor<'a>,
    auditor: Auditor<'a>,
    environments: &'a Environments<'a>,
    /// It stands in for the store: each block has a folder of its code here.
    scratch: &'a Path,
    /// The functions that were opened, by code.
    functions: HashMap<String, Function>,
    /// The codes of the results that could not be recomputed.
    lost: HashSet<String>,
}

impl Replayer<'_> {
    /// Only a cancellation is an error; any other is the step's outcome.
    fn step(&mut self, block: &Block, run: &Run) -> Result<Finding> {
        let (Some(function), Some(params)) = (&run.function_code, &run.params) else {
            let detail = "it is imported, and the Python FGDB recorded only the function's name";
            return Ok(Finding::new(Outcome::Skipped, detail));
        };
        if run.inputs.iter().any(|input| self.lost.contains(input)) {
            self.lost.insert(block.code.clone());
            return Ok(Finding::new(
                Outcome::Skipped,
                "an input could not be recomputed",
            ));
        }
        self.supervisor.observer.started(&run.to_string());
        let recomputed = self.recompute(block, function, run, params);
        let mut finding = match recomputed.and_then(|contents| self.compare(block, &contents)) {
            Ok(finding) => finding,
            Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
            Err(error) => {
                self.lost.insert(block.code.clone());
                let detail = match error.hint() {
                    Some(hint) => format!("{error} ({hint})"),
                    None => error.to_string(),
                };
                Finding::new(Outcome::Failed, detail)
            }
        };
        if let Some(detail) = &mut finding.detail
            && let Some(changes) = self.changed_environment(function, run)
        {
            *detail += &format!("; the environment differs: {changes}");
        }
        Ok(finding)
    }

    fn changed_environment(&self, function: &str, run: &Run) -> Option<String> {
        let script = self.functions.get(function)?.script()?;
        let recorded = run.environment.as_ref()?;
        let changes = self
            .environments
            .changes(script, recorded, self.supervisor.observer)
            .ok()?;
        (!changes.is_empty()).then(|| listed(changes))
    }

    /// Makes the block again in the scratch space, and returns what it holds.
    fn recompute(
        &mut self,
        block: &Block,
        function: &str,
        run: &Run,
        params: &Params,
    ) -> Result<Contents> {
        let inputs = &run.inputs;
        if !self.functions.contains_key(function) {
            let opened = Function::open(self.fetch(function)?, self.supervisor)?;
            self.functions.insert(function.into(), opened);
        }
        for input in inputs {
            if !self.scratch.join(input).exists() {
                self.fetch(input)?;
            }
        }
        // The arguments are the same as in the run, since a block may write them into its result.
        let output = self.scratch.join(STAGING).join(&block.code);
        let permissions = folder::create(&output).with_path("create", &output)?;
        system_file::copy_header(&block.path, &output)?;
        let call = Call {
            root: self.scratch,
            program: &self.functions[function].program,
            function,
            inputs,
            gathered: &run.gathered,
            params,
            output: &output,
            environments: self.environments,
            epoch: run
                .environment
                .as_ref()
                .and_then(|recorded| recorded.source_date_epoch.as_deref()),
        };
        call.make(self.supervisor, &mut Traces::default())?;

        let _ = fs::set_permissions(&output, permissions.clone());
        system_file::copy_whole(&block.path, &output)?;
        let contents = seal(&output, &permissions, self.supervisor.observer)?;
        let place = self.scratch.join(&block.code);
        platform::rename_folder(&output, &place).with_path("rename", &output)?;
        Ok(contents)
    }

    fn compare(&mut self, block: &Block, contents: &Contents) -> Result<Finding> {
        let stored = Hashed {
            folder: &block.path,
            files: &self.store.files(block)?,
        };
        let recomputed = Hashed {
            folder: &self.scratch.join(&block.code),
            files: &contents.files,
        };
        let in_structure = || {
            let how = block
                .structure
                .as_ref()?
                .first_difference(&contents.structure)?;
            Some(Difference::Other { how })
        };
        let detail = match difference::find(stored, recomputed).or_else(in_structure) {
            Some(Difference::Other { how }) => how,
            // The lines were compared with the stored copy, which says nothing if that is damaged.
            Some(Difference::LineEnds { file }) if !self.auditor.is_intact(block)? => {
                format!("{file} differs")
            }
            Some(Difference::LineEnds { file }) => format!(
                "{file} differs only in its line ends (CRLF and LF); \
                 in Python, `open(..., newline=\"\")` writes the same on every system"
            ),
            None => match self.auditor.first_damage(block)? {
                Some(damage) => {
                    format!(
                        "it gives the recorded bytes, but in the store {}",
                        damage.in_words()
                    )
                }
                None => return Ok(Finding::IDENTICAL),
            },
        };
        Ok(Finding::new(Outcome::Different, detail))
    }

    /// Copies a stored block into the scratch space, where a block that misbehaves can do no harm.
    fn fetch(&mut self, code: &str) -> Result<Block> {
        let Some(block) = self.store.by_code(code)? else {
            let hint = "if its folder is in the store, `fgdb repair` takes it in";
            return Err(Error::new(format!("the index lacks the block {code}")).with_hint(hint));
        };
        self.auditor.require_intact(&block)?;
        let path = self.scratch.join(code);
        folder::remove(&path).with_path("remove", &path)?;
        folder::copy(&block.path, &path, self.supervisor.observer)?;
        Ok(Block { path, ..block })
    }
}
