//! Results in ZIP files.

mod exchange;
mod repacked;
