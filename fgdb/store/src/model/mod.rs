//! Records, errors and names. Nothing here touches the disk.

pub mod block;
pub mod environment;
pub mod error;
pub mod family;
pub mod litter;
pub mod name;
pub mod number;
pub mod observer;
pub mod roster;
pub mod run;
pub(crate) mod run_json;
