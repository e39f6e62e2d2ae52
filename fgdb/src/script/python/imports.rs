//! Turns the files that a Python step has imported, or would import now, into an environment.

use std::collections::btree_map::Entry;
use std::path::{Component, Path, PathBuf};

use fgdb_store::Result;
use fgdb_store::files::digest;
use fgdb_store::records::{Environment, PYTHON, is_whole_path};

use crate::observer::Observer;
use crate::script::python::interpreter::Interpreter;
use crate::script::python::packages::{Packages, is_site_folder};
use crate::script::python::probe::Location;
use crate::script::record::{self, Found, ImportNote};
use crate::worker::protocol::{ModuleFolders, OwnModule, Usage};

/// The file of a record in which the step's first Python says what it is.
const MAIN_FILE: &str = "main";
/// These set up a machine, and would be wrong on another.
const OF_THE_SITE: [&str; 2] = ["sitecustomize", "usercustomize"];

struct Import {
    /// `None` if a new process would not find it by its name.
    module: Option<String>,
    location: Location,
}

/// Whether the step has started a Python that loaded the hook.
pub(crate) fn has_started(record: &Path) -> bool {
    record.join(MAIN_FILE).exists()
}

/// Takes the version and the platform of the step's first Python.
pub(crate) fn add_interpreter(environment: &mut Environment, record: &Path) {
    if let Some([_prefix, version, platform]) = record::lines(&record.join(MAIN_FILE))
        .first()
        .map(Vec::as_slice)
    {
        environment.version = Some(version.clone());
        environment.platform.clone_from(platform);
    }
}

/// Adds a module that the step has imported. If another program has started Python, no probe can
/// ask that one where it would look for a module, so each file is known by its path.
pub(in crate::script) fn add_noted(usage: &mut Usage, note: &ImportNote, packages: &mut Packages) {
    let environment = &mut usage.environment;
    let ImportNote {
        found,
        module,
        root,
        file,
        modified,
    } = note.clone();
    environment.complete &= !record::is_garbled(&file);
    // A file that is gone by now was one of the step's temporary ones.
    let Some(modified_now) = record::modified(&file) else {
        return;
    };
    environment.complete &= record::is_same_time(modified, modified_now);
    let is_by_name = environment.program == PYTHON && found == Found::ByName;
    let name = file_name_of(&module, &file);
    let is_the_users = found != Found::ByFile
        && !OF_THE_SITE.contains(&&*module)
        && is_source_file(&name)
        && !is_site_folder(&root)
        && packages.owner(&root, &file).is_none();
    let import = Import {
        module: is_by_name.then_some(module),
        location: Location { root, file },
    };
    match add(environment, &import, packages) {
        Ok(Some(sha256)) if is_the_users => {
            let path = import.location.file;
            usage
                .modules
                .entry(name)
                .or_insert(OwnModule { path, sha256 });
        }
        Ok(_) => {}
        Err(_) => environment.complete = false,
    }
}

/// Adds the package of a file that the tracer saw in a folder of packages, as when a Python that lacks
/// the hook imports it. Says whether the file counts by itself too.
pub(in crate::script) fn add_package_of(
    environment: &mut Environment,
    site: &Path,
    file: &Path,
    packages: &mut Packages,
) -> bool {
    let Some(package) = packages.owner(site, file) else {
        return false;
    };
    if !package.is_local && !environment.packages.contains_key(&package.name) {
        let whole_path = file.to_string_lossy().into_owned();
        environment
            .found_as
            .insert(package.name.clone(), whole_path);
        environment.packages.insert(package.name, package.version);
    }
    package.is_local
}

/// Whether it is a .py file that stays within the folder that it is joined to.
fn is_source_file(name: &str) -> bool {
    name.ends_with(".py")
        && Path::new(name)
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
}

/// What the imports that `earlier` recorded would come to now.
pub(crate) fn present(
    earlier: &Environment,
    interpreter: &mut Interpreter,
    folders: &ModuleFolders,
    packages: &mut Packages,
    observer: &dyn Observer,
) -> Result<Environment> {
    let report = interpreter.report(observer)?;
    let python = Environment {
        program: PYTHON.into(),
        version: Some(report.map_or("unknown", |report| &report.version).into()),
        platform: report.map_or("unknown", |report| &report.platform).into(),
        ..Environment::default()
    };
    let mut now = present_by_path(earlier, python, packages);
    for module in modules_and_paths(earlier).filter(|name| !is_whole_path(name)) {
        if let Some(location) = interpreter.locate(&module, folders, observer)? {
            let module = Some(module);
            // A file that cannot be read is reported as one that would not be imported.
            let _ = add(&mut now, &Import { module, location }, packages);
        }
    }
    for module in &earlier.sought_modules {
        if interpreter.locate(module, folders, observer)?.is_none() {
            now.sought_modules.insert(module.clone());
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
    environment.python_ways().cloned().chain(files)
}

/// Returns the file's hash, unless the version of its package stands for it.
fn add(
    environment: &mut Environment,
    import: &Import,
    packages: &mut Packages,
) -> Result<Option<String>> {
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
            return Ok(None);
        }
    } else if import.module.is_some() {
        environment
            .module_folders
            .insert(root.to_string_lossy().into_owned());
    }
    let name = import
        .module
        .as_ref()
        .map_or_else(whole_path, |module| file_name_of(module, file));
    let hash = match environment.files.entry(name) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(slot) => slot.insert(digest::of_whole_file(file)?),
    };
    Ok(Some(hash.clone()))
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
