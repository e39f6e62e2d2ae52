//! What differs by system.

#[cfg(target_os = "linux")]
pub(crate) mod linux;
mod travel;
#[cfg(unix)]
pub(crate) mod unix;
