//! Keeps a block's library loaded, whatever its host does.
//!
//! Rust's standard library asks the system to call it back when a thread ends. If the host had
//! unloaded the library by then, that call would crash.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::sync::Once;

/// From now on, unloading the library that has this code leaves it in place.
pub fn pin_own_library() {
    static PINNED: Once = Once::new();
    PINNED.call_once(|| pin_library_at((&raw const PINNED).cast()));
}

#[cfg(unix)]
fn pin_library_at(address: *const c_void) {
    // SAFETY: The struct holds only pointers, which may be NULL.
    let mut library: libc::Dl_info = unsafe { std::mem::zeroed() };
    // SAFETY: The call takes any address, and only fills in `library`.
    if unsafe { libc::dladdr(address, &mut library) } == 0 {
        return;
    }
    let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
    // SAFETY: The name is that of a library which is loaded, and `RTLD_NOLOAD` loads no other.
    unsafe { libc::dlopen(library.dli_fname, flags) };
}

#[cfg(windows)]
fn pin_library_at(address: *const c_void) {
    const PIN: u32 = 1;
    const FROM_ADDRESS: u32 = 4;
    // The crate `windows-sys` would slow the build of every block, for this one function.
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetModuleHandleExW(flags: u32, name: *const u16, module: *mut *mut c_void) -> i32;
    }
    let mut module = std::ptr::null_mut();
    // SAFETY: With `FROM_ADDRESS` the name is any address, and the call only fills in `module`.
    unsafe { GetModuleHandleExW(PIN | FROM_ADDRESS, address.cast(), &mut module) };
}
