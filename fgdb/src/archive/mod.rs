//! ZIP files of results with their lineages. Each is an RO-Crate, with fgdb's own manifest in it.

pub(crate) mod export;
mod manifest;
pub(crate) mod merge;
mod naming;
mod package;
mod reader;
mod requirements;
mod ro_crate;
mod studies;
mod vet;
