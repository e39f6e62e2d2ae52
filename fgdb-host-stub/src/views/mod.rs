//! What is derived from the records: graphs, tables and the page.

pub(crate) mod choice;
mod dot;
pub(crate) mod graph;
pub(crate) mod page;
pub(crate) mod table;
