//! What a function is, how a block is taken in, and how a function is called.

pub(crate) mod call;
pub(crate) mod current;
pub(crate) mod declaration;
pub(crate) mod function;
pub(crate) mod gather;
pub(crate) mod intake;
pub(crate) mod modules;
pub(crate) mod names;
pub(crate) mod outside;
pub(crate) mod single_script;
pub(crate) mod source;
pub(crate) mod watch;
