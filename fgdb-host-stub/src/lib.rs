//! A small FGDB host: a store of function and data blocks, and the history of how each was made.
//!
//! [`Workspace`] is the way in. [`NativeBlock`] loads a block into your own process, with no store.
//! The library never prints, and never reads the current folder or the environment: [`Config`] and
//! absolute paths bring those in, and an [`Observer`] hears what happens.

mod call;
mod check;
mod config;
mod digest;
mod dot;
mod error;
mod folder;
mod function;
mod graph;
mod import;
mod intake;
mod integrity;
mod loader;
mod model;
mod name;
mod observer;
mod operations;
mod page;
mod plan;
mod platform;
mod replay;
mod reuse;
mod runner;
mod store;
mod table;
mod worker;
mod workspace;
mod wrap;

pub use check::{Check, Verdict, check};
pub use config::{Config, RunOptions};
pub use error::{Error, ErrorKind, Result};
pub use graph::{Graph, Graphs, Node};
pub use import::Imported;
pub use integrity::{Damage, DamageKind, Verified};
pub use loader::NativeBlock;
pub use model::{Added, Block, Category, Edge, FileRecord, Params, Record, Run, Status};
pub use observer::Observer;
pub use operations::Operations;
pub use plan::Planned;
pub use replay::{Outcome, Replayed};
pub use table::Table;
pub use worker::serve_worker;
pub use workspace::Workspace;
pub use wrap::wrap;
