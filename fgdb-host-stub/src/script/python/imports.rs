//! Turns the files that a Python step has imported, or would import now, into an environment.

use std::collections::btree_map::Entry;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use fgdb_store::disk::digest;
use fgdb_store::model::environment::{Environment, PYTHON, is_whole_path};
use fgdb_store::model::error::Result;

use crate::observer::Observer;
use crate::script::python::interpreter::Interpreter;
use crate::script::python::packages::Packages;
use crate::script::python::probe::{Location, fields};

/// The file of a record in which the step's first process says what it is.
const MAIN_FILE: &str = "main";

struct Import {
    /// `None` if a new process would not find it by its name.
    module: Option<String>,
    location: Location,
}

/// What is known of a step's environment without its record.
pub(crate) enum Before<'a> {
    /// `preloaded` is what was imported before the step was forked.
    Python { preloaded: Option<&'a Environment> },
    /// Any other program. If it has started Python, no probe can ask that one where it would look
    /// for a module, so each file is known by its path.
    Program(Box<Environment>),
}

/// Reads the record that a step has left. Files in `own_folders` are no part of its environment.
pub(crate) fn recorded(
    record: &Path,
    own_folders: &[PathBuf],
    before: Before,
    packages: &mut Packages,
) -> Environment {
    packages.look_again();
    let is_python = matches!(before, Before::Python { .. });
    let mut environment = before.into_environment(record);
    let mut own_folders = OwnFolders::new(own_folders);
    // Another program may not have started Python at all.
    let mut has_ended = !is_python && !record.join(MAIN_FILE).exists();
    let mut is_trustworthy = environment.complete;
    let processes = fs::read_dir(record).into_iter().flatten().flatten();
    for line in processes.flat_map(|process| lines(&process.path())) {
        has_ended |= line == ["end"];
        let [how, module, root, file, modified] = &line[..] else {
            continue;
        };
        is_trustworthy &= !file.contains(char::REPLACEMENT_CHARACTER);
        // A file that is gone by now was one of the step's temporary ones.
        let Some(modified_now) = modification_time(file.as_ref()) else {
            continue;
        };
        if own_folders.hold(root.as_ref(), file.as_ref()) {
            continue;
        }
        let import = Import {
            module: (is_python && how == "name").then(|| module.clone()),
            location: Location {
                root: root.into(),
                file: file.into(),
            },
        };
        // If it was edited while the step ran, what the step had read is not known.
        is_trustworthy &= modified_now == *modified;
        is_trustworthy &= add(&mut environment, &import, packages).is_ok();
    }
    environment.complete = has_ended && is_trustworthy;
    environment
}

impl Before<'_> {
    /// The environment before the record is read. It is `complete` unless something is in doubt
    /// already.
    fn into_environment(self, record: &Path) -> Environment {
        let mut environment = match self {
            Self::Program(program) => return *program,
            Self::Python {
                preloaded: Some(preloaded),
            } => preloaded.clone(),
            Self::Python { preloaded: None } => Environment {
                program: PYTHON.into(),
                complete: true,
                ..Environment::default()
            },
        };
        if let Some([_prefix, version, platform]) =
            lines(&record.join(MAIN_FILE)).first().map(Vec::as_slice)
        {
            environment.version = Some(version.clone());
            environment.platform.clone_from(platform);
        }
        environment
    }
}

/// Tells the files of a step's blocks from others, whatever links lead to them.
struct OwnFolders {
    real: HashSet<PathBuf>,
    /// For each folder of Python's path, its real path.
    roots: HashMap<PathBuf, PathBuf>,
}

impl OwnFolders {
    fn new(folders: &[PathBuf]) -> Self {
        Self {
            real: folders
                .iter()
                .flat_map(|folder| folder.canonicalize())
                .collect(),
            roots: HashMap::new(),
        }
    }

    fn hold(&mut self, root: &Path, file: &Path) -> bool {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
        let file = match file.strip_prefix(root) {
            Ok(below) => self
                .roots
                .entry(root.into())
                .or_insert_with(|| real(root))
                .join(below),
            Err(_) => real(file),
        };
        file.ancestors().any(|folder| self.real.contains(folder))
    }
}

