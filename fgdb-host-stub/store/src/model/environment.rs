//! What a script's step used from outside its block.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

/// The `program` of a Python step.
pub const PYTHON: &str = "Python";

/// What a script's step ran with. Its packages and files are those that Python has imported.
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
    /// `false` if the step left no record, or ended before it could finish one.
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
        changes
    }

    /// The top-level modules that Python found by their names.
    pub fn top_modules(&self) -> BTreeSet<String> {
        let names = self.found_as.values().chain(self.files.keys());
        let by_name = names.filter(|name| !is_whole_path(name));
        let tops = by_name.filter_map(|name| name.split(['.', '/']).next());
        tops.map(String::from).collect()
    }

    /// A copy without any path of the user's machine.
    pub fn without_paths(&self) -> Self {
        let shorten = |name: &str| match name.rsplit(['/', '\\']).next() {
            Some(last) if is_whole_path(name) => last.to_owned(),
            _ => name.to_owned(),
        };
        let files = self
            .files
            .iter()
            .map(|(file, hash)| (shorten(file), hash.clone()));
        Self {
            program: shorten(&self.program),
            files: files.collect(),
            found_as: BTreeMap::new(),
            ..self.clone()
        }
    }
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
        if !self.complete {
            f.write_str("; the step left no complete record of its imports")?;
        }
        Ok(())
    }
}

/// Whether a name in an environment is a whole path, of this system or of another.
pub fn is_whole_path(name: &str) -> bool {
    name.starts_with('/') || name.contains('\\')
}
