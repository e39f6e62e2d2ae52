//! Records, errors, names, configuration and the observer. Nothing here touches the disk.

pub(crate) mod config;
pub(crate) mod filter;
pub(crate) mod observer;
pub(crate) mod tally;
