//! Calling one function, for a run and for a replay alike.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};

use fgdb_store::files::{folder, real_path};
use fgdb_store::places::{SideFolders, name_in_system_file, rename_in_system_file, save_current};
use fgdb_store::records::{Argument, Gathered, Params, SYSTEM_FILE, group_arguments};
use fgdb_store::{Error, Result, StoreObserver};

use crate::blocks::current::{as_seen_by_step, explain_missing_path, join_leftovers};
use crate::blocks::declaration::NativeCode;
use crate::blocks::function::Program;
use crate::blocks::gather;
use crate::blocks::names::InputNames;
use crate::platform::tracer;
use crate::script::Script;
use crate::script::environments::{EPOCH_VARIABLE, Environments};
use crate::script::python::failure::explain_failure;
use crate::script::python::preload::{FirstStep, ForkServers};
use crate::worker::protocol::{
    Answer, Job, Mode, ModuleFolders, NativeCall, NativeRequest, Runtime, ScriptCall, Threads,
    Usage,
};
use crate::worker::supervise::Supervisor;
use crate::worker::transcript::Transcript;

/// One call. The function and the inputs are folders in `root`.
pub(crate) struct Call<'a> {
    pub(crate) root: &'a Path,
    pub(crate) program: &'a Program,
    pub(crate) function: &'a str,
    pub(crate) inputs: &'a [String],
    /// The names that some inputs are to have in their system.json.
    pub(crate) names: &'a InputNames,
    pub(crate) gathered: &'a [Gathered],
    pub(crate) params: &'a Params,
    /// The name of its result.
    pub(crate) name: &'a str,
    /// A folder in the staging folder of `root`, which holds system.json.
    pub(crate) output: &'a Path,
    /// In a replay, the names at the top of the result that was recorded.
    pub(crate) recorded: Option<&'a BTreeSet<String>>,
    pub(crate) environments: &'a Environments,
    /// Without them, `preload` is ignored.
    pub(crate) servers: Option<&'a ForkServers>,
    /// What a script finds in `SOURCE_DATE_EPOCH`. Without it, that is inherited.
    pub(crate) epoch: Option<&'a str>,
    pub(crate) modules: &'a ModuleFolders,
    pub(crate) threads: Threads,
}

/// What a call leaves for the log, however it ends.
#[derive(Default)]
pub(crate) struct Traces {
    pub(crate) transcript: Transcript,
    /// The names of what has joined the output from the current folder.
    pub(crate) joined: Vec<String>,
    /// A link in the output may lead through these, so they last until that is sealed.
    side_folders: SideFolders,
}

/// The folders that a block reads, relative to the root.
struct Inputs {
    /// One for each input, and so for each member of an input with `*`.
    folders: Vec<String>,
    /// One for each argument of its line.
    arguments: Vec<String>,
}

