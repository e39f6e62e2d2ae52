//! Calling one function, for a run and for a replay alike.

use std::path::{Path, PathBuf};

use crate::blocks::current::{self, Current};
use crate::blocks::declaration::NativeCode;
use crate::blocks::function::Program;
use crate::blocks::gather;
use crate::blocks::preload::{Model, Servers};
use crate::blocks::python::explain_failure;
use crate::blocks::script::Script;
use crate::model::error::{Error, Result};
use crate::model::family::{self, Argument, Gathered};
use crate::model::run::Params;
use crate::store::sides::Sides;
use crate::system::folder;
use crate::worker::environment::{EPOCH_VARIABLE, Environments};
use crate::worker::protocol::{Answer, Job, Mode, NativeCall, Runtime, ScriptCall};
use crate::worker::supervise::Supervisor;
use crate::worker::transcript::Transcript;

/// One call. The function and the inputs are folders in `root`.
pub(crate) struct Call<'a> {
    pub(crate) root: &'a Path,
    pub(crate) program: &'a Program,
    pub(crate) function: &'a str,
    pub(crate) inputs: &'a [String],
    pub(crate) gathered: &'a [Gathered],
    pub(crate) params: &'a Params,
    /// A folder below `root` that holds system.json.
    pub(crate) output: &'a Path,
    /// Otherwise `root` is its current folder.
    pub(crate) own_folder: bool,
    pub(crate) environments: &'a Environments,
    /// Without them, `preload` is ignored.
    pub(crate) servers: Option<&'a Servers>,
    /// What a script finds in `SOURCE_DATE_EPOCH`. Without it, that is inherited.
    pub(crate) epoch: Option<&'a str>,
}

/// What a call leaves for the log, however it ends.
#[derive(Default)]
pub(crate) struct Traces {
    pub(crate) transcript: Transcript,
    /// The names of what it left in a current folder of its own.
    pub(crate) leftovers: Vec<String>,
}

impl Call<'_> {
    /// Succeeds if the function does, and has written a file.
    pub(crate) fn make(&self, supervisor: Supervisor, traces: &mut Traces) -> Result {
        let mut sides = Sides::default();
        let current = Current::new(self.root, self.own_folder, self.output, &mut sides)?;
        let inputs = self.given_inputs(&mut sides)?;
        let ended = match self.program {
            Program::Native { code, .. } => {
                let job = self.native_job(code, &inputs);
                supervisor
                    .run(&job, current.path(), &mut traces.transcript)
                    .map(drop)
            }
            Program::Command(script) => {
                let call = self.script_call(script, &inputs)?;
                self.run_script(
                    script,
                    call,
                    current.path(),
                    supervisor,
                    &mut traces.transcript,
                )
            }
        };
        traces.leftovers = current.leftovers();
        ended.map_err(|error| current.explain(error, &traces.transcript.text()))?;
        require_output(self.output)
    }

    /// The folder of each input that the block gets, relative to `root`.
    fn given_inputs(&self, sides: &mut Sides) -> Result<Vec<String>> {
        let mut folders = Vec::new();
        for argument in family::arguments(self.inputs, self.gathered) {
            match argument {
                Argument::Single(code) => folders.push(code.clone()),
                Argument::Gathered(gathered, codes) => {
                    let side = sides.create(self.output)?;
                    gather::write_index(&side, gathered, codes)?;
                    folders.push(folder::relative_name(&side, self.root));
                }
            }
        }
        Ok(folders)
    }

    fn native_job(&self, code: &NativeCode, inputs: &[String]) -> Job {
        Job::Native(NativeCall {
            source: code.source(&self.root.join(self.function)),
            outputs: vec![self.output.into()],
            inputs: self.in_root(inputs),
            params: self.params.clone(),
            mode: Mode::Normal,
        })
    }

    fn script_call(&self, script: &Script, inputs: &[String]) -> Result<ScriptCall> {
        let home = self.root.join(self.function);
        let way_to = |folder: &str| current::way_to(folder, self.own_folder);
        let inputs: Vec<_> = inputs.iter().map(|input| way_to(input)).collect();
        let output = way_to(&folder::relative_name(self.output, self.root));
        Ok(ScriptCall {
            runtime: script.runtime(),
            args: script.arguments(&way_to(self.function), &inputs, &output, self.params)?,
            label: script.label().into(),
            epoch: self.epoch.map(String::from),
            own_folders: [
                self.in_root(self.inputs),
                vec![home.clone(), self.output.into()],
            ]
            .concat(),
            home,
            output: self.output.into(),
        })
    }

    fn run_script(
        &self,
        script: &Script,
        call: ScriptCall,
        current: &Path,
        supervisor: Supervisor,
        transcript: &mut Transcript,
    ) -> Result {
        let ended = if supervisor.launcher.is_some() {
            let lookup = self.environments.lookup()?;
            supervisor.run(&Job::Script { call, lookup }, current, transcript)
        } else {
            self.run_here(script, &call, current, supervisor, transcript)
        };
        if let Err(error) = ended {
            let usage = transcript
                .usage
                .as_ref()
                .filter(|_| script.runtime() == Runtime::Python);
            let python = usage.map(|usage| usage.program.as_path());
            return Err(explain_failure(error, &transcript.text(), python));
        }
        Ok(())
    }

    fn run_here(
        &self,
        script: &Script,
        call: &ScriptCall,
        current: &Path,
        supervisor: Supervisor,
        transcript: &mut Transcript,
    ) -> Result<Answer> {
        let launch = self
            .environments
            .launch(call, current, supervisor.observer)?;
        let model = Model {
            root: self.root,
            script,
            call,
            own_folder: self.own_folder,
            environments: self.environments,
        };
        let server = self
            .servers
            .and_then(|servers| servers.get(self.function, model, supervisor));
        let mut command = launch.command.clone();
        if let Some(server) = &server {
            command.fork = Some(server.fork(&command));
            // Even an empty output would make a serial run commit its earlier steps at once.
            if !server.printed.is_empty() {
                transcript.push(&server.printed, supervisor.observer);
            }
        }
        let ended = supervisor.run(&Job::Command(command), current, transcript);
        let preloaded = server.as_ref().map(|server| &server.environment);
        transcript.usage = Some(self.environments.used(launch, call, preloaded));
        ended
    }

    fn in_root(&self, folders: &[String]) -> Vec<PathBuf> {
        let whole = |name: &String| self.root.join(name).components().collect();
        folders.iter().map(whole).collect()
    }
}

/// The `epoch` of a new run: the user's own if that is set, and else the time of its start.
pub(crate) fn epoch_of(started: jiff::Timestamp) -> String {
    match std::env::var(EPOCH_VARIABLE) {
        Ok(own) if !own.is_empty() => own,
        _ => started.as_second().to_string(),
    }
}

fn require_output(output: &Path) -> Result {
    if !folder::is_real(output) {
        return Err(Error::new(
            "the block removed or replaced its output folder",
        ));
    }
    if folder::lacks_content(output) {
        let error = Error::new("the block reported success but wrote no file");
        return Err(error.with_hint("a block writes its result in the output folder"));
    }
    Ok(())
}
