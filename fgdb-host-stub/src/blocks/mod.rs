//! What a function is, how a block is taken in, and how a function is called.

mod block_file;
pub(crate) mod call;
pub(crate) mod current;
pub(crate) mod declaration;
pub(crate) mod flags;
pub(crate) mod function;
mod gather;
pub(crate) mod intake;
pub(crate) mod outside;
pub(crate) mod preload;
mod python;
pub(crate) mod script;
pub(crate) mod source;
pub(crate) mod watch;
