//! Finds the program of a script, records what it ran with, and tells what has changed since.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::env;
use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use fgdb_store::files::{digest, retrying};
use fgdb_store::places::project_folder;
use fgdb_store::records::{Environment, NATIVE, PYTHON};
use fgdb_store::{Error, Result, WithPath};
use serde_json::json;

use crate::config::Config;
use crate::observer::Observer;
use crate::platform::tracer::Trace;
use crate::script::collect::{Evidence, collect, named_files};
use crate::script::left_out::RealPaths;
use crate::script::moved::seen_from;
use crate::script::outside::{self, Outside};
use crate::script::python::hook::{Hook, module_variables, users_search_path};
use crate::script::python::imports;
use crate::script::python::interpreter::{Interpreter, Start};
use crate::script::python::packages::Packages;
use crate::script::r;
use crate::script::record::{self, Note};
use crate::script::threads::THREAD_VARIABLES;
use crate::script::traced::FirstProcess;
use crate::worker::protocol::{
    Answer, CommandCall, Job, Lookup, ModuleFolders, Runtime, ScriptCall, Usage, Variables,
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
    known: Mutex<KnownPrograms>,
}

struct KnownPrograms {
    /// Each Python, by its name. Their probes end before the hook's folder is removed.
    interpreters: HashMap<PathBuf, Interpreter>,
    hook: Option<Hook>,
    packages: Packages,
    /// Every other program, by its name in a command.
    programs: HashMap<String, Environment>,
    /// The libraries that each `Rscript` searches, by its path.
    r_libraries: HashMap<String, Vec<PathBuf>>,
    outside: Outside,
    real_paths: RealPaths,
    /// What launched workers have answered, by the question.
    elsewhere: HashMap<String, Environment>,
}

/// How to start one step.
pub(crate) struct Launch {
    pub(crate) command: CommandCall,
    /// The folder in which Python notes its imports.
    record: PathBuf,
    trace: Option<Trace>,
    /// What is known before the step starts.
    environment: Environment,
    /// A note for each file that its arguments name.
    named_files: Vec<Note>,
    /// The step's current folder, and the hook's.
    own_folders: Vec<PathBuf>,
    /// What a wrapper of Python sets.
    added_variables: Variables,
}

impl Environments {
    pub(crate) fn new(root: &Path, config: &Config) -> Self {
        Self {
            root: Some(root.into()),
            python: config.python.clone(),
            temp_dir: config.temp_dir.clone(),
            known: Mutex::new(KnownPrograms::new(Outside::of_store(root))),
        }
    }

    /// For a worker behind a launcher.
    pub(crate) fn outside_store(lookup: &Lookup) -> Self {
        Self {
            root: None,
            python: lookup.python.clone(),
            temp_dir: env::temp_dir(),
            known: Mutex::new(KnownPrograms::new(Outside::new(lookup.r_project.clone()))),
        }
    }

    /// What a launched worker needs to find a script's program.
    pub(crate) fn lookup(&self) -> Result<Lookup> {
        Ok(Lookup {
            python: self.python.clone(),
            users_folder: env::current_dir().with_path("read", Path::new("."))?,
            r_project: self.known().outside.r_project.clone(),
        })
    }

    /// `current` is the step's current folder.
    pub(crate) fn launch(
        &self,
        call: &ScriptCall,
        current: &Path,
        observer: &dyn Observer,
    ) -> Result<Launch> {
        let known = &mut *self.known();
        let mut added_variables = Variables::new();
        let mut environment = Environment {
            program: PYTHON.into(),
            complete: true,
            ..Environment::default()
        };
        let start = if let Some(python) = self.python_of(&call.runtime)? {
            let hook = self.hook(&mut known.hook)?;
            let interpreter = interpreter(&mut known.interpreters, python, hook)?;
            added_variables = interpreter.added_variables(observer)?;
            interpreter.start(current, hook, observer)?
        } else {
            environment = known.program(&call.runtime)?;
            // The program may start Python in its turn, as `uv run` and a `#!` line do.
            let search_path = users_search_path()?;
            Start {
                // This leaves a whole path as it is.
                program: call.home.join(&environment.program),
                variables: self.hook(&mut known.hook)?.variables(&search_path),
            }
        };
        let mut command = CommandCall {
            program: start.program,
            args: call.args.clone(),
            variables: start.variables,
            home: call.home.clone(),
            output: call.output.clone(),
            label: call.label.clone(),
            fork: None,
        };
        let hook = self.hook(&mut known.hook)?;
        let record = hook.new_record()?;
        command.set(RECORD_VARIABLE, &record.to_string_lossy());
        if let Some(epoch) = &call.epoch {
            command.set(EPOCH_VARIABLE, epoch);
        }
        command.variables.extend(module_variables(&call.modules));
        let r_variables = r::variables(hook.folder(), &known.outside.r_project);
        command.variables.extend(r_variables);
        let trace = Trace::new();
        for (name, value) in trace.iter().flat_map(Trace::variables) {
            command.set(&name, &value);
        }
        environment.locale = Some(outside::locale());
        let threads = environment.threads.insert(call.threads.variables());
        for name in THREAD_VARIABLES {
            command
                .variables
                .insert(name.into(), threads.get(name).cloned());
        }
        Ok(Launch {
            command,
            record,
            trace,
            environment,
            named_files: named_files(&call.args),
            own_folders: vec![current.into(), hook.folder().into()],
            added_variables,
        })
    }

