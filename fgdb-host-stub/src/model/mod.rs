//! Records, errors, names, configuration and the observer. Nothing here touches the disk.

pub(crate) mod block;
pub(crate) mod config;
pub(crate) mod environment;
pub(crate) mod error;
pub(crate) mod family;
pub(crate) mod filter;
pub(crate) mod litter;
pub(crate) mod name;
pub(crate) mod observer;
pub(crate) mod roster;
pub(crate) mod run;
mod run_json;
pub(crate) mod store_observer;
pub(crate) mod tally;