/// What the imports that `earlier` recorded would come to now.
pub(crate) fn present(
    earlier: &Environment,
    interpreter: &mut Interpreter,
    packages: &mut Packages,
    observer: &dyn Observer,
) -> Result<Environment> {
    let report = interpreter.report.as_ref();
    let python = Environment {
        program: PYTHON.into(),
        version: Some(report.map_or("unknown", |report| &report.version).into()),
        platform: report.map_or("unknown", |report| &report.platform).into(),
        ..Environment::default()
    };
    let mut now = present_by_path(earlier, python, packages);
    for module in modules_and_paths(earlier).filter(|name| !is_whole_path(name)) {
        if let Some(location) = interpreter.locate(&module, observer)? {
            let module = Some(module);
            // A file that cannot be read is reported as one that would not be imported.
            let _ = add(&mut now, &Import { module, location }, packages);
        }
    }
    Ok(now)
}

/// Adds to `now` what has come of the files that `earlier` knows by their paths.
pub(crate) fn present_by_path(
    earlier: &Environment,
    mut now: Environment,
    packages: &mut Packages,
) -> Environment {
    packages.look_again();
    for path in modules_and_paths(earlier).filter(|name| is_whole_path(name)) {
        let file = PathBuf::from(path);
        let mut folders = file.ancestors().skip(1);
        let root = folders.find(|folder| packages.owner(folder, &file).is_some());
        let root = root.unwrap_or(&file).to_owned();
        let import = Import {
            module: None,
            location: Location { root, file },
        };
        // A file that cannot be read is reported as one that would not be imported.
        let _ = add(&mut now, &import, packages);
    }
    now
}

/// The name by which each of its packages and files is found again.
fn modules_and_paths(environment: &Environment) -> impl Iterator<Item = String> {
    let files = environment.files.keys().map(|file| module_of(file));
    environment.found_as.values().cloned().chain(files)
}

fn add(environment: &mut Environment, import: &Import, packages: &mut Packages) -> Result {
    let Location { root, file } = &import.location;
    let whole_path = || file.to_string_lossy().into_owned();
    if let Some(package) = packages.owner(root, file) {
        let found_as = import.module.clone().unwrap_or_else(whole_path);
        // The shortest name is the least likely to be one that only the package itself can import.
        let known = environment
            .found_as
            .entry(package.name.clone())
            .or_insert_with(|| found_as.clone());
        if (found_as.len(), &found_as) < (known.len(), known) {
            *known = found_as;
        }
        environment.packages.insert(package.name, package.version);
        if !package.is_local {
            return Ok(());
        }
    }
    let name = import
        .module
        .as_ref()
        .map_or_else(whole_path, |module| file_name_of(module, file));
    if let Entry::Vacant(entry) = environment.files.entry(name) {
        entry.insert(digest::of_whole_file(file)?);
    }
    Ok(())
}

/// `lab.fit` gives `lab/fit.py`, or `lab/fit/__init__.py`.
fn file_name_of(module: &str, file: &Path) -> String {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let (stem, ending) = name.split_once('.').unwrap_or((&name, ""));
    let package_file = if stem == "__init__" { "/__init__" } else { "" };
    format!("{}{package_file}.{ending}", module.replace('.', "/"))
}

/// The reverse of `file_name_of`. A whole path stays as it is.
fn module_of(file: &str) -> String {
    if is_whole_path(file) {
        return file.into();
    }
    let stem = file.split('.').next().unwrap_or(file);
    stem.trim_end_matches("/__init__").replace('/', ".")
}

/// In nanoseconds, as Python gives it.
fn modification_time(file: &Path) -> Option<String> {
    let modified = fs::metadata(file).and_then(|file| file.modified()).ok()?;
    let since_1970 = modified
        .duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default();
    Some(since_1970.as_nanos().to_string())
}

fn lines(file: &Path) -> Vec<Vec<String>> {
    let bytes = fs::read(file).unwrap_or_default();
    bytes
        .split(|&byte| byte == b'\n')
        .filter_map(fields)
        .collect()
}
