//! What a step used from outside its block.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::model::error::listed;

/// The `program` of a Python step.
pub const PYTHON: &str = "Python";
/// The `program` of a native block.
pub const NATIVE: &str = "native code";
/// In `found_as`, this starts the entry of an R package. Its library follows, unless R finds it by
/// itself.
pub const OF_R: &str = "R:";
/// In place of a hash, a file that is not there or a variable that is not set.
pub const ABSENT: &str = "absent";
/// In place of a variable's hash, which never leaves the store.
const WITHHELD: &str = "withheld";

/// What a step ran with. Its packages and files are those that Python or R has loaded.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Environment {
    /// `Python`, or else the path of the program that ran.
    pub program: String,
    /// Python's version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The hash of any other program, unless that is a file of the block.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    /// The system and the processor.
    pub platform: String,
    /// The version of each installed package that was imported.
    pub packages: BTreeMap<String, String>,
    /// The SHA-256 of every other file that was imported. One that Python finds by itself is named
    /// after its module, as `lab/fit.py`; one that the step sought elsewhere has its whole path.
    pub files: BTreeMap<String, String>,
    /// The top-level modules that it sought, and found nowhere or only in the standard library.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub sought_modules: BTreeSet<String>,
    /// The SHA-256 of each other file that it read. A folder that it listed has the hash of its names.
    /// A path is whole, or starts with `~/`, or with `./` for the folder of R's profile.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub reads: BTreeMap<String, String>,
    /// For each path that it only looked for, what was there: `absent`, `folder` or `12 bytes`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub looked_for: BTreeMap<String, String>,
    /// The name that it read in an input's system.json, by the input's position from 0.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub input_names: BTreeMap<String, String>,
    /// The name that it read in its output's system.json.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub own_name: Option<String>,
    /// The folder of its project, if the step used anything by its whole path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// The folders of the user's own modules, if the step used anything by its path. A module may
    /// use the files beside it, so an equal one elsewhere is not the same.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub module_folders: BTreeSet<String>,
    /// The SHA-256 of each program that it started, by its name on the PATH or else its whole path.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub programs: BTreeMap<String, String>,
    /// A keyed hash of each variable that the user's own code read.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, String>,
    /// The variables that limited the threads of OpenMP and BLAS. They are not recorded for every run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub threads: Option<BTreeMap<String, String>>,
    /// The values of `TZ`, `LANG` and `LC_*`. They are not recorded for every run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub locale: Option<BTreeMap<String, String>>,
    /// The names of the programs that it ran, and whose reads could not be seen.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub unseen_programs: BTreeSet<String>,
    /// `false` if the step left no record, ended before it could finish one, or was not all seen.
    pub complete: bool,
    /// The value that `SOURCE_DATE_EPOCH` had.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_date_epoch: Option<String>,
    /// For each package, one of its modules, or else a whole path, by which it is found again.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub found_as: BTreeMap<String, String>,
}

impl Environment {
    /// A phrase for each thing that this recorded, and that is otherwise in `now`.
    pub fn changes(&self, now: &Self) -> Vec<String> {
        let mut changes = Vec::new();
        if let (Some(old), Some(new)) = (&self.version, &now.version)
            && old != new
        {
            changes.push(format!("Python {old} is now {new}"));
        }
        if self.sha256 != now.sha256 {
            changes.push(format!("the program {} changed", now.program));
        }
        if self.platform != now.platform && !self.platform.is_empty() {
            changes.push(format!(
                "the platform {} is now {}",
                self.platform, now.platform
            ));
        }
        for (name, old) in &self.packages {
            match now.packages.get(name) {
                Some(new) if new == old => {}
                Some(new) => changes.push(format!("{name} {old} is now {new}")),
                None => changes.push(format!("{name} {old} is no longer what would be imported")),
            }
        }
        for (file, old) in &self.files {
            match now.files.get(file) {
                Some(new) if new == old => {}
                Some(_) => changes.push(format!("{file} changed")),
                None => changes.push(format!("{file} is no longer what would be imported")),
            }
        }
        if !self.module_folders.is_empty() && self.module_folders != now.module_folders {
            changes.push(
                "its modules are in another folder, and it has used files by their paths".into(),
            );
        }
        for module in self.sought_modules.difference(&now.sought_modules) {
            changes.push(format!("a new module {module} would be imported"));
        }
        changes.extend(differences("", &self.reads, &now.reads));
        changes.extend(differences("", &self.looked_for, &now.looked_for));
        changes.extend(differences("the program ", &self.programs, &now.programs));
        changes.extend(differences(
            "the variable ",
            &self.variables,
            &now.variables,
        ));
        if let (Some(old), Some(new)) = (&self.locale, &now.locale) {
            let names: BTreeSet<_> = old.keys().chain(new.keys()).collect();
            let changed = names
                .into_iter()
                .filter(|name| old.get(*name) != new.get(*name));
            changes.extend(changed.map(|name| {
                let value =
                    |all: &BTreeMap<_, String>| all.get(name).cloned().unwrap_or("unset".into());
                format!("{name} was {} and is now {}", value(old), value(new))
            }));
        }
        changes
    }

    /// The files and folders that it read, and that no block holds.
    pub fn outside_files(&self) -> impl Iterator<Item = &String> {
        let read = self.reads.iter().filter(|(_, hash)| *hash != ABSENT);
        let loaded = self.files.keys().filter(|name| is_whole_path(name));
        read.map(|(name, _)| name).chain(loaded)
    }

