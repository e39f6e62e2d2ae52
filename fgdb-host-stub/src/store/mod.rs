//! The store: block folders and their index. All SQL is in this module.

pub(crate) mod adopt;
mod blocks;
pub(crate) mod claims;
mod cleanup;
pub(crate) mod damage;
pub(crate) mod description;
mod dropping;
mod erase;
mod error;
pub(crate) mod failed;
mod families;
mod format;
mod found;
pub(crate) mod history;
mod insert;
pub(crate) mod integrity;
mod locking;
pub(crate) mod long_path;
pub(crate) mod new_block;
mod open;
pub(crate) mod outputs;
pub(crate) mod rebuild;
pub(crate) mod receive;
mod resolve;
mod restore;
mod rows;
pub(crate) mod scratch;
pub(crate) mod sealed;
pub(crate) mod sides;
pub(crate) mod sources;
pub(crate) mod stage;
pub(crate) mod stage_lock;
mod stamps;
mod structure;
pub(crate) mod system_file;
pub(crate) mod take_in;
mod verify;
pub(crate) mod write;

use std::cell::{Cell, OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use crate::model::observer::WaitObserver;
use crate::store::format::FORMAT;

const INDEX_FILE: &str = "fgdb.sqlite";
/// The Python FGDB's index.
pub(crate) const PICKLE_FILE: &str = "fgdb.pickle";

pub(crate) struct Store {
    pub(crate) root: PathBuf,
    index: Connection,
    /// The format in which the index is read.
    format: Cell<i32>,
    roots: OnceCell<Roots>,
    unsaved: RefCell<stamps::Unsaved>,
    /// The latest moment that this process has given to a binding, or seen on one.
    last_moment: Cell<i64>,
    wait_observer: Option<Arc<dyn WaitObserver>>,
}

/// The codes of `MG_ROOT` and `OG_ROOT`.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Roots {
    pub(crate) mg: String,
    pub(crate) og: String,
}

impl Store {
    fn new(root: &Path, index: Connection, wait_observer: Option<Arc<dyn WaitObserver>>) -> Self {
        index.set_prepared_statement_cache_capacity(48);
        Self {
            root: root.into(),
            index,
            format: Cell::new(FORMAT),
            roots: OnceCell::new(),
            unsaved: RefCell::default(),
            last_moment: Cell::new(0),
            wait_observer,
        }
    }
}
