//! Tests of the built library and commands. They are one binary, so that they link once.

mod abi;
mod add;
mod answers;
mod archives;
mod build;
mod check;
mod children;
mod copies;
mod crashes;
mod current_folder;
mod declared;
mod dropping;
mod environment;
mod f0;
mod failed;
mod families;
mod faults;
mod fetch;
mod graph;
mod history;
mod import;
mod interrupts;
mod journal;
mod json;
mod keeping;
#[cfg(target_os = "linux")]
mod kills;
mod launcher;
mod layers;
#[cfg(target_os = "linux")]
mod linux;
mod litter;
mod locating;
mod mcp;
mod migration;
mod model;
mod native;
mod operations;
mod outputs;
mod parallel;
mod preload;
mod python;
mod repair;
mod sandbox;
mod stages;
mod stamps;
mod status;
mod structure;
mod sweeps;
mod tables;
mod travel;
#[cfg(unix)]
mod unix;
mod waiting;
mod workspace;
mod wrap;
