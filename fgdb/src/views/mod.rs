//! What is derived from the records: graphs, tables and the page.

pub(crate) mod block_names;
pub(crate) mod choice;
mod dot;
pub(crate) mod filter;
pub(crate) mod get;
pub(crate) mod graph;
pub(crate) mod lineage;
pub(crate) mod page;
pub(crate) mod rosters;
pub(crate) mod show;
pub(crate) mod status;
pub(crate) mod table;
pub(crate) mod wanted;
