//! Calls a block in fresh folders, for the rules to look at.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, slice};

use fgdb_block::Manifest;
use fgdb_store::files::{folder, retrying};
use fgdb_store::places::STAGING;
use fgdb_store::records::{DATA_FILE, FileRecord};
use fgdb_store::{Error, Result, WithPath};

use crate::blocks::call::{Call, Traces};
use crate::blocks::function::Program;
use crate::blocks::names::InputNames;
use crate::blocks::source::copy_data;
use crate::check::cases::{Case, Obstacle};
use crate::script::environments::Environments;
use crate::worker::protocol::{
    Answer, Job, Mode, ModuleFolders, NativeCall, NativeRequest, Threads,
};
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
    pub(super) plain: Case,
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
    /// These are called at the same time, in one process.
    pub(super) cases: &'a [Case],
    /// How many times that is done.
    pub(super) rounds: usize,
}

/// What a trial left behind.
pub(super) struct Tried {
    pub(super) answer: Answer,
    /// The files that each call wrote, round after round.
    pub(super) outputs: Vec<Vec<FileRecord>>,
    /// The inputs of the first case.
    pub(super) inputs: Vec<PathBuf>,
}

impl<'a> Trial<'a> {
    /// One ordinary call, for a rule to change.
    pub(super) fn of(case: &'a Case) -> Self {
        Self {
            folder: "trial",
            mode: Mode::Normal,
            cases: slice::from_ref(case),
            rounds: 1,
        }
    }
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
        let mut plain = Case::plain(&manifest);
        let mut bare = plain.with_seed_alone();
        for case in [&mut plain, &mut bare] {
            case.params.extend(subject.program.fixed_params());
        }
        let inputs = numbered_folders(scratch, "input", count)?;
        for (index, input) in inputs.iter().enumerate() {
            match given.get(index) {
                Some(data) => copy_data(data, input, supervisor.observer)
                    .map_err(|error| error.within(data.display()))?,
                None => fs::write(input.join(DATA_FILE), SAMPLE).with_path("write in", input)?,
            }
        }
        let mut bench = Self {
            supervisor,
            subject,
            environments: Environments::new(scratch, supervisor.config),
            plain,
            manifest,
            inputs,
            scratch,
            trial_count: Cell::new(0),
        };
        // A manifest does not say whether a parameter with no default is required.
        if bare.params != bench.plain.params && bench.output_of(&bare).is_ok() {
            bench.plain = bare;
        }
        Ok(bench)
    }

    /// The files that one call by itself writes.
    pub(super) fn output_of(&self, case: &Case) -> Result<Vec<FileRecord>> {
        Ok(self.attempt(Trial::of(case))?.outputs.remove(0))
    }

    /// The files that an ordinary call writes.
    pub(super) fn plain_output(&self) -> Result<Vec<FileRecord>> {
        self.output_of(&self.plain)
    }

    pub(super) fn attempt(&self, trial: Trial) -> Result<Tried> {
        let number = self.trial_count.get();
        self.trial_count.set(number + 1);
        let root = self.scratch.join(format!("{}{number}", trial.folder));
        let rounds = self.prepare(&root, &trial)?;
        let inputs = rounds[0][0].inputs.clone();
        let requests = rounds.iter().flatten();
        let outputs: Vec<_> = requests.map(|request| request.output.clone()).collect();

        let limit = match trial.mode {
            Mode::Cancelled | Mode::OnlyCancelled => CANCEL_LIMIT,
            _ => RUN_LIMIT * trial.cases.len() as u32,
        };
        let supervisor = self.supervisor.with_timeout(limit);
        let answer = match &self.subject.program {
            Program::Native { code, .. } => {
                let job = Job::Native(NativeCall {
                    own_folders: None,
                    source: code.source(&self.subject.home),
                    rounds,
                    mode: trial.mode,
                });
                supervisor.run(&job, &root, &mut Transcript::default())?
            }
            Program::Command(_) => {
                self.call_script(&root, &rounds[0][0], supervisor)?;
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

    /// Makes the folders of each call. The rounds of a case share its inputs.
    fn prepare(&self, root: &Path, trial: &Trial) -> Result<Vec<Vec<NativeRequest>>> {
        let mut rounds: Vec<_> = (0..trial.rounds).map(|_| Vec::new()).collect();
        for (number, case) in trial.cases.iter().enumerate() {
            let inputs = numbered_folders(root, &format!("in{number}-"), self.inputs.len())?;
            if case.obstacle != Some(Obstacle::EmptyInputs) {
                for (original, copy) in self.inputs.iter().zip(&inputs) {
                    folder::copy(original, copy, &())?;
                    repeat_last_row(&copy.join(DATA_FILE), case.extra_rows)?;
                }
            }
            let stem = format!("out{number}-");
            let outputs = numbered_folders(&root.join(STAGING), &stem, trial.rounds)?;
            for (round, output) in rounds.iter_mut().zip(outputs) {
                if case.obstacle == Some(Obstacle::BlockedOutput) {
                    retrying::remove_empty_folder(&output).with_path("remove", &output)?;
                    fs::write(&output, "").with_path("write", &output)?;
                }
                round.push(NativeRequest {
                    output,
                    inputs: inputs.clone(),
                    params: case.params.clone(),
                });
            }
        }
        Ok(rounds)
    }

    pub(super) fn is_script(&self) -> bool {
        matches!(self.subject.program, Program::Command(_))
    }

    /// A script's arguments are relative to `root`, so it gets a copy of its folder there.
    fn call_script(&self, root: &Path, request: &NativeRequest, supervisor: Supervisor) -> Result {
        const FUNCTION: &str = "block";
        folder::copy(&self.subject.home, &root.join(FUNCTION), &())?;
        let inputs: Vec<_> = request
            .inputs
            .iter()
            .map(|input| folder::relative_name(input, root))
            .collect();
        let call = Call {
            root,
            program: &self.subject.program,
            function: FUNCTION,
            inputs: &inputs,
            names: &InputNames::new(),
            name: "y",
            gathered: &[],
            params: &request.params,
            output: &request.output,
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

fn repeat_last_row(table: &Path, times: usize) -> Result {
    if times == 0 || !table.is_file() {
        return Ok(());
    }
    let text = fs::read(table).with_path("read", table)?;
    let rows = text.trim_ascii_end();
    let last_start = rows.iter().rposition(|&byte| byte == b'\n').unwrap_or(0);
    let longer = [rows, &rows[last_start..].repeat(times), b"\n"].concat();
    // The copy may be read-only.
    retrying::remove_file(table).with_path("remove", table)?;
    fs::write(table, longer).with_path("write", table)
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
