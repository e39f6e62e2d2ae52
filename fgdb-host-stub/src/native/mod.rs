//! Loading a native block into this process. All FFI with blocks is in this module.
#![allow(unsafe_code)]

pub(crate) mod block;
pub(crate) mod builtin;
pub(crate) mod dependencies;
mod image;
mod layout;
pub(crate) mod library;
pub(crate) mod request;
pub(crate) mod table;
mod target;
