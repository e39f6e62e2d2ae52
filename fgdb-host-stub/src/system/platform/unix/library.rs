//! Loading shared libraries.

use std::path::Path;

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};

pub(crate) const LIBRARY_NAME: &str = if cfg!(target_os = "macos") {
    "libNAME.dylib"
} else {
    "libNAME.so"
};

/// # Safety
/// Loading runs the library's initialisers.
pub(crate) unsafe fn open_library(path: &Path) -> Result<libloading::Library, libloading::Error> {
    // Lazy binding would turn a missing import into a death in the middle of a run.
    // SAFETY: The caller accepts that the initialisers run.
    let library = unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) }?;
    Ok(library.into())
}
