//! Windows.

mod channel;
mod children;
mod cmd;
mod console;
mod crash;
mod owner;
mod process;

pub(crate) use channel::*;
pub(crate) use children::*;
pub(crate) use cmd::*;
pub(crate) use console::*;
pub(crate) use crash::*;
pub(crate) use owner::*;
pub(crate) use process::*;
