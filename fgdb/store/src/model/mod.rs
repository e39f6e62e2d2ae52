//! Records, errors and names. Nothing here touches the disk.

pub(crate) mod block;
pub(crate) mod environment;
pub(crate) mod error;
pub(crate) mod family;
pub(crate) mod litter;
pub mod name;
pub mod number;
pub(crate) mod observer;
pub(crate) mod roster;
pub(crate) mod run;
pub(crate) mod run_json;
