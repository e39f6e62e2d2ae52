//! Linux and macOS.

#[cfg_attr(target_os = "macos", path = "children_macos.rs")]
mod children;
mod files;
mod library;
#[cfg(target_os = "linux")]
mod mark;
mod process;

pub(crate) use children::*;
pub(crate) use files::*;
pub(crate) use library::*;
pub(crate) use process::*;