impl Call<'_> {
    /// Succeeds if the function does, and has written a file.
    pub(crate) fn make(&self, supervisor: Supervisor, traces: &mut Traces) -> Result {
        let folders = self.named_inputs(&mut traces.side_folders, &supervisor.observer)?;
        let arguments = self.given_inputs(&folders, &mut traces.side_folders)?;
        let inputs = Inputs { folders, arguments };
        // A built-in block writes only in its output, and a folder less makes its steps quicker.
        if self.program.is_builtin() {
            self.run(&inputs, self.root, supervisor, &mut traces.transcript)?;
            return require_output(self.output);
        }
        let current = traces.side_folders.create_current(self.output)?;
        let ended = self.run(&inputs, &current, supervisor, &mut traces.transcript);
        if let Some(usage) = &mut traces.transcript.usage {
            self.record_names(usage, &inputs.folders);
        }
        let ended = ended.map_err(|error| {
            let users_folder = env::current_dir().unwrap_or_else(|_| self.root.into());
            let printed = traces.transcript.text();
            explain_missing_path(error, &printed, &current, &[&users_folder, self.root])
        });
        // The files of a failed step are kept too.
        let joined = self.join_leftovers(&current);
        ended?;
        traces.joined = joined?;
        require_output(self.output)
    }

    fn run(
        &self,
        inputs: &Inputs,
        current: &Path,
        supervisor: Supervisor,
        transcript: &mut Transcript,
    ) -> Result {
        match self.program {
            Program::Native { code, .. } => {
                supervisor.run(&self.native_job(code, inputs, current), current, transcript)?;
                Ok(())
            }
            Program::Command(script) => {
                let call = self.script_call(script, inputs)?;
                self.run_script(script, call, current, supervisor, transcript)
            }
        }
    }

    fn join_leftovers(&self, current: &Path) -> Result<Vec<String>> {
        // Nothing must be moved through a link that has taken the output's place.
        require_folder(self.output)?;
        join_leftovers(current, self.output, self.recorded).inspect_err(|_| {
            let _ = save_current(self.output);
        })
    }

    /// The folder of each input, relative to the root: its own, or a copy with its name in `names`.
    fn named_inputs(
        &self,
        side_folders: &mut SideFolders,
        observer: &dyn StoreObserver,
    ) -> Result<Vec<String>> {
        let mut folders = self.inputs.to_vec();
        for (position, given) in folders.iter_mut().enumerate() {
            let stored = self.root.join(&*given);
            if let Some(name) = self.names.get(&position.to_string())
                && name_in_system_file(&stored).is_some_and(|own| own != *name)
            {
                let copy = side_folders.create(self.output)?;
                folder::copy(&stored, &copy, observer)?;
                rename_in_system_file(&copy, name)?;
                *given = folder::relative_name(&copy, self.root);
            }
        }
        Ok(folders)
    }

    /// Records the name in each system.json that the step has read. `folders` are its inputs.
    fn record_names(&self, usage: &mut Usage, folders: &[String]) {
        if usage.system_files.is_empty() {
            return;
        }
        let was_read = |folder: &Path| {
            usage
                .system_files
                .contains(&real_path(folder).join(SYSTEM_FILE))
        };
        for (position, input) in folders.iter().enumerate() {
            let folder = self.root.join(input);
            if was_read(&folder)
                && let Some(name) = name_in_system_file(&folder)
            {
                usage
                    .environment
                    .input_names
                    .insert(position.to_string(), name);
            }
        }
        if was_read(self.output) {
            usage.environment.own_name = Some(self.name.into());
        }
    }

    /// The folder of each argument that the block gets, relative to `root`.
    fn given_inputs(
        &self,
        inputs: &[String],
        side_folders: &mut SideFolders,
    ) -> Result<Vec<String>> {
        let mut folders = Vec::new();
        for argument in group_arguments(inputs, self.gathered) {
            match argument {
                Argument::Single(code) => folders.push(code.clone()),
                Argument::Gathered(gathered, codes) => {
                    let side = side_folders.create(self.output)?;
                    gather::write_index(&side, gathered, codes, "../..")?;
                    folders.push(folder::relative_name(&side, self.root));
                }
            }
        }
        Ok(folders)
    }

    fn native_job(&self, code: &NativeCode, inputs: &Inputs, current: &Path) -> Job {
        let is_traced = tracer::IS_AVAILABLE && !self.program.is_builtin();
        let with_current = || [self.own_folders(inputs), vec![current.into()]].concat();
        let request = NativeRequest {
            output: self.output.into(),
            inputs: self.in_root(&inputs.arguments),
            params: self.params.clone(),
        };
        Job::Native(NativeCall {
            source: code.source(&self.root.join(self.function)),
            rounds: vec![vec![request]],
            mode: Mode::Normal,
            own_folders: is_traced.then(with_current),
        })
    }

    fn own_folders(&self, inputs: &Inputs) -> Vec<PathBuf> {
        let mut own_folders = vec![self.root.join(self.function), self.output.into()];
        own_folders.extend(self.in_root(&inputs.folders));
        if !self.gathered.is_empty() {
            own_folders.extend(self.in_root(&inputs.arguments));
        }
        own_folders
    }

    fn script_call(&self, script: &Script, inputs: &Inputs) -> Result<ScriptCall> {
        let home = self.root.join(self.function);
        let own_folders = self.own_folders(inputs);
        let inputs: Vec<_> = inputs
            .arguments
            .iter()
            .map(|input| as_seen_by_step(input))
            .collect();
        let output = as_seen_by_step(&folder::relative_name(self.output, self.root));
        Ok(ScriptCall {
            runtime: script.runtime(),
            args: script.arguments(
                &as_seen_by_step(self.function),
                &inputs,
                &output,
                self.params,
            )?,
            label: script.label().into(),
            epoch: self.epoch.map(String::from),
            own_folders,
            modules: self.modules.clone(),
            threads: self.threads.clone(),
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
        transcript.is_of_console = script.prints_in_code_page();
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
        let model = FirstStep {
            root: self.root,
            script,
            call,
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
        let preloaded = server.as_ref().map(|server| &server.usage);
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

fn require_folder(output: &Path) -> Result {
    if !folder::is_real(output) {
        return Err(Error::new(
            "the block removed or replaced its output folder",
        ));
    }
    Ok(())
}

fn require_output(output: &Path) -> Result {
    require_folder(output)?;
    if folder::lacks_content(output) {
        let error = Error::new("the block reported success but wrote no file");
        return Err(error.with_hint("a block writes its result in the output folder"));
    }
    Ok(())
}
