//! Calls a block in fresh folders, for the rules to look at.

use crate::blocks::intake;
use crate::check::verdict::{Finding, pass};
use crate::model::block::{DATA_FILE, FileRecord};
use crate::model::error::{Doing, Error, Result};
use crate::model::run::Params;
use crate::run::replay::difference;
use crate::system::folder;
use crate::worker::protocol::{Answer, Job, Mode, Source};
use crate::worker::supervise::Supervisor;
use crate::worker::transcript::Transcript;
use fgdb_block::Manifest;
use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub(super) const RUN_LIMIT: Duration = Duration::from_secs(60);

pub(super) const CANCEL_LIMIT: Duration = Duration::from_secs(5);

pub(super) const SAMPLE: &str = "data\n1\n2\n3\n";

pub(super) struct Bench<'a> {
    pub(super) supervisor: Supervisor<'a>,
    pub(super) source: Source,
    pub(super) manifest: Manifest,
    /// A seed if the block takes one, and a value for each parameter that has no default.
    pub(super) params: Params,
    /// Never shown to the block, which gets fresh copies each time.
    pub(super) inputs: Vec<PathBuf>,
    pub(super) scratch: &'a Path,
    pub(super) trials: Cell<u32>,
}

/// How to call the block.
pub(super) struct Trial<'a> {
    pub(super) folder: &'a str,
    pub(super) mode: Mode,
    pub(super) threads: usize,
    pub(super) params: &'a Params,
}

pub(super) struct Tried {
    pub(super) answer: Answer,
    pub(super) outputs: Vec<Vec<FileRecord>>,
    pub(super) inputs: Vec<PathBuf>,
}

impl<'a> Bench<'a> {
    pub(super) fn new(
        supervisor: Supervisor<'a>,
        library: PathBuf,
        given: &[PathBuf],
        scratch: &'a Path,
    ) -> Result<Self> {
        let source = Source::Library(library);
        let interface = supervisor.inspect(source.clone(), scratch)?;
        if !given.is_empty() && given.len() != interface.input_count {
            let (notation, count) = (interface.notation, interface.input_count);
            return Err(Error::new(format!(
                "`{notation}` takes {count} input(s), and -d gives {}",
                given.len()
            )));
        }
        let inputs: Vec<_> = (0..interface.input_count)
            .map(|index| scratch.join(format!("input{index}")))
            .collect();
        for (index, input) in inputs.iter().enumerate() {
            fs::create_dir(input).doing("create", input)?;
            match given.get(index) {
                Some(data) => intake::data(data, input, supervisor.observer)
                    .map_err(|error| error.within(data.display()))?,
                None => fs::write(input.join(DATA_FILE), SAMPLE).doing("write in", input)?,
            }
        }
        let manifest = interface.manifest;
        let open = manifest
            .parameters
            .iter()
            .filter(|parameter| parameter.default.is_none() || parameter.name == "seed");
        let params = open.filter_map(|parameter| {
            let candidates = parameter.choices.iter().map(String::as_str).chain(["1"]);
            let mut candidates = candidates
                .chain(parameter.min.as_deref())
                .chain(parameter.max.as_deref());
            let allowed = candidates
                .find(|&value| manifest.resolve([(parameter.name.as_str(), value)]).is_ok());
            Some((parameter.name.clone(), allowed?.to_owned()))
        });
        Ok(Self {
            supervisor,
            source,
            params: params.collect(),
            manifest,
            inputs,
            scratch,
            trials: Cell::new(0),
        })
    }

    pub(super) fn trial(&self) -> Trial<'_> {
        Trial {
            folder: "trial",
            mode: Mode::Normal,
            threads: 1,
            params: &self.params,
        }
    }

    pub(super) fn plain(&self) -> Result<Tried> {
        self.attempt(self.trial())
    }

    pub(super) fn attempt(
        &self,
        Trial {
            folder,
            mode,
            threads,
            params,
        }: Trial,
    ) -> Result<Tried> {
        let root = self.scratch.join(format!(
            "{folder}{}",
            self.trials.replace(self.trials.get() + 1)
        ));
        let folders = |kind, count| {
            (0..count)
                .map(|index| root.join(format!("{kind}{index}")))
                .collect::<Vec<_>>()
        };
        let (inputs, outputs) = (folders("in", self.inputs.len()), folders("out", threads));
        self.inputs
            .iter()
            .zip(&inputs)
            .try_for_each(|(from, to)| folder::copy(from, to, &()))?;
        outputs
            .iter()
            .try_for_each(|output| fs::create_dir_all(output).doing("create", output))?;
        let job = Job::Run {
            source: self.source.clone(),
            outputs: outputs.clone(),
            inputs: inputs.clone(),
            params: params.clone(),
            mode,
        };
        let timeout = Some(if mode == Mode::Cancelled {
            CANCEL_LIMIT
        } else {
            RUN_LIMIT
        });
        let answer = Supervisor {
            timeout,
            ..self.supervisor
        }
        .run(&job, &root, &mut Transcript::default())?;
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

    /// Calls the block as `trial` says. If plain calls agree with each other, this one must agree too.
    pub(super) fn agrees(&self, trial: Trial, reason: &str) -> Finding {
        let tried = self.attempt(trial)?;
        let (first, second) = (self.plain()?, self.plain()?);
        let repeats = first.outputs == second.outputs;
        for output in &tried.outputs {
            let differs =
                difference(&first.outputs[0], output).filter(|_| repeats || output.is_empty());
            differs.map_or(Ok(()), |how| {
                Err(Error::new(format!("compared with a plain call, {how}")))
            })?;
        }
        pass(reason)
    }
}

pub(super) fn files(folder: &Path) -> Result<Vec<FileRecord>> {
    let entries = folder::entries(folder)?;
    entries
        .iter()
        .filter(|entry| entry.path.is_file())
        .map(|entry| entry.record(&()))
        .collect()
}
