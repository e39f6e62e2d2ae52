//! Windows.

mod channel;
mod children;
mod owner;
mod process;

pub(crate) use channel::*;
pub(crate) use children::*;
pub(crate) use owner::*;
pub(crate) use process::*;
