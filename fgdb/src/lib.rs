//! The full FGDB host: a store of function and data blocks, and the history of how each was made.
//!
//! [`Workspace`] is the way in. [`NativeBlock`] loads a block into your own process, with no store.
//! The library never prints: an [`Observer`] hears what happens. Its paths are absolute and its
//! settings are in [`Config`]. It looks at the current folder and at the variables of its process
//! only in [`users_python`], and to start a script as the user's shell would.

mod archive;
mod blocks;
mod check;
mod config;
mod execute;
mod native_block;
mod observer;
mod plan;
mod platform;
mod python_fgdb;
mod replay;
mod script;
mod serve;
mod signature;
mod tally;
mod upkeep;
mod views;
mod worker;
mod workspace;

pub use archive::export::Exported;
pub use archive::merge::{Merged, Named};
pub use check::check;
pub use check::verdict::{Check, Verdict};
pub use config::{Config, ReplayOptions, RunOptions};
pub use execute::dry_run::Planned;
pub use fgdb_store::places::{named_store, nearest_store, own_store, write_output};
pub use fgdb_store::records::{
    AddEffect, Added, Block, Category, Conflict, Damage, DamageKind, Edge, Environment, Family,
    FileRecord, Gathered, Incomplete, Member, Outcome, Params, Record, RemoteStage, Repaired, Run,
    RunRecord, RunResult, Status, Verified,
};
pub use fgdb_store::{Error, ErrorKind, Reference, Result, WaitObserver};
pub use native_block::NativeBlock;
pub use observer::{Finished, Observer};
pub use plan::syntax::operations::Operations;
pub use python_fgdb::import::Imported;
pub use python_fgdb::wrap::{WrapOptions, wrap};
pub use replay::replayed::{ReplayOutcome, Replayed};
pub use script::python::choice::users_python;
pub use serve::builtin::Builtin;
pub use serve::serve_builtins;
pub use tally::Tally;
pub use upkeep::removal::{Dropped, ToDrop};
pub use upkeep::shared_names::SparedBlock;
pub use views::filter::RunFilter;
pub use views::graph::{Graph, Graphs, Node};
pub use views::show::{Showing, Shown, Takes};
pub use views::status::Outdated;
pub use views::table::Table;
pub use views::table::family::FamilyTable;
pub use worker::supervise::with_blocks_suspended;
pub use workspace::Workspace;
