//! The other libraries that a block's library needs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::library::Library;
use crate::platform;

/// Loads a library, and returns the canonical paths of all that this brought into the process,
/// apart from the system's own. Unlike a look at its rpath, this also sees what a search path in
/// the environment leads to.
///
/// # Safety
///
/// This runs the library's code, which must keep the contract.
pub unsafe fn load_dependencies(path: &Path) -> Result<BTreeSet<PathBuf>> {
    let before = canonical(platform::loaded_libraries());
    // SAFETY: The caller vouches for the library.
    unsafe { Library::open(path) }?;
    let system = canonical(platform::system_library_folders());
    let mut loaded = canonical(platform::loaded_libraries());
    loaded.retain(|library| !before.contains(library));
    loaded.retain(|library| !system.iter().any(|folder| library.starts_with(folder)));
    Ok(loaded)
}

/// A path that leads to no file is left out, as are those of the libraries in macOS's cache.
fn canonical(paths: Vec<PathBuf>) -> BTreeSet<PathBuf> {
    paths.iter().flat_map(|path| path.canonicalize()).collect()
}

pub(super) fn missing(dependency: &str) -> Error {
    let message = format!("it needs {dependency}, which the system cannot find");
    Error::new(message).with_hint(bundling_advice())
}

/// How to give a block the libraries that it needs on this system, as a hint.
pub fn bundling_advice() -> String {
    let linking = platform::LINKING_ADVICE;
    format!("register a folder that holds both libraries and a block.json{linking}")
}
