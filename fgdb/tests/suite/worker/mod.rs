//! A step's processes.

mod children;
mod interrupts;
pub(crate) mod launcher;
