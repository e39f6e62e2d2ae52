//! Windows.

mod channel;
mod children;
mod files;
mod process;

pub(crate) use channel::*;
pub(crate) use children::*;
pub(crate) use files::*;
pub(crate) use process::*;