    /// Why the record is not whole, if it is not.
    pub fn gap(&self) -> Option<String> {
        if !self.unseen_programs.is_empty() {
            let programs = listed(self.unseen_programs.iter().cloned().collect());
            return Some(format!("ran {programs}, whose reads cannot be seen"));
        }
        (!self.complete).then(|| "left no complete record of its imports".into())
    }

    /// Keeps the places of the project and of its modules, if the step may have made a path from them.
    pub fn place_in(&mut self, project: &Path) {
        let has_whole_paths = self.has_whole_paths();
        if has_whole_paths || self.looked_for.keys().any(|name| is_whole_path(name)) {
            self.project = Some(project.to_string_lossy().into());
        }
        if !has_whole_paths {
            self.module_folders.clear();
        }
    }

    /// Whether the step has used anything by a whole path that its modules may have made from their own.
    fn has_whole_paths(&self) -> bool {
        let mut around_modules = self
            .module_folders
            .iter()
            .filter_map(|folder| Path::new(folder).parent());
        let was_searched = |folder| {
            self.looked_for
                .keys()
                .any(|name| Path::new(name).starts_with(folder))
        };
        let mut names = self
            .reads
            .keys()
            .chain(self.files.keys())
            .chain(self.programs.keys());
        names.any(|name| is_whole_path(name)) || around_modules.any(was_searched)
    }

    /// Takes out the hashes of the variables, whose values may be secrets. A path may have been
    /// made from such a value, so the folders of the files go too.
    pub fn withhold_variables(&mut self) {
        if self.variables.values().all(|hash| hash == ABSENT) {
            return;
        }
        let mut found_as = std::mem::take(&mut self.found_as);
        for way in found_as.values_mut().filter(|way| way.starts_with(OF_R)) {
            *way = OF_R.into();
        }
        found_as.retain(|_, way| !is_whole_path(way));
        *self = Self {
            found_as,
            ..self.without_paths()
        };
        for hash in self.variables.values_mut().filter(|hash| *hash != ABSENT) {
            *hash = WITHHELD.into();
        }
    }

    /// The name and version of each Python package.
    pub fn python_packages(&self) -> impl Iterator<Item = (&String, &String)> {
        let is_of_r = |name: &str| {
            self.found_as
                .get(name)
                .is_some_and(|way| way.starts_with(OF_R))
        };
        self.packages.iter().filter(move |(name, _)| !is_of_r(name))
    }

    /// The module or the whole path by which each Python package is found again.
    pub fn python_ways(&self) -> impl Iterator<Item = &String> {
        self.found_as.values().filter(|way| !way.starts_with(OF_R))
    }

    /// The top-level modules that Python found by their names.
    pub fn top_modules(&self) -> BTreeSet<String> {
        let names = self.python_ways().chain(self.files.keys());
        let by_name = names.filter(|name| !is_whole_path(name));
        let tops = by_name.filter_map(|name| name.split(['.', '/']).next());
        tops.map(String::from).collect()
    }

    /// A copy without any path of the user's machine.
    pub fn without_paths(&self) -> Self {
        let shorten = |name: &str| match name.rsplit(['/', '\\']).next() {
            Some(last) if is_whole_path(name) || name.starts_with('~') => last.to_owned(),
            _ => name.to_owned(),
        };
        let shorten_all = |hashes: &BTreeMap<String, String>| {
            let short = hashes
                .iter()
                .map(|(name, hash)| (shorten(name), hash.clone()));
            short.collect()
        };
        Self {
            program: shorten(&self.program),
            files: shorten_all(&self.files),
            reads: shorten_all(&self.reads),
            programs: shorten_all(&self.programs),
            looked_for: BTreeMap::new(),
            project: None,
            module_folders: BTreeSet::new(),
            found_as: BTreeMap::new(),
            ..self.clone()
        }
    }
}

fn differences(
    kind: &str,
    then: &BTreeMap<String, String>,
    now: &BTreeMap<String, String>,
) -> Vec<String> {
    let mut phrases = Vec::new();
    for (name, old) in then {
        let how = match (old.as_str(), now.get(name).map_or(ABSENT, String::as_str)) {
            (old, new) if old == new => continue,
            (ABSENT, _) => "is there now",
            (_, ABSENT) => "is gone",
            (WITHHELD, _) => "may have had another value in the sender's run",
            _ => "changed",
        };
        phrases.push(format!("{kind}{name} {how}"));
    }
    phrases
}

/// Reads as "Python 3.11.7 on linux-x86_64, numpy 2.4.6, helper.py (0a5374c2)".
impl Display for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.program)?;
        if let Some(version) = &self.version {
            write!(f, " {version}")?;
        }
        if let Some(hash) = &self.sha256 {
            write!(f, " ({hash:.8})")?;
        }
        if !self.platform.is_empty() {
            write!(f, " on {}", self.platform)?;
        }
        for (name, version) in &self.packages {
            write!(f, ", {name} {version}")?;
        }
        for (file, hash) in &self.files {
            write!(f, ", {file} ({hash:.8})")?;
        }
        for (lead, hashes) in [
            ("read", &self.reads),
            ("started", &self.programs),
            ("used the variables", &self.variables),
        ] {
            if !hashes.is_empty() {
                write!(f, "; {lead} {}", listed(hashes.keys().cloned().collect()))?;
            }
        }
        if let Some(gap) = self.gap() {
            write!(f, "; the step {gap}")?;
        }
        Ok(())
    }
}

/// Whether a name in an environment is a whole path, of this system or of another.
pub fn is_whole_path(name: &str) -> bool {
    name.starts_with('/') || name.contains('\\')
}
