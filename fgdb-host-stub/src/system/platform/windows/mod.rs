//! Windows.

mod channel;
mod files;
mod library;
mod process;

pub(crate) use channel::*;
pub(crate) use files::*;
pub(crate) use library::*;
pub(crate) use process::*;
