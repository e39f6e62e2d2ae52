//! What differs by platform: syncing, renaming, read-only files and the length of a path. Both
//! halves have the same items.

#[cfg(unix)]
mod unix;
#[cfg(unix)]
pub use unix::*;

#[cfg(windows)]
mod windows;
#[cfg(windows)]
pub use windows::*;