    /// What a step that has ended ran with. `preloaded` was imported before it was forked.
    pub(crate) fn used(
        &self,
        launch: Launch,
        call: &ScriptCall,
        preloaded: Option<&Usage>,
    ) -> Usage {
        let mut usage = preloaded.cloned().unwrap_or_else(|| Usage {
            environment: launch.environment,
            ..Usage::default()
        });
        usage.program = launch.command.program;
        let is_python = usage.environment.program == PYTHON;
        if is_python {
            imports::add_interpreter(&mut usage.environment, &launch.record);
        }
        let mut notes = launch.named_files;
        notes.extend(record::notes(&launch.record));
        // Another program may not have started Python at all.
        let has_ended =
            notes.contains(&Note::End) || (!is_python && !imports::has_started(&launch.record));
        let evidence = Evidence {
            notes,
            trace: launch.trace,
            first_process: match preloaded {
                Some(_) => FirstProcess::Forked,
                None if is_python => FirstProcess::Python,
                None => FirstProcess::Other,
            },
            own_folders: &[&call.own_folders[..], &launch.own_folders].concat(),
            added_variables: &launch.added_variables,
        };
        let known = &mut *self.known();
        collect(
            &mut usage,
            evidence,
            &mut known.outside,
            &mut known.packages,
            &mut known.real_paths,
        );
        let _ = retrying::remove_folder(&launch.record);
        usage.environment.complete &= has_ended;
        usage.environment.source_date_epoch.clone_from(&call.epoch);
        usage
    }

    /// A phrase for each way in which the script would now run otherwise than it did.
    pub(crate) fn changes(
        &self,
        runtime: &Runtime,
        modules: &ModuleFolders,
        earlier: &Environment,
        supervisor: Supervisor,
    ) -> Result<Vec<String>> {
        let earlier = match &self.root {
            Some(root) => &*seen_from(project_folder(root), earlier),
            None => earlier,
        };
        let now = match supervisor.launcher {
            Some(_) => self.present_elsewhere(runtime, modules, earlier, supervisor)?,
            None => self.present(runtime, modules, earlier, supervisor.observer)?,
        };
        Ok(earlier.changes(&now))
    }

    /// What an earlier environment would come to now, on this machine.
    pub(crate) fn present(
        &self,
        runtime: &Runtime,
        modules: &ModuleFolders,
        earlier: &Environment,
        observer: &dyn Observer,
    ) -> Result<Environment> {
        let known = &mut *self.known();
        let mut added_variables = Variables::new();
        let mut now = if let Some(python) = self.python_of(runtime)? {
            let hook = self.hook(&mut known.hook)?;
            let interpreter = interpreter(&mut known.interpreters, python, hook)?;
            if !earlier.variables.is_empty() {
                added_variables = interpreter.added_variables(observer)?;
            }
            imports::present(earlier, interpreter, modules, &mut known.packages, observer)?
        } else {
            let program = known.program(runtime)?;
            imports::present_by_path(earlier, program, &mut known.packages)
        };
        known
            .outside
            .add_present(earlier, &mut now, &added_variables);
        let mut libraries = &Vec::new();
        if r::needs_libraries(earlier) {
            let folder = self.hook(&mut known.hook)?.folder();
            let project = &known.outside.r_project;
            let known = known.r_libraries.entry(now.program.clone());
            libraries =
                known.or_insert_with_key(|rscript| r::usual_libraries(rscript, folder, project));
        }
        r::add_present(earlier, &mut now, libraries);
        Ok(now)
    }

