//! Finds the program of a script, records what it ran with, and tells what has changed since.

mod imports;
mod interpreter;
mod packages;
mod probe;

use std::collections::HashMap;
use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use serde_json::json;

use crate::model::config::Config;
use crate::model::environment::Environment;
use crate::model::error::{Error, Result, WithPath};
use crate::model::observer::Observer;
use crate::store::scratch::Scratch;
use crate::system::{digest, folder};
use crate::worker::environment::imports::Recorded;
use crate::worker::environment::interpreter::{Interpreter, Start};
use crate::worker::environment::packages::Packages;
use crate::worker::protocol::{
    Answer, CommandCall, ImportTimes, Job, Lookup, Runtime, ScriptCall, Usage, Variables,
};
use crate::worker::supervise::Supervisor;
use crate::worker::transcript::Transcript;

/// Many libraries write this time into their files in place of the clock's.
pub(crate) const EPOCH_VARIABLE: &str = "SOURCE_DATE_EPOCH";
pub(crate) const RECORD_VARIABLE: &str = "FGDB_IMPORTS";
/// A launched worker gets this long to say what it would import.
const LONGEST_LOOK: Duration = Duration::from_secs(300);

/// What the steps of one command share. Python is looked for once, when it is first needed.
pub(crate) struct Environments {
    /// The store's folder. A launched worker has none, since it takes no locks there.
    root: Option<PathBuf>,
    python: PathBuf,
    temp_dir: PathBuf,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    interpreter: Option<Interpreter>,
    packages: Packages,
    /// Every other program, by its name in a command.
    programs: HashMap<String, Environment>,
    /// What launched workers have answered, by the question.
    elsewhere: HashMap<String, Environment>,
}

/// How to start one step.
pub(crate) struct Launch {
    pub(crate) command: CommandCall,
    source: Source,
}

/// Where the step's environment comes from.
enum Source {
    /// The folder in which Python notes its imports.
    Record(PathBuf),
    Known(Box<Environment>),
}

impl Environments {
    pub(crate) fn new(root: &Path, config: &Config) -> Self {
        Self {
            root: Some(root.into()),
            ..Self::outside_store(config.python.clone(), config.temp_dir.clone())
        }
    }

    pub(super) fn outside_store(python: PathBuf, temp_dir: PathBuf) -> Self {
        Self {
            root: None,
            python,
            temp_dir,
            known: Mutex::default(),
        }
    }

    /// What a launched worker needs to find a script's program.
    pub(crate) fn lookup(&self) -> Result<Lookup> {
        Ok(Lookup {
            python: self.python.clone(),
            users_folder: std::env::current_dir().with_path("read", Path::new("."))?,
        })
    }

    /// `current` is the step's current folder.
    pub(crate) fn launch(
        &self,
        call: &ScriptCall,
        current: &Path,
        observer: &dyn Observer,
    ) -> Result<Launch> {
        let mut known = self.known();
        let mut command = CommandCall {
            program: PathBuf::new(),
            args: call.args.clone(),
            variables: Variables::new(),
            home: call.home.clone(),
            output: call.output.clone(),
            label: call.label.clone(),
            fork: None,
        };
        let source = if call.runtime == Runtime::Python {
            let interpreter = self.interpreter(&mut known.interpreter, observer)?;
            let Start { program, variables } = interpreter.start(current, observer)?;
            command.program = program;
            command.variables = variables;
            let record = interpreter.new_record()?;
            command.set(RECORD_VARIABLE, &record.to_string_lossy());
            Source::Record(record)
        } else {
            let environment = known.program(&call.runtime)?;
            // This leaves a whole path as it is.
            command.program = call.home.join(&environment.program);
            Source::Known(Box::new(environment))
        };
        if let Some(epoch) = &call.epoch {
            command.set(EPOCH_VARIABLE, epoch);
        }
        Ok(Launch { command, source })
    }

