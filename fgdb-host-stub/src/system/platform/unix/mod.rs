//! Linux and macOS.

mod files;
mod library;
#[cfg(target_os = "linux")]
mod mark;
mod process;

pub(crate) use files::*;
pub(crate) use library::*;
pub(crate) use process::*;
