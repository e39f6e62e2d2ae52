//! The text that a console program prints.

use windows_sys::Win32::Globalization::{CP_OEMCP, MultiByteToWideChar};

/// Turns whole letters in the code page of a new console, such as a script's, into UTF-8.
pub(crate) fn console_text(bytes: &[u8]) -> Vec<u8> {
    // No byte gives more than one unit of UTF-16.
    let mut units = vec![0; bytes.len()];
    let length = i32::try_from(bytes.len()).expect("it is one read of a pipe");
    // SAFETY: Both buffers have that length.
    let count = unsafe {
        MultiByteToWideChar(
            CP_OEMCP,
            0,
            bytes.as_ptr(),
            length,
            units.as_mut_ptr(),
            length,
        )
    };
    String::from_utf16_lossy(&units[..count as usize]).into_bytes()
}
