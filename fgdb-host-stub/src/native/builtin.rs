//! Blocks that are linked into the worker.

use fgdb_block::abi::FunctionBlock;

/// A Rust block for [`serve_builtins`](crate::serve_builtins). It can only be made from a
/// [`fgdb_block::Block`], so its table always keeps the contract.
#[derive(Clone, Copy)]
pub struct Builtin {
    pub(crate) name: &'static str,
    pub(crate) table: &'static FunctionBlock,
}

impl Builtin {
    /// The block `B`, under its name in [`Config::builtins`](crate::Config::builtins).
    pub fn new<B: fgdb_block::Block + 'static>(name: &'static str) -> Self {
        let table = fgdb_block::host::table_of::<B>();
        Self { name, table }
    }
}