    /// What an earlier environment would come to on a machine of the launcher's choice. Steps that
    /// used the same things ask only once.
    fn present_elsewhere(
        &self,
        runtime: &Runtime,
        modules: &ModuleFolders,
        earlier: &Environment,
        supervisor: Supervisor,
    ) -> Result<Environment> {
        let hashed = [
            &earlier.files,
            &earlier.reads,
            &earlier.looked_for,
            &earlier.programs,
            &earlier.variables,
        ];
        let names = hashed.map(|hashes| Vec::from_iter(hashes.keys()));
        let question = json!([
            runtime,
            modules,
            earlier.found_as,
            earlier.sought_modules,
            names
        ])
        .to_string();
        if let Some(known) = self.known().elsewhere.get(&question) {
            return Ok(known.clone());
        }
        let job = Job::Present {
            runtime: runtime.clone(),
            modules: modules.clone(),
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

    /// `None` for a program that is not Python.
    fn python_of(&self, runtime: &Runtime) -> Result<Option<PathBuf>> {
        Ok(match runtime {
            Runtime::Python => Some(self.python.clone()),
            Runtime::NamedPython(name) => Some(find_program(name)?),
            Runtime::OnPath(_) | Runtime::Own(_) | Runtime::Native => None,
        })
    }

    fn hook<'k>(&self, known: &'k mut Option<Hook>) -> Result<&'k mut Hook> {
        if let Some(hook) = known {
            return Ok(hook);
        }
        Ok(known.insert(Hook::new(self.root.as_deref(), &self.temp_dir)?))
    }

    fn known(&self) -> MutexGuard<'_, KnownPrograms> {
        self.known.lock().expect("no holder panics")
    }
}

/// What the native block in this worker has used. `None` if that is nothing, as is usual.
pub(crate) fn used_by_native_block(library: &Path, own_folders: &[PathBuf]) -> Option<Usage> {
    let mut usage = Usage {
        program: library.into(),
        environment: native_environment(),
        ..Usage::default()
    };
    let evidence = Evidence {
        notes: Vec::new(),
        trace: Trace::of_this_process(),
        first_process: FirstProcess::Worker,
        own_folders,
        added_variables: &Variables::new(),
    };
    let mut outside = Outside::new(PathBuf::new());
    collect(
        &mut usage,
        evidence,
        &mut outside,
        &mut Packages::default(),
        &mut RealPaths::default(),
    );
    let has_used_nothing =
        usage.environment == native_environment() && usage.system_files.is_empty();
    (!has_used_nothing).then_some(usage)
}

fn native_environment() -> Environment {
    Environment {
        program: NATIVE.into(),
        complete: true,
        ..Environment::default()
    }
}

impl KnownPrograms {
    fn new(outside: Outside) -> Self {
        Self {
            interpreters: HashMap::new(),
            hook: None,
            packages: Packages::default(),
            programs: HashMap::new(),
            r_libraries: HashMap::new(),
            outside,
            real_paths: RealPaths::default(),
            elsewhere: HashMap::new(),
        }
    }

    /// The environment of a function that is not Python.
    fn program(&mut self, runtime: &Runtime) -> Result<Environment> {
        let (Runtime::OnPath(name) | Runtime::Own(name)) = runtime else {
            return Ok(native_environment());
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
        let path = find_program(name)?;
        environment.sha256 = Some(digest::of_whole_file(&path)?);
        environment.program = path.to_string_lossy().into_owned();
        self.programs.insert(name.clone(), environment.clone());
        Ok(environment)
    }
}

fn interpreter<'k>(
    known: &'k mut HashMap<PathBuf, Interpreter>,
    python: PathBuf,
    hook: &Hook,
) -> Result<&'k mut Interpreter> {
    Ok(match known.entry(python) {
        Entry::Occupied(found) => found.into_mut(),
        Entry::Vacant(slot) => {
            let found = Interpreter::find(slot.key(), hook)?;
            slot.insert(found)
        }
    })
}

fn find_program(name: &str) -> Result<PathBuf> {
    which::which(name).map_err(|_| {
        let hint = "install it and put it on the PATH; \
                    each word of `command` is an element of its own";
        Error::new(format!("cannot find the program `{name}`")).with_hint(hint)
    })
}
