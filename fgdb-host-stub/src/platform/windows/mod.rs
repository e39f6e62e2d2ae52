//! Windows.

mod channel;
mod children;
mod process;

pub(crate) use channel::*;
pub(crate) use children::*;
pub(crate) use process::*;
