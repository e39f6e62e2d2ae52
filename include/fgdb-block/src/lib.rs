//! The contract between FGDB function blocks and the programs that load them.
//!
//! To write a block, implement [`Block`] in a `cdylib` crate and call [`export_block!`]:
//!
//! ```
//! use fgdb_block::{Block, Call, Manifest, Parameter, Result};
//!
//! struct Greeting;
//!
//! impl Block for Greeting {
//!     const NOTATION: &str = "y=greeting()";
//!
//!     fn manifest() -> Manifest {
//!         let to = Parameter::string("to", "Whom to greet").default("world");
//!         Manifest::new("1.0.0", "Writes a greeting", [to])
//!     }
//!
//!     fn run(call: &Call) -> Result {
//!         let to: String = call.params().get("to")?;
//!         let path = call.output_dir().join("greeting.txt");
//!         std::fs::write(path, format!("Hello, {to}"))?;
//!         Ok(())
//!     }
//! }
//!
//! fgdb_block::export_block!(Greeting);
//! # fn main() { assert!(fgdb_function_block_v1().run.is_some()); }
//! ```
//!
//! The macro turns an error or a panic into a failed run. It cannot contain a segfault, an abort
//! or a call of `exit`; `fgdb` runs each block in a process of its own for those. A call has the
//! default floating-point state, whatever the host's is.
//!
//! [`testing`] calls a block from `cargo test`. With the feature `csv`, a [`Call`] reads and writes
//! data.csv, as one column or as rows.

pub mod abi;
mod buffers;
mod call;
mod exponent;
mod floats;
mod glue;
mod held;
pub mod host;
mod line_feeds;
mod manifest;
mod missing;
mod notation;
mod parameter;
mod params;
mod pin;
mod request;
mod root;
mod seed;
#[cfg(feature = "csv")]
mod table;
pub mod testing;
pub mod values;
mod values_call;

pub use call::Call;
pub use manifest::Manifest;
pub use parameter::{Kind, Parameter};
pub use params::{ParameterError, Params};
#[cfg(feature = "csv")]
pub use table::{Column, Rows};

/// The result of a block's work. The error's text is shown to the user.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// A function block.
pub trait Block {
    /// `out=name(a,b)`, which names the block and fixes its number of inputs.
    const NOTATION: &'static str;

    /// With this, a host can also get the result in memory. [`values`] has an example.
    const VALUES: Option<values::Prepare> = None;

    /// The block's version and parameters. Every call is checked against it before [`Block::run`].
    fn manifest() -> Manifest;

    /// Refuses parameters that the manifest cannot rule out, such as a minimum above a maximum.
    /// It is called before [`Block::run`], and by a host that checks a whole file ahead.
    fn validate(_params: &Params) -> Result {
        Ok(())
    }

    /// Writes at least one file in [`Call::output_dir`]. Several threads may call it at once.
    fn run(call: &Call) -> Result;

    /// A further function that the table offers as the extension `id`. It is a table too, which
    /// [`function_block!`] makes of another `Block`.
    fn extension(_id: &str) -> Option<&'static abi::FunctionBlock> {
        None
    }
}

/// Makes a [`Block`]'s `&'static` [`abi::FunctionBlock`] without exporting it, for a program
/// that has the block built in.
#[macro_export]
macro_rules! function_block {
    ($block:ty) => {{
        struct __Table;
        impl $crate::__private::Table for __Table {
            type Block = $block;

            fn described() -> &'static $crate::__private::Described {
                static CELL: ::std::sync::OnceLock<$crate::__private::Described> =
                    ::std::sync::OnceLock::new();
                CELL.get_or_init($crate::__private::Described::of::<$block>)
            }
        }
        static TABLE: $crate::abi::FunctionBlock = $crate::__private::table::<__Table>();
        &TABLE
    }};
}

/// Exports a [`Block`] from a `cdylib`: the C entry symbol, and the `abi_stable` root module with
/// which a Rust host checks the table's layout. A library exports one block. It stays loaded once
/// a host has asked for its table, so unloading it is harmless.
#[macro_export]
macro_rules! export_block {
    ($block:ty) => {
        /// The block's entry symbol.
        #[unsafe(no_mangle)]
        pub extern "C" fn fgdb_function_block_v1() -> &'static $crate::abi::FunctionBlock {
            $crate::__private::pin_own_library();
            $crate::function_block!($block)
        }

        const _: () = {
            extern "C" fn root() -> $crate::__private::RootModuleResult {
                $crate::__private::root_module(fgdb_function_block_v1())
            }

            // abi_stable's own attribute would make it a dependency of every block.
            #[unsafe(export_name = "_1as_0lib_1header_0root_bmodule_bloader")]
            static HEADER: $crate::__private::LibHeader = $crate::__private::lib_header(root);
        };
    };
}

/// For this crate's macros. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::glue::{Described, Table, table};
    pub use crate::pin::pin_own_library;
    pub use crate::root::{lib_header, root_module};
    pub use abi_stable::library::{LibHeader, RootModuleResult};
}
