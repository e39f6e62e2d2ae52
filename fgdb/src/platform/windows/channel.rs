//! A worker's standard streams. Win32 and each C runtime keep a table of their own, and a block
//! need not use the runtime that this program was linked with.

use std::ffi::{c_char, c_int, c_void};
use std::fs::File;
use std::os::windows::io::{AsHandle, AsRawHandle, BorrowedHandle, IntoRawHandle};
use std::sync::LazyLock;
use std::{io, ptr};

use fgdb_store::Result;
use libloading::os::windows::{LOAD_LIBRARY_SEARCH_SYSTEM32, Library};
use windows_sys::Win32::Foundation::{
    HANDLE_FLAG_INHERIT, HANDLE_FLAG_PROTECT_FROM_CLOSE, SetHandleInformation,
};
use windows_sys::Win32::System::Console::{STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, SetStdHandle};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};

use crate::platform::Channel;
use crate::platform::windows::crash::report_callers;
use crate::platform::windows::process::{ABORT_STATUS, require};

/// MinGW links with the first, and Visual C++ with the second.
const RUNTIME_NAMES: [&str; 2] = ["msvcrt.dll", "ucrtbase.dll"];

static RUNTIMES: LazyLock<Vec<CRuntime>> =
    LazyLock::new(|| RUNTIME_NAMES.into_iter().flat_map(CRuntime::load).collect());

/// The functions of one C runtime, which stays loaded.
struct CRuntime {
    open: unsafe extern "C" fn(path: *const c_char, flags: c_int, ...) -> c_int,
    dup2: unsafe extern "C" fn(from: c_int, to: c_int) -> c_int,
    fflush: unsafe extern "C" fn(stream: *mut c_void) -> c_int,
    signal: unsafe extern "C" fn(signal: c_int, handler: extern "C" fn(c_int)) -> usize,
}

impl CRuntime {
    fn load(name: &str) -> Result<Self, libloading::Error> {
        // SAFETY: This is a DLL of the system, and its functions have these types.
        unsafe {
            let library = Library::load_with_flags(name, LOAD_LIBRARY_SEARCH_SYSTEM32)?;
            let library = Box::leak(Box::new(library));
            Ok(Self {
                open: *library.get("_open")?,
                dup2: *library.get("_dup2")?,
                fflush: *library.get("fflush")?,
                signal: *library.get("signal")?,
            })
        }
    }

    fn prepare_for_block(&self) -> io::Result<()> {
        // SAFETY: The path is a C string, and the descriptors stay open for the life of the
        // process.
        unsafe {
            let nothing = (self.open)(c"NUL".as_ptr(), libc::O_RDONLY);
            require(nothing >= 0)?;
            require((self.dup2)(nothing, 0) == 0)?;
            require((self.dup2)(2, 1) == 0)?;
            (self.signal)(libc::SIGABRT, end_as_aborted);
        }
        Ok(())
    }
}

/// Left to itself, `abort` may end the process just as `exit(3)` does.
extern "C" fn end_as_aborted(_signal: c_int) {
    report_callers();
    // SAFETY: The handle of the current process is always valid.
    unsafe { TerminateProcess(GetCurrentProcess(), ABORT_STATUS) };
}

/// Takes the worker's stdin and stdout for its channel. The block then reads nothing from stdin,
/// and what it prints goes to stderr.
pub(crate) fn take_channel() -> io::Result<Channel> {
    let channel = Channel {
        jobs: take_stream(io::stdin().as_handle())?,
        replies: take_stream(io::stdout().as_handle())?,
    };
    for runtime in RUNTIMES.iter() {
        runtime.prepare_for_block()?;
    }
    // Rust, child processes and a runtime that is linked into the block all take these.
    let nothing = File::open("NUL")?;
    let errors = io::stderr().as_handle().try_clone_to_owned()?;
    // SAFETY: Both handles are open, and nothing else owns them.
    unsafe {
        require(SetStdHandle(STD_INPUT_HANDLE, nothing.into_raw_handle()) != 0)?;
        require(SetStdHandle(STD_OUTPUT_HANDLE, errors.into_raw_handle()) != 0)?;
    }
    Ok(channel)
}

/// Each runtime will try to close the stream's handle, and the second would then close whatever
/// has its number by then. So the handle stays open, and no child gets it.
fn take_stream(stream: BorrowedHandle) -> io::Result<File> {
    let copy = stream.try_clone_to_owned()?;
    let kept = HANDLE_FLAG_PROTECT_FROM_CLOSE;
    let changed = kept | HANDLE_FLAG_INHERIT;
    // SAFETY: The handle is open.
    require(unsafe { SetHandleInformation(stream.as_raw_handle(), changed, kept) } != 0)?;
    Ok(copy.into())
}

/// Writes out what a C or C++ block left in its `FILE` buffers.
pub(crate) fn flush_c_streams() {
    for runtime in RUNTIMES.iter() {
        // SAFETY: NULL is documented to mean every open stream.
        unsafe { (runtime.fflush)(ptr::null_mut()) };
    }
}

/// Windows has no Ctrl-Z, so its hosts always read on.
pub(crate) fn waits_for_host(_replies: &File) -> bool {
    false
}
