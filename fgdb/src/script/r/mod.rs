//! The profile and the packages of a step in R. `hook.R` runs the first, and notes the second.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::{env, fs};

use fgdb_store::places::project_folder;
use fgdb_store::records::{Environment, OF_R};

use crate::platform;
use crate::worker::protocol::{Variables, command};

pub(super) const HOOK_FILE: &str = "hook.R";
pub(super) const HOOK: &str = include_str!("hook.R");
/// R sources the file in this variable as it starts, even with `--vanilla`, and no profile of the
/// user's is displaced.
const HOOK_VARIABLE: &str = "R_TESTS";
const ENVIRON_FILE: &str = ".Renviron";
const ENVIRON_VARIABLE: &str = "R_ENVIRON_USER";
/// R reads these from the folder in which it starts.
pub(super) const PROFILE_FILES: [&str; 2] = [ENVIRON_FILE, ".Rprofile"];

/// The folders in which a step's R sought packages, and the packages that it loaded.
#[derive(Default)]
pub(super) struct RLibraries {
    folders: HashSet<PathBuf>,
    /// For each package, whether it came from an index.
    packages: HashMap<OsString, bool>,
}

impl RLibraries {
    pub(super) fn add_library(&mut self, folder: &Path) {
        self.folders.insert(folder.into());
    }

    pub(super) fn add_package(&mut self, name: &str, library: &Path) {
        self.add_library(library);
        let has = |field| described(library, name, field).is_some();
        // CRAN, Bioconductor and R itself each add one of these.
        let is_from_index = has("Repository:") || has("git_last_commit:") || has("Priority:");
        self.packages.insert(name.into(), is_from_index);
    }

    /// Whether a path in a library counts by itself, since no version stands for it. `None` for a
    /// path that is in none.
    pub(super) fn counts(&self, path: &Path) -> Option<bool> {
        let is_package =
            |folder: &&Path| folder.parent().is_some_and(|up| self.folders.contains(up));
        let package = path.ancestors().find(is_package)?.file_name()?;
        Some(match self.packages.get(package) {
            Some(is_from_index) => !is_from_index && path.is_file(),
            None => true,
        })
    }
}

/// The folder in which the user would start R by hand: the current one, or else the store's project
/// if only that has a profile.
pub(super) fn project_of(root: &Path) -> PathBuf {
    let folders = env::current_dir()
        .into_iter()
        .chain([project_folder(root).into()]);
    // Anyone could have put a profile there, in a folder that several users share.
    let is_trusted = |folder: &PathBuf| {
        let is_foreign = |file: &&str| platform::belongs_to_another_user(&folder.join(file));
        !PROFILE_FILES.iter().any(is_foreign)
    };
    let trusted: Vec<_> = folders.filter(is_trusted).collect();
    let has_profile =
        |folder: &&PathBuf| PROFILE_FILES.iter().any(|file| folder.join(file).is_file());
    let chosen = trusted.iter().find(has_profile).or(trusted.first());
    chosen.cloned().unwrap_or_else(|| root.into())
}

/// The variables with which R loads the hook in `hook_folder`, and the profile of `project`.
pub(super) fn variables(hook_folder: &Path, project: &Path) -> Variables {
    let text = |path: &Path| Some(path.to_string_lossy().into_owned());
    let mut variables = Variables::from([
        (HOOK_VARIABLE.into(), text(&hook_folder.join(HOOK_FILE))),
        ("FGDB_R_PROJECT".into(), text(project)),
    ]);
    let environ = project.join(ENVIRON_FILE);
    if environ.is_file() && env::var_os(ENVIRON_VARIABLE).is_none() {
        variables.insert(ENVIRON_VARIABLE.into(), text(&environ));
    }
    variables
}

/// `is_usual` says that a new R would search the library. Only an `Rscript` can be asked for that.
pub(super) fn add_package(
    environment: &mut Environment,
    name: &str,
    library: &Path,
    is_usual: bool,
) {
    let Some(version) = version_in(library, name) else {
        return;
    };
    let mut way = OF_R.to_owned();
    if !is_usual || !is_rscript(&environment.program) {
        way += &library.to_string_lossy();
    }
    environment.packages.insert(name.into(), version);
    environment.found_as.insert(name.into(), way);
}

/// Whether some package was found in the libraries that R searches by itself.
pub(super) fn needs_libraries(environment: &Environment) -> bool {
    environment.found_as.values().any(|way| way == OF_R)
}

/// Adds to `now` the version that each R package of `earlier` would have.
pub(super) fn add_present(
    earlier: &Environment,
    now: &mut Environment,
    usual_libraries: &[PathBuf],
) {
    for (name, way) in &earlier.found_as {
        let version = match way.strip_prefix(OF_R) {
            None => None,
            Some("") => usual_libraries
                .iter()
                .find_map(|library| version_in(library, name)),
            Some(library) => version_in(library.as_ref(), name),
        };
        if let Some(version) = version {
            now.packages.insert(name.clone(), version);
        }
    }
}

/// The libraries that this `Rscript` searches for a step, in order.
pub(super) fn usual_libraries(rscript: &str, hook_folder: &Path, project: &Path) -> Vec<PathBuf> {
    let program = platform::program_to_start(rscript.as_ref(), &[], hook_folder);
    let program = program.unwrap_or_else(|_| rscript.into());
    let mut command = command(&program, &variables(hook_folder, project));
    command
        // The profile may have printed half a line.
        .args([
            "--default-packages=NULL",
            "-e",
            "writeLines(c(character(1), .libPaths()))",
        ])
        .current_dir(hook_folder)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    // Without an answer no package is found, and the step runs again.
    let output = platform::spawn(&mut command).and_then(|child| child.wait_with_output());
    let printed = output.map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&printed)
        .lines()
        .map(PathBuf::from)
        .filter(|library| library.is_absolute())
        .collect()
}

pub(super) fn is_rscript(program: &str) -> bool {
    Path::new(program)
        .file_stem()
        .is_some_and(|stem| stem.eq_ignore_ascii_case("Rscript"))
}

fn version_in(library: &Path, package: &str) -> Option<String> {
    described(library, package, "Version:")
}

/// The value of a field in a package's DESCRIPTION.
fn described(library: &Path, package: &str, field: &str) -> Option<String> {
    let bytes = fs::read(library.join(package).join("DESCRIPTION")).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let value = text.lines().find_map(|line| line.strip_prefix(field))?;
    Some(value.trim().into())
}
