//! The locale of the C library, which decides how a block in C reads and writes numbers.

use std::ffi::{CStr, CString};
use std::ptr;

/// The first ones have a decimal comma. Each system has its own spelling, and few of them.
const OTHER_LOCALES: [&CStr; 8] = [
    c"de_DE.UTF-8",
    c"fr_FR.UTF-8",
    c"es_ES.UTF-8",
    c"German_Germany",
    c"ja_JP.UTF-8",
    c"en_US.UTF-8",
    c"C.UTF-8",
    c"C",
];

/// Changes the process's locale to the most unusual one that is installed, and returns its name.
///
/// # Safety
/// No other thread may use the locale meanwhile.
pub(crate) unsafe fn enter_other_locale() -> String {
    // SAFETY: The name is a C string, and the caller keeps other threads away.
    let enters = |name: &&CStr| !unsafe { libc::setlocale(libc::LC_ALL, name.as_ptr()) }.is_null();
    let name = OTHER_LOCALES.into_iter().find(enters);
    name.unwrap_or_default().to_string_lossy().into_owned()
}

/// A text that differs between any two locales of the process.
///
/// # Safety
/// No other thread may change the locale meanwhile.
pub(crate) unsafe fn current_locale() -> CString {
    // SAFETY: With NULL the call only gives a C string, which is valid until the next such call.
    unsafe { CStr::from_ptr(libc::setlocale(libc::LC_ALL, ptr::null())) }.into()
}
