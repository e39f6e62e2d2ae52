//! Blocks that are linked into the worker.

use fgdb_loader::NativeBlock;

/// A Rust block for [`serve_builtins`](crate::serve_builtins).
#[derive(Clone, Copy)]
pub struct Builtin {
    pub(super) name: &'static str,
    pub(super) load: fn() -> fgdb_loader::Result<NativeBlock>,
}

impl Builtin {
    /// The block `B`, under its name in [`Config::builtins`](crate::Config::builtins).
    pub fn new<B: fgdb_block::Block + 'static>(name: &'static str) -> Self {
        let load = NativeBlock::linked::<B>;
        Self { name, load }
    }
}
