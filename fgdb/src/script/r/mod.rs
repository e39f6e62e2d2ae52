//! The packages of a step in R. `hook.R` notes them, and the files that the step has sourced.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use fgdb_store::records::{Environment, OF_R};

use crate::platform;

pub(super) const HOOK_FILE: &str = "hook.R";
pub(super) const HOOK: &str = include_str!("hook.R");
/// R sources the file in this variable as it starts, even with `--vanilla`, and no profile of the
/// user's is displaced.
pub(super) const HOOK_VARIABLE: &str = "R_TESTS";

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

/// The libraries that this `Rscript` searches, in order. `folder` has no profile of R.
pub(super) fn usual_libraries(rscript: &str, folder: &Path) -> Vec<PathBuf> {
    let program = platform::program_to_start(rscript.as_ref(), &[], folder);
    let mut command = Command::new(program.unwrap_or_else(|_| rscript.into()));
    command
        .args(["--default-packages=NULL", "-e", "writeLines(.libPaths())"])
        .current_dir(folder)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    // Without an answer no package is found, and the step runs again.
    let output = platform::spawn(&mut command).and_then(|child| child.wait_with_output());
    let printed = output.map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&printed)
        .lines()
        .map(PathBuf::from)
        .collect()
}

pub(super) fn is_rscript(program: &str) -> bool {
    Path::new(program)
        .file_stem()
        .is_some_and(|stem| stem.eq_ignore_ascii_case("Rscript"))
}

fn version_in(library: &Path, package: &str) -> Option<String> {
    let bytes = fs::read(library.join(package).join("DESCRIPTION")).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let version = text
        .lines()
        .find_map(|line| line.strip_prefix("Version:"))?;
    Some(version.trim().into())
}
