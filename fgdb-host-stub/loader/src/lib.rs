//! Loads an FGDB function block into this process, checks its table, and calls it. It needs no
//! store. With the feature `testing`, a block's own tests get its built library from `built_block`.
//!
//! ```no_run
//! use std::path::Path;
//!
//! use fgdb_loader::{NativeBlock, Params};
//!
//! // SAFETY: This library is trusted to be an FGDB block.
//! let block = unsafe { NativeBlock::load(Path::new("/opt/fgdb/lib/libf0_plugin.so")) }?;
//! let params = Params::from([("seed".into(), "42".into())]);
//! block.run(Path::new("out"), &[], &params, &())?;
//! # Ok::<(), fgdb_loader::Error>(())
//! ```
#![allow(unsafe_code)]

mod block;
#[cfg(feature = "testing")]
mod built;
mod dependencies;
mod error;
mod image;
mod layout;
mod library;
mod overlap;
mod platform;
mod seeds;
mod symbols;
mod table;
mod target;
mod values;

pub use block::{NativeBlock, Params};
#[cfg(feature = "testing")]
pub use built::built_block;
pub use dependencies::{bundling_advice, load_dependencies};
pub use error::{Error, Result};
pub use fgdb_block::host::{CallObserver, Host};
pub use fgdb_block::values::{Buffer, ColumnInfo, ValueType};
pub use library::Library;
pub use seeds::DrawnSeeds;
pub use symbols::functions_at;
pub use table::Table;
pub use values::{Array, Column};
