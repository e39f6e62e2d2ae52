//! `y=f0()` as a shared library. The logic is in `f0-core`.
#![forbid(unsafe_code)]

fgdb_block::export_block!(f0_core::F0);
