//! Finds the program of a script, records what it ran with, and tells what has changed since.

mod imports;
mod interpreter;
mod packages;
mod probe;

use std::collections::HashMap;
use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use crate::model::config::Config;
use crate::model::environment::Environment;
use crate::model::error::{Error, Result};
use crate::model::observer::Observer;
use crate::system::{digest, folder};
use crate::worker::environment::interpreter::{Interpreter, Start};
use crate::worker::environment::packages::Packages;
use crate::worker::protocol::{Runtime, Variables};

/// What the steps of one command share. Python is looked for once, when it is first needed.
pub(crate) struct Environments<'a> {
    /// The store's folder.
    root: &'a Path,
    config: &'a Config,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    interpreter: Option<Interpreter>,
    packages: Packages,
    /// Every other program, by its name in a command.
    programs: HashMap<String, Environment>,
}

/// How to start one step.
pub(crate) struct Launch {
    pub(crate) program: PathBuf,
    pub(crate) variables: Variables,
    source: Source,
}

/// Where the step's environment comes from.
enum Source {
    /// The folder in which Python notes its imports.
    Record(PathBuf),
    Known(Box<Environment>),
}

impl<'a> Environments<'a> {
    pub(crate) fn new(root: &'a Path, config: &'a Config) -> Self {
        Self {
            root,
            config,
            known: Mutex::default(),
        }
    }

    /// `folder` is the function's.
    pub(crate) fn launch(
        &self,
        runtime: &Runtime,
        folder: &Path,
        observer: &dyn Observer,
    ) -> Result<Launch> {
        let mut known = self.known();
        if *runtime != Runtime::Python {
            let environment = known.program(runtime)?;
            return Ok(Launch {
                // This leaves a whole path as it is.
                program: folder.join(&environment.program),
                variables: Variables::new(),
                source: Source::Known(Box::new(environment)),
            });
        }
        let interpreter = self.interpreter(&mut known.interpreter, observer)?;
        let Start {
            program,
            mut variables,
        } = interpreter.start(self.root, observer)?;
        let record = interpreter.new_record()?;
        variables.insert(
            "FGDB_IMPORTS".into(),
            Some(record.to_string_lossy().into_owned()),
        );
        Ok(Launch {
            program,
            variables,
            source: Source::Record(record),
        })
    }

    /// What a step that has ended ran with. Files in `own_folders` are part of its blocks.
    pub(crate) fn used(&self, launch: Launch, own_folders: &[PathBuf]) -> Environment {
        match launch.source {
            Source::Known(environment) => *environment,
            Source::Record(record) => {
                let environment =
                    imports::recorded(&record, own_folders, &mut self.known().packages);
                let _ = folder::remove(&record);
                environment
            }
        }
    }

    /// A phrase for each way in which the script would now run otherwise than it did.
    pub(crate) fn changes(
        &self,
        runtime: &Runtime,
        earlier: &Environment,
        observer: &dyn Observer,
    ) -> Result<Vec<String>> {
        let known = &mut *self.known();
        let now = if *runtime == Runtime::Python {
            let interpreter = self.interpreter(&mut known.interpreter, observer)?;
            imports::present(earlier, interpreter, &mut known.packages, observer)?
        } else {
            known.program(runtime)?
        };
        Ok(earlier.changes(&now))
    }

    fn interpreter<'k>(
        &self,
        known: &'k mut Option<Interpreter>,
        observer: &dyn Observer,
    ) -> Result<&'k mut Interpreter> {
        match known {
            Some(interpreter) => Ok(interpreter),
            None => Ok(known.insert(Interpreter::find(self.root, self.config, observer)?)),
        }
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
