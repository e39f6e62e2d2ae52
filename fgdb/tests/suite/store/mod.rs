//! The store, through the commands.

mod copies;
mod journal;
mod kept_files;
#[cfg(target_os = "linux")]
mod killed_hosts;
mod locating;
pub(crate) mod migration;
mod outputs;
mod races;
mod random_commands;
pub(crate) mod recovery;
mod stages;
mod stamps;
pub(crate) mod waiting;
