//! What the commands show of a store.

mod family_tables;
mod fetch;
mod graph;
mod lineages;
mod status;
mod study_lines;
mod tables;
