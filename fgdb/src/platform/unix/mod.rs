//! Linux and macOS.

#[cfg_attr(target_os = "macos", path = "children_macos.rs")]
mod children;
mod crash;
#[cfg(target_os = "linux")]
mod mark;
mod owner;
mod process;

pub(crate) use children::*;
pub(crate) use crash::*;
pub(crate) use owner::*;
pub(crate) use process::*;
