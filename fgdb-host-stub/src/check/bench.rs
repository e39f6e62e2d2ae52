//! Calls a block in fresh folders, for the rules to look at.

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use fgdb_block::host::SEED;
use fgdb_block::{Manifest, Parameter};
use fgdb_store::disk::folder;
use fgdb_store::model::block::{DATA_FILE, FileRecord};

pub(crate) use fgdb_store::model::error::{Error, Result, WithPath};
use fgdb_store::model::run::Params;
use fgdb_store::staging::stage::STAGING;

use crate::blocks::call::{Call, Traces};
use crate::blocks::current::CurrentFolder;
use crate::blocks::function::Program;
use crate::blocks::source::copy_data;
use crate::script::environments::Environments;
use crate::worker::protocol::{Answer, Job, Mode, ModuleFolders, NativeCall, Threads};
use crate::worker::supervise::Supervisor;
use crate::worker::transcript::Transcript;

const RUN_LIMIT: Duration = Duration::from_secs(60);
const CANCEL_LIMIT: Duration = Duration::from_secs(5);
/// Every trial has the same, as a run and its replay have.
const EPOCH: &str = "1000000000";
const SAMPLE: &str = "data\n1\n2\n3\n";

pub(super) struct Bench<'a> {
    supervisor: Supervisor<'a>,
    subject: CheckedBlock,
    environments: Environments,
    pub(super) manifest: Manifest,
    /// A seed if the block takes one, and a value for each parameter that has no default.
    pub(super) params: Params,
    /// The block never sees these; it gets fresh copies each time.
    pub(super) inputs: Vec<PathBuf>,
    scratch: &'a Path,
    trial_count: Cell<u32>,
}

/// The block that is checked.
pub(super) struct CheckedBlock {
    /// The copy of its folder.
    pub(super) home: PathBuf,
    pub(super) program: Program,
    pub(super) modules: ModuleFolders,
}

/// How to call the block.
pub(super) struct Trial<'a> {
    /// The start of the name of the folder that holds its inputs and outputs.
    pub(super) folder: &'a str,
    pub(super) mode: Mode,
    pub(super) threads: usize,
    pub(super) params: &'a Params,
}

/// What a trial left behind.
pub(super) struct Tried {
    pub(super) answer: Answer,
    /// The files that each thread wrote.
    pub(super) outputs: Vec<Vec<FileRecord>>,
    pub(super) inputs: Vec<PathBuf>,
}

impl<'a> Bench<'a> {
    pub(super) fn new(
        supervisor: Supervisor<'a>,
        subject: CheckedBlock,
        given: &[PathBuf],
        scratch: &'a Path,
    ) -> Result<Self> {
        let count = subject.program.input_count().unwrap_or(given.len().max(1));
        if !given.is_empty() && given.len() != count {
            let message = format!("it takes {count} input(s), and -d gives {}", given.len());
            return Err(Error::new(message));
        }
        let manifest = subject.program.manifest().cloned();
        let manifest = manifest.unwrap_or_else(|| Manifest::new("", "", []));
        let inputs = numbered_folders(scratch, "input", count)?;
        for (index, input) in inputs.iter().enumerate() {
            match given.get(index) {
                Some(data) => copy_data(data, input, supervisor.observer)
                    .map_err(|error| error.within(data.display()))?,
                None => fs::write(input.join(DATA_FILE), SAMPLE).with_path("write in", input)?,
            }
        }
        Ok(Self {
            supervisor,
            subject,
            environments: Environments::new(scratch, supervisor.config),
            params: needed_params(&manifest),
            manifest,
            inputs,
            scratch,
            trial_count: Cell::new(0),
        })
    }

