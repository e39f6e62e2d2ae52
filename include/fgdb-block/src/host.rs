//! What a program that loads or links blocks needs. A block's author needs none of it.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};

use crate::Block;
use crate::abi::FunctionBlock;
use crate::glue::{Described, Table, table};

pub use crate::exponent::spelled_out;
pub use crate::floats::{CallerFloats, FloatState, with_default_floats};
pub use crate::glue::sized;
pub use crate::held::{when_released, when_released_within};
pub use crate::line_feeds::LineFeeds;
pub use crate::missing::is_missing_value;
pub use crate::notation::Notation;
pub use crate::request::{CallError, CallObserver, Host, RunFn, invoke};
pub use crate::root::RootRef;
pub use crate::seed::{SEED, Seeds};
pub use crate::values_call::ValuesFns;

/// The table of a block that is linked into this program. Unlike
/// [`function_block!`](crate::function_block), it also works in generic code.
pub fn table_of<B: Block + 'static>() -> &'static FunctionBlock {
    &const { table::<TableOf<B>>() }
}

struct TableOf<B>(PhantomData<B>);

impl<B: Block + 'static> Table for TableOf<B> {
    type Block = B;

    fn described() -> &'static Described {
        // A static in a generic function is shared by all types, so it has an entry for each.
        static BY_TYPE: Mutex<BTreeMap<TypeId, &Described>> = Mutex::new(BTreeMap::new());
        let mut by_type = BY_TYPE.lock().unwrap_or_else(PoisonError::into_inner);
        let describe = || &*Box::leak(Box::new(Described::of::<B>()));
        by_type.entry(TypeId::of::<B>()).or_insert_with(describe)
    }
}
