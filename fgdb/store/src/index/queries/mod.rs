//! What a `Reader` can be asked. Each look-up uses an index of the database, so that it costs the
//! same in a store of any size.

mod blocks;
pub(crate) mod conflicts;
mod entries;
mod families;
pub(crate) mod lineage;
mod names;
pub(crate) mod printed;
pub(crate) mod runs;
pub(crate) mod selection;
pub(crate) mod sources;
