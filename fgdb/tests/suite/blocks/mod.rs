//! What is taken in as a block, and how it is called.

mod add;
mod check;
mod declared;
mod litter;
mod native;
mod python;
mod single_script;
mod sources;
mod structure;
