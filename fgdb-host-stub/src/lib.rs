//! A small FGDB host: a store of function and data blocks, and the history of how each was made.
//!
//! [`Workspace`] is the way in. [`NativeBlock`] loads a block into your own process, with no store.
//! The library never prints: an [`Observer`] hears what happens. Its paths are absolute and its
//! settings are in [`Config`]. Only to start a script as the user's shell would does it look at the
//! current folder and at the variables of its process.

mod blocks;
mod check;
mod exchange;
mod model;
mod native_block;
mod run;
mod syntax;
mod system;
mod views;
mod worker;
mod workspace;

pub use check::check;
pub use check::verdict::{Check, Verdict};
pub use exchange::archive::export::Exported;
pub use exchange::archive::merge::{Merged, Named};
pub use exchange::import::Imported;
pub use exchange::removal::{Dropped, ToDrop};
pub use exchange::repair::Repaired;
pub use exchange::wrap::wrap;
pub use fgdb_store::folders::outputs::write_output;
pub use fgdb_store::integrity::damage::{Damage, DamageKind, Verified};
pub use fgdb_store::model::block::{AddEffect, Added, Block, Category, Edge, FileRecord};
pub use fgdb_store::model::environment::Environment;
pub use fgdb_store::model::error::{Error, ErrorKind, Result};
pub use fgdb_store::model::family::{Family, Gathered, Member};
pub use fgdb_store::model::observer::WaitObserver;
pub use fgdb_store::model::roster::Incomplete;
pub use fgdb_store::model::run::{
    Execution, Outcome, Params, Record, Run, RunRequest, RunResult, Status,
};
pub use fgdb_store::staging::stage_lock::RemoteStage;
pub use model::config::{Config, ReplayOptions, RunOptions};
pub use model::filter::RunFilter;
pub use model::observer::{Finished, Observer};
pub use model::tally::Tally;
pub use native_block::NativeBlock;
pub use run::dry_run::Planned;
pub use run::replayed::{ReplayOutcome, Replayed};
pub use syntax::operations::Operations;
pub use views::graph::{Graph, Graphs, Node};
pub use views::show::{Showing, Shown, Takes};
pub use views::status::Outdated;
pub use views::table::Table;
pub use worker::builtin::Builtin;
pub use worker::serve::serve_builtins;
pub use worker::supervise::with_blocks_suspended;
pub use workspace::Workspace;
