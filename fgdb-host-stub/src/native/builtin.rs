//! Blocks that are linked into the worker.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};

use fgdb_block::__private::{Described, Table, table};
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
        let table = &const { table::<TableOf<B>>() };
        Self { name, table }
    }
}

struct TableOf<B>(PhantomData<B>);

impl<B: fgdb_block::Block + 'static> Table for TableOf<B> {
    type Block = B;

    fn described() -> &'static Described {
        // A static in a generic function is shared by all types, so it has an entry for each.
        static BY_TYPE: Mutex<BTreeMap<TypeId, &Described>> = Mutex::new(BTreeMap::new());
        let mut by_type = BY_TYPE.lock().unwrap_or_else(PoisonError::into_inner);
        let describe = || &*Box::leak(Box::new(Described::of::<B>()));
        by_type.entry(TypeId::of::<B>()).or_insert_with(describe)
    }
}
