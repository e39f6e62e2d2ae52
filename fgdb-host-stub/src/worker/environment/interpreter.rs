//! The Python that the user's shell would start in the user's folder.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::model::error::{Result, WithPath};
use crate::model::observer::Observer;
use crate::store::scratch::Scratch;
use crate::worker::command::command;
use crate::worker::environment::probe::{Location, Probe, Report};
use crate::worker::protocol::Variables;

const PROBE_FILE: &str = "fgdb_probe.py";
const HOOK_FILES: [(&str, &str); 5] = [
    (
        "fgdb_fork_safety.py",
        include_str!("../../../assets/hook/fgdb_fork_safety.py"),
    ),
    (
        "fgdb_preload.py",
        include_str!("../../../assets/hook/fgdb_preload.py"),
    ),
    (
        PROBE_FILE,
        include_str!("../../../assets/hook/fgdb_probe.py"),
    ),
    (
        "fgdb_imports.py",
        include_str!("../../../assets/hook/fgdb_imports.py"),
    ),
    (
        "sitecustomize.py",
        include_str!("../../../assets/hook/sitecustomize.py"),
    ),
];
const PATH_SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };
/// A shell sets these for itself.
const OF_THE_SHELL: [&str; 4] = ["PWD", "OLDPWD", "SHLVL", "_"];

const SETTINGS: [(&str, Option<&str>); 5] = [
    // A __pycache__ in the stored folder would be litter.
    ("PYTHONDONTWRITEBYTECODE", Some("1")),
    // What the block prints keeps its order, and has the same encoding everywhere.
    ("PYTHONUNBUFFERED", Some("1")),
    ("PYTHONIOENCODING", Some("utf-8")),
    // The order of a set would differ from run to run, and so in a replay.
    ("PYTHONHASHSEED", Some("0")),
    // A block imports the modules beside it.
    ("PYTHONSAFEPATH", None),
];

pub(super) struct Interpreter {
    probe: Probe,
    /// `None` if it is too old to run the probe, or no Python at all.
    pub(super) report: Option<Report>,
    /// The name that the user gave, as the PATH resolves it.
    named: PathBuf,
    found: HashMap<String, Option<Location>>,
    /// How a step is started, once one has been.
    start: Option<Start>,
    step_count: u32,
    /// It has the hook's files, and a folder for each step's record.
    scratch: Scratch,
}

#[derive(Clone)]
pub(super) struct Start {
    pub(super) program: PathBuf,
    pub(super) variables: Variables,
}

impl Interpreter {
    pub(super) fn find(python: &Path, scratch: Scratch, observer: &dyn Observer) -> Result<Self> {
        for (name, text) in HOOK_FILES {
            fs::write(scratch.path().join(name), text).with_path("write in", scratch.path())?;
        }
        let named = which::which(python).unwrap_or_else(|_| python.into());
        let mut in_users_folder = command(&named, &settings());
        in_users_folder.arg(scratch.path().join(PROBE_FILE));
        let probe = Probe::start(in_users_folder, python)?;
        Ok(Self {
            report: probe.report(observer)?,
            probe,
            named,
            found: HashMap::new(),
            start: None,
            step_count: 0,
            scratch,
        })
    }

    /// Where it would import the module from.
    pub(super) fn locate(
        &mut self,
        module: &str,
        observer: &dyn Observer,
    ) -> Result<Option<Location>> {
        if !self.found.contains_key(module) {
            let location = self.probe.find(module, observer)?;
            self.found.insert(module.into(), location);
        }
        Ok(self.found[module].clone())
    }

    /// A new folder in which a step notes its imports.
    pub(super) fn new_record(&mut self) -> Result<PathBuf> {
        self.step_count += 1;
        let folder = self.scratch.path().join(self.step_count.to_string());
        fs::create_dir(&folder).with_path("create", &folder)?;
        Ok(folder)
    }

    /// How to start a step that has `current` as its current folder.
    pub(super) fn start(&mut self, current: &Path, observer: &dyn Observer) -> Result<Start> {
        if self.start.is_none() {
            self.start = Some(self.choose_start(current, observer)?);
        }
        Ok(self.start.clone().expect("it was just set"))
    }

    fn choose_start(&self, current: &Path, observer: &dyn Observer) -> Result<Start> {
        let mut start = Start {
            program: self.named.clone(),
            variables: settings(),
        };
        let Some(report) = &self.report else {
            return Ok(start);
        };
        if !self.is_the_same_in(current, report, observer)? {
            start.program.clone_from(&report.executable);
            start.variables.extend(added_variables(report));
        }
        let mut search_path = self.scratch.path().to_string_lossy().into_owned();
        if !report.search_path.is_empty() {
            search_path = search_path + PATH_SEPARATOR + &report.search_path;
        }
        start
            .variables
            .insert("PYTHONPATH".into(), Some(search_path));
        Ok(start)
    }

    /// A wrapper may do things of its own, so it is kept if it can be. One that goes by the current
    /// folder, as pyenv's does, would start another Python in the store.
    fn is_the_same_in(
        &self,
        current: &Path,
        report: &Report,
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
        there
            .arg(self.scratch.path().join(PROBE_FILE))
            .current_dir(current);
        let other = Probe::start(there, &self.named)?.report(observer)?;
        Ok(other.is_some_and(|other| other.executable == report.executable))
    }
}

fn settings() -> Variables {
    let pairs = SETTINGS.map(|(name, value)| (name.to_owned(), value.map(String::from)));
    pairs.into()
}

/// What a wrapper has set for the interpreter.
fn added_variables(report: &Report) -> Variables {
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
