//! Linux and macOS.

#[cfg_attr(target_os = "macos", path = "children_macos.rs")]
mod children;
mod files;
#[cfg(target_os = "linux")]
mod mark;
mod process;

pub(crate) use children::*;
pub(crate) use files::*;
pub(crate) use process::*;
