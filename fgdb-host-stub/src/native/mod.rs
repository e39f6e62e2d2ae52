//! Loading a native block into this process. All FFI with blocks is in this module.
#![allow(unsafe_code)]

mod block;
mod dependencies;
mod error;
mod image;
mod layout;
mod library;
mod overlap;
mod platform;
mod request;
mod table;
mod target;

pub use block::NativeBlock;
pub use dependencies::{bundling_advice, load_dependencies};
pub use error::{Error, Result};
pub use library::Library;
pub use request::{CallObserver, Host, Params};
pub use table::Table;
