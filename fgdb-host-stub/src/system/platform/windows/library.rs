//! Loading DLLs.

use std::path::{Path, PathBuf};

use libloading::os::windows::{LOAD_WITH_ALTERED_SEARCH_PATH, Library};

pub(crate) const LIBRARY_NAME: &str = "NAME.dll";

/// # Safety
/// Loading runs the library's initialisers.
pub(crate) unsafe fn open_library(path: &Path) -> Result<libloading::Library, libloading::Error> {
    // The loader takes only backslashes, and block.json may have `/`.
    let path: PathBuf = path.components().collect();
    // The flag finds the DLLs that lie beside the block.
    // SAFETY: The caller accepts that the initialisers run.
    let library = unsafe { Library::load_with_flags(&path, LOAD_WITH_ALTERED_SEARCH_PATH) }?;
    Ok(library.into())
}
