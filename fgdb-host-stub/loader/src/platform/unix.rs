//! Loading shared libraries.

use std::ffi::{CStr, OsStr, c_void};
use std::mem;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};

pub(crate) const LIBRARY_NAME: &str = if cfg!(target_os = "macos") {
    "libNAME.dylib"
} else {
    "libNAME.so"
};

/// What makes the system look for a library's dependencies beside it.
pub(crate) const LINKING_ADVICE: &str = if cfg!(target_os = "macos") {
    ", and link with `-Wl,-rpath,@loader_path`"
} else {
    ", and link with `-Wl,-rpath,'$ORIGIN'`"
};

/// # Safety
/// Loading runs the library's initialisers.
pub(crate) unsafe fn open_library(path: &Path) -> Result<libloading::Library, libloading::Error> {
    // Lazy binding would turn a missing import into a death in the middle of a run.
    // SAFETY: The caller accepts that the initialisers run.
    let library = unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) }?;
    Ok(library.into())
}

/// Whether a symbol is in the library at `path` itself. A look-up also searches its dependencies.
pub(crate) fn is_defined_in(symbol: *const c_void, path: &Path) -> bool {
    // SAFETY: The struct holds only pointers, which may be NULL.
    let mut found: libc::Dl_info = unsafe { mem::zeroed() };
    // SAFETY: The call takes any address, and only fills in `found`.
    if unsafe { libc::dladdr(symbol, &mut found) } == 0 {
        return false;
    }
    // SAFETY: After a success this is the name of a loaded library, and none is unloaded.
    let owner = unsafe { CStr::from_ptr(found.dli_fname) };
    let owner = Path::new(OsStr::from_bytes(owner.to_bytes()));
    // A library that was loaded before keeps its first name, which may be another link's.
    let identity = |file: &Path| file.metadata().map(|file| (file.dev(), file.ino())).ok();
    identity(owner) == identity(path)
}

/// The library for lack of which loading failed, from the system's `reason`.
pub(crate) fn missing_dependency(_: &Path, reason: &str) -> Option<String> {
    if let Some((name, _)) = reason.split_once(": cannot open shared object file: No such file") {
        return Some(name.into());
    }
    let (_, on_macos) = reason.split_once("Library not loaded: ")?;
    on_macos.lines().next().map(String::from)
}

/// The files of the libraries in this process.
#[cfg(not(target_os = "macos"))]
pub(crate) fn loaded_libraries() -> Vec<PathBuf> {
    let mappings = std::fs::read("/proc/self/maps").unwrap_or_default();
    let mut libraries = Vec::new();
    for mapping in String::from_utf8_lossy(&mappings).lines() {
        if let Some(start) = mapping.find('/') {
            libraries.push(mapping[start..].into());
        }
    }
    libraries
}

/// The files of the libraries in this process.
#[cfg(target_os = "macos")]
pub(crate) fn loaded_libraries() -> Vec<PathBuf> {
    use std::ffi::c_char;

    unsafe extern "C" {
        /// It returns NULL after the last image.
        safe fn _dyld_get_image_name(index: u32) -> *const c_char;
    }
    let mut libraries = Vec::new();
    for index in 0.. {
        let name = _dyld_get_image_name(index);
        if name.is_null() {
            break;
        }
        // SAFETY: The name is a C string for as long as its image is loaded, and none is unloaded.
        let name = unsafe { CStr::from_ptr(name) };
        libraries.push(name.to_string_lossy().into_owned().into());
    }
    libraries
}

/// The folders of the libraries that come with the system.
pub(crate) fn system_library_folders() -> Vec<PathBuf> {
    let folders = ["/lib", "/lib64", "/usr/lib", "/usr/lib64", "/System"];
    folders.map(PathBuf::from).into()
}
