//! Loading DLLs.

use std::ffi::OsString;
use std::os::windows::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::{fs, ptr};

use libloading::os::windows::{LOAD_WITH_ALTERED_SEARCH_PATH, Library};
use object::Object;
use windows_sys::Win32::Foundation::{ERROR_MOD_NOT_FOUND, HMODULE};
use windows_sys::Win32::System::LibraryLoader::GetModuleFileNameW;
use windows_sys::Win32::System::ProcessStatus::K32EnumProcessModules;
use windows_sys::Win32::System::SystemInformation::GetSystemWindowsDirectoryW;
use windows_sys::Win32::System::Threading::GetCurrentProcess;

pub(crate) const LIBRARY_NAME: &str = "NAME.dll";
/// Windows looks for a library's dependencies beside it in any case.
pub(crate) const LINKING_ADVICE: &str = "";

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

/// Windows looks a symbol up only in the library itself.
pub(crate) fn is_defined_in(_symbol: *const std::ffi::c_void, _path: &Path) -> bool {
    true
}

/// The DLL for lack of which loading `path` failed. The system's `reason` does not name it.
pub(crate) fn missing_dependency(path: &Path, reason: &str) -> Option<String> {
    if !reason.ends_with(&format!("(os error {ERROR_MOD_NOT_FOUND})")) {
        return None;
    }
    let bytes = fs::read(path).ok()?;
    let image = object::File::parse(&*bytes).ok()?;
    for import in image.import_libraries().ok()?.flatten() {
        let name = String::from_utf8_lossy(import.name()).into_owned();
        let beside = path.with_file_name(&name);
        // SAFETY: The caller has just tried to load the library that needs this one.
        let is_usable = unsafe { open_library(&beside).is_ok() || Library::new(&name).is_ok() };
        if !is_usable {
            let prefix = if beside.exists() {
                "a dependency of "
            } else {
                ""
            };
            return Some(format!("{prefix}{name}"));
        }
    }
    None
}

/// The files of the libraries in this process.
pub(crate) fn loaded_libraries() -> Vec<PathBuf> {
    let mut modules: Vec<HMODULE> = vec![ptr::null_mut(); 1024];
    let room = size_of_val(&modules[..]) as u32;
    let mut needed = 0;
    // SAFETY: The array has `room` bytes.
    unsafe { K32EnumProcessModules(GetCurrentProcess(), modules.as_mut_ptr(), room, &mut needed) };
    modules.truncate(needed as usize / size_of::<HMODULE>());
    let file_of = |module| {
        // SAFETY: The buffer has `length` characters.
        path_from(|buffer, length| unsafe { GetModuleFileNameW(module, buffer, length) })
    };
    modules.into_iter().map(file_of).collect()
}

/// The folders of the libraries that come with the system.
pub(crate) fn system_library_folders() -> Vec<PathBuf> {
    // SAFETY: The buffer has `length` characters.
    let windows = path_from(|buffer, length| unsafe { GetSystemWindowsDirectoryW(buffer, length) });
    vec![windows]
}

/// Calls a function that fills a buffer with a path, and returns its length.
fn path_from(fill: impl FnOnce(*mut u16, u32) -> u32) -> PathBuf {
    const ROOM: u32 = 1 << 15;
    let mut buffer = vec![0; ROOM as usize];
    let length = fill(buffer.as_mut_ptr(), ROOM);
    buffer.truncate(length as usize);
    OsString::from_wide(&buffer).into()
}