    /// What a step that has ended ran with. `preloaded` was imported before it was forked.
    pub(crate) fn used(
        &self,
        launch: Launch,
        call: &ScriptCall,
        preloaded: Option<&Environment>,
    ) -> Usage {
        let Recorded {
            mut environment,
            import_times,
        } = match launch.source {
            Source::Known(environment) => Recorded {
                environment: *environment,
                import_times: ImportTimes::new(),
            },
            Source::Record(record) => {
                let packages = &mut self.known().packages;
                let recorded = imports::recorded(&record, &call.own_folders, preloaded, packages);
                let _ = folder::remove(&record);
                recorded
            }
        };
        environment.source_date_epoch.clone_from(&call.epoch);
        Usage {
            program: launch.command.program,
            environment,
            import_times,
        }
    }

    /// A phrase for each way in which the script would now run otherwise than it did.
    pub(crate) fn changes(
        &self,
        runtime: &Runtime,
        earlier: &Environment,
        supervisor: Supervisor,
    ) -> Result<Vec<String>> {
        let now = match supervisor.launcher {
            Some(_) => self.present_elsewhere(runtime, earlier, supervisor)?,
            None => self.present(runtime, earlier, supervisor.observer)?,
        };
        Ok(earlier.changes(&now))
    }

    /// What an earlier environment would come to now, on this machine.
    pub(super) fn present(
        &self,
        runtime: &Runtime,
        earlier: &Environment,
        observer: &dyn Observer,
    ) -> Result<Environment> {
        let known = &mut *self.known();
        if *runtime != Runtime::Python {
            return known.program(runtime);
        }
        let interpreter = self.interpreter(&mut known.interpreter, observer)?;
        imports::present(earlier, interpreter, &mut known.packages, observer)
    }

    /// The same on a machine of the launcher's choice. Steps that imported the same ask only once.
    fn present_elsewhere(
        &self,
        runtime: &Runtime,
        earlier: &Environment,
        supervisor: Supervisor,
    ) -> Result<Environment> {
        let files: Vec<_> = earlier.files.keys().collect();
        let question = json!([runtime, earlier.found_as, files]).to_string();
        if let Some(known) = self.known().elsewhere.get(&question) {
            return Ok(known.clone());
        }
        let job = Job::Present {
            runtime: runtime.clone(),
            earlier: Box::new(earlier.clone()),
            lookup: self.lookup()?,
        };
        let folder = self.root.as_ref().unwrap_or(&self.temp_dir);
        let supervisor = supervisor.with_timeout(LONGEST_LOOK);
        match supervisor.run(&job, folder, &mut Transcript::default())? {
            Answer::Environment(now) => {
                self.known().elsewhere.insert(question, *now.clone());
                Ok(*now)
            }
            other => Err(Error::new(format!("the worker answered {other:?}"))),
        }
    }

    fn interpreter<'k>(
        &self,
        known: &'k mut Option<Interpreter>,
        observer: &dyn Observer,
    ) -> Result<&'k mut Interpreter> {
        if let Some(interpreter) = known {
            return Ok(interpreter);
        }
        let scratch = match &self.root {
            Some(root) => Scratch::new(root, &self.temp_dir, 0)?,
            None => Scratch::outside(&self.temp_dir)?,
        };
        Ok(known.insert(Interpreter::find(&self.python, scratch, observer)?))
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().expect("no holder panics")
    }
}

impl Known {
    /// The environment of a script that is not Python.
    fn program(&mut self, runtime: &Runtime) -> Result<Environment> {
        let (Runtime::OnPath(name) | Runtime::Own(name)) = runtime else {
            unreachable!("Python records its own");
        };
        let mut environment = Environment {
            program: name.clone(),
            platform: format!("{OS}-{ARCH}"),
            complete: true,
            ..Environment::default()
        };
        if let Runtime::Own(_) = runtime {
            return Ok(environment);
        }
        if let Some(known) = self.programs.get(name) {
            return Ok(known.clone());
        }
        let path = which::which(name).map_err(|_| {
            let hint = "install it and put it on the PATH; \
                        each word of `command` is an element of its own";
            Error::new(format!("cannot find the program `{name}`")).with_hint(hint)
        })?;
        environment.sha256 = Some(digest::of_whole_file(&path)?);
        environment.program = path.to_string_lossy().into_owned();
        self.programs.insert(name.clone(), environment.clone());
        Ok(environment)
    }
}