    /// An ordinary call, for a rule to change.
    pub(super) fn plain_trial(&self) -> Trial<'_> {
        Trial {
            folder: "trial",
            mode: Mode::Normal,
            threads: 1,
            params: &self.params,
        }
    }

    /// The files that an ordinary call writes.
    pub(super) fn plain_output(&self) -> Result<Vec<FileRecord>> {
        Ok(self.attempt(self.plain_trial())?.outputs.remove(0))
    }

    pub(super) fn attempt(&self, trial: Trial) -> Result<Tried> {
        let number = self.trial_count.get();
        self.trial_count.set(number + 1);
        let root = self.scratch.join(format!("{}{number}", trial.folder));
        let inputs = numbered_folders(&root, "in", self.inputs.len())?;
        let outputs = numbered_folders(&root.join(STAGING), "out", trial.threads)?;
        for (original, copy) in self.inputs.iter().zip(&inputs) {
            folder::copy(original, copy, &())?;
        }

        let limit = match trial.mode {
            Mode::Cancelled => CANCEL_LIMIT,
            _ => RUN_LIMIT,
        };
        let supervisor = self.supervisor.with_timeout(limit);
        let answer = match &self.subject.program {
            Program::Native { code, .. } => {
                let job = Job::Native(NativeCall {
                    source: code.source(&self.subject.home),
                    outputs: outputs.clone(),
                    inputs: inputs.clone(),
                    params: trial.params.clone(),
                    mode: trial.mode,
                });
                supervisor.run(&job, &root, &mut Transcript::default())?
            }
            Program::Command(_) => {
                self.call_script(&root, &inputs, &outputs[0], trial.params, supervisor)?;
                Answer::Done
            }
        };
        let outputs = outputs
            .iter()
            .map(|output| files(output))
            .collect::<Result<_>>()?;
        Ok(Tried {
            answer,
            outputs,
            inputs,
        })
    }

    pub(super) fn is_script(&self) -> bool {
        matches!(self.subject.program, Program::Command(_))
    }

    /// A script's arguments are relative to `root`, so it gets a copy of its folder there.
    fn call_script(
        &self,
        root: &Path,
        inputs: &[PathBuf],
        output: &Path,
        params: &Params,
        supervisor: Supervisor,
    ) -> Result {
        const FUNCTION: &str = "block";
        folder::copy(&self.subject.home, &root.join(FUNCTION), &())?;
        let inputs: Vec<_> = inputs
            .iter()
            .map(|input| folder::relative_name(input, root))
            .collect();
        let call = Call {
            root,
            program: &self.subject.program,
            function: FUNCTION,
            inputs: &inputs,
            gathered: &[],
            params,
            output,
            current: CurrentFolder::Own,
            recorded: None,
            servers: None,
            environments: &self.environments,
            epoch: Some(EPOCH),
            modules: &self.subject.modules,
            threads: Threads::Inherited,
        };
        call.make(supervisor, &mut Traces::default())
    }
}

/// Hashes the files in a folder.
pub(super) fn files(folder: &Path) -> Result<Vec<FileRecord>> {
    let mut entries = folder::entries(folder)?;
    entries.retain(|entry| entry.path.is_file());
    entries.iter().map(|entry| entry.record(&())).collect()
}

/// Creates `count` folders in `parent`.
fn numbered_folders(parent: &Path, stem: &str, count: usize) -> Result<Vec<PathBuf>> {
    let mut folders = Vec::new();
    for index in 0..count {
        let folder = parent.join(format!("{stem}{index}"));
        fs::create_dir_all(&folder).with_path("create", &folder)?;
        folders.push(folder);
    }
    Ok(folders)
}

fn needed_params(manifest: &Manifest) -> Params {
    let mut params = Params::new();
    for parameter in &manifest.parameters {
        let is_needed = parameter.default.is_none() || parameter.name == SEED;
        if is_needed && let Some(value) = allowed_value(manifest, parameter) {
            params.insert(parameter.name.clone(), value.into());
        }
    }
    params
}

/// The first of its choices, 1, and its bounds that the manifest allows.
fn allowed_value<'a>(manifest: &Manifest, parameter: &'a Parameter) -> Option<&'a str> {
    let mut candidates: Vec<&str> = parameter.choices.iter().map(String::as_str).collect();
    candidates.push("1");
    candidates.extend(parameter.min.as_deref());
    candidates.extend(parameter.max.as_deref());
    let is_allowed = |value: &&str| manifest.resolve([(&*parameter.name, *value)]).is_ok();
    candidates.into_iter().find(is_allowed)
}
