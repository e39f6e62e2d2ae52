//! A Python, as the user's shell would start it in the user's folder.

use std::collections::HashMap;
use std::env;
use std::path::{Path, PathBuf};

use fgdb_store::Result;
use fgdb_store::files::VENV_FILE;

use crate::observer::Observer;
use crate::script::python::hook::{Hook, users_search_path};
use crate::script::python::probe::{InterpreterReport, Location, Probe};
use crate::worker::protocol::{ModuleFolders, Variables, command};

/// A shell sets these for itself.
const OF_THE_SHELL: [&str; 4] = ["PWD", "OLDPWD", "SHLVL", "_"];

/// A step gets this, since a __pycache__ in a stored folder would be litter.
const NO_BYTECODE: &str = "PYTHONDONTWRITEBYTECODE";
/// With this, the hook writes the bytecode of installed modules all the same. uv installs none, and
/// each step would compile them again.
const INSTALLED_BYTECODE: &str = "FGDB_BYTECODE";

/// The hook gives a step's children this value of PYTHONIOENCODING, or with `none` no value.
const USERS_IO_ENCODING: &str = "FGDB_USERS_IO_ENCODING";

const SETTINGS: [(&str, Option<&str>); 4] = [
    // What the block prints keeps its order, and has the same encoding everywhere.
    ("PYTHONUNBUFFERED", Some("1")),
    ("PYTHONIOENCODING", Some("utf-8")),
    // The order of a set would differ from run to run, and so in a replay.
    ("PYTHONHASHSEED", Some("0")),
    // A block imports the modules beside it.
    ("PYTHONSAFEPATH", None),
];

pub(crate) struct Interpreter {
    probe: Probe,
    /// Whether the probe's report has been waited for.
    has_reported: bool,
    /// `None` if it is too old to run the probe, or no Python at all.
    report: Option<InterpreterReport>,
    /// The name that the user gave, as the PATH resolves it.
    named: PathBuf,
    found: HashMap<ModuleFolders, HashMap<String, Option<Location>>>,
    /// How a step is started, once one has been.
    start: Option<Start>,
}

#[derive(Clone)]
pub(crate) struct Start {
    pub(crate) program: PathBuf,
    pub(crate) variables: Variables,
}

impl Interpreter {
    pub(crate) fn find(python: &Path, hook: &Hook) -> Result<Self> {
        let named = which::which(python).unwrap_or_else(|_| python.into());
        let mut in_users_folder = command(&named, &settings());
        in_users_folder.arg(hook.probe_file());
        let probe = Probe::start(in_users_folder, python)?;
        Ok(Self {
            has_reported: false,
            report: None,
            probe,
            named,
            found: HashMap::new(),
            start: None,
        })
    }

    /// What it says of itself. The first call waits for that.
    pub(super) fn report(&mut self, observer: &dyn Observer) -> Result<Option<&InterpreterReport>> {
        if !self.has_reported {
            self.report = self.probe.report(observer)?;
            self.has_reported = true;
        }
        Ok(self.report.as_ref())
    }

    /// Such a Python is no wrapper, so its first step need not wait for the probe.
    fn is_of_virtual_environment(&self) -> bool {
        let environment = self.named.ancestors().nth(2);
        environment.is_some_and(|folder| folder.join(VENV_FILE).is_file())
    }

    /// Where it would import the module from.
    pub(super) fn locate(
        &mut self,
        module: &str,
        folders: &ModuleFolders,
        observer: &dyn Observer,
    ) -> Result<Option<Location>> {
        self.report(observer)?;
        let found = self.found.entry(folders.clone()).or_default();
        if !found.contains_key(module) {
            found.insert(module.into(), self.probe.find(module, folders, observer)?);
        }
        Ok(found[module].clone())
    }

    /// What is set for the interpreter, by fgdb and by a wrapper.
    pub(crate) fn added_variables(&mut self, observer: &dyn Observer) -> Result<Variables> {
        if self.is_of_virtual_environment() {
            return Ok(settings());
        }
        Ok(self
            .report(observer)?
            .map(added_variables)
            .unwrap_or_default())
    }

    /// How to start a step that has `current` as its current folder.
    pub(crate) fn start(
        &mut self,
        current: &Path,
        hook: &Hook,
        observer: &dyn Observer,
    ) -> Result<Start> {
        if self.start.is_none() {
            self.start = Some(self.choose_start(current, hook, observer)?);
        }
        Ok(self.start.clone().expect("it was just set"))
    }

    fn choose_start(
        &mut self,
        current: &Path,
        hook: &Hook,
        observer: &dyn Observer,
    ) -> Result<Start> {
        let mut start = Start {
            program: self.named.clone(),
            variables: settings(),
        };
        start.variables.extend(hook_settings());
        if self.is_of_virtual_environment() {
            start
                .variables
                .extend(hook.variables(&users_search_path()?));
            return Ok(start);
        }
        self.report(observer)?;
        let Some(report) = &self.report else {
            return Ok(start);
        };
        if !self.is_the_same_in(current, hook, report, observer)? {
            start.program.clone_from(&report.executable);
            start.variables.extend(added_variables(report));
        }
        start.variables.extend(hook.variables(&report.search_path));
        Ok(start)
    }

    /// A wrapper may do things of its own, so it is kept if it can be. One that goes by the current
    /// folder, as pyenv's does, would start another Python in the store.
    fn is_the_same_in(
        &self,
        current: &Path,
        hook: &Hook,
        report: &InterpreterReport,
        observer: &dyn Observer,
    ) -> Result<bool> {
        if self.named == report.executable {
            return Ok(true);
        }
        // A batch file would mangle the arguments.
        if cfg!(windows) {
            return Ok(false);
        }
        let mut there = command(&self.named, &settings());
        there.arg(hook.probe_file()).current_dir(current);
        let other = Probe::start(there, &self.named)?.report(observer)?;
        Ok(other.is_some_and(|other| other.executable == report.executable))
    }
}

fn hook_settings() -> Variables {
    let encoding = env::var("PYTHONIOENCODING")
        .ok()
        .filter(|name| !name.is_empty());
    let is_wanted = env::var_os(NO_BYTECODE).is_none_or(|value| value.is_empty());
    Variables::from([
        (USERS_IO_ENCODING.into(), encoding.or(Some("none".into()))),
        (NO_BYTECODE.into(), Some("1".into())),
        (INSTALLED_BYTECODE.into(), is_wanted.then(|| "1".into())),
    ])
}

fn settings() -> Variables {
    let pairs = SETTINGS.map(|(name, value)| (name.to_owned(), value.map(String::from)));
    pairs.into()
}

/// What a wrapper has set for the interpreter.
fn added_variables(report: &InterpreterReport) -> Variables {
    let mut added = Variables::new();
    for (name, value) in report
        .variables
        .iter()
        .filter_map(|pair| pair.split_once('='))
    {
        let is_inherited = env::var_os(name).is_some_and(|own| own.to_string_lossy() == value);
        if !is_inherited && !name.is_empty() && !OF_THE_SHELL.contains(&name) {
            added.insert(name.into(), Some(value.into()));
        }
    }
    added
}
