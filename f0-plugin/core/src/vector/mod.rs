//! All that depends on the processor's vector instructions, which are chosen at run time.
//!
//! Nearly all of f0's loops are plain Rust, which [`vectorised!`] compiles once for each level.
//! Two kernels for AVX-512 are written by hand, and each has a plain loop with the same result.

#[cfg(target_arch = "x86_64")]
mod avx512;
mod fields;
mod level;
#[cfg(not(target_arch = "x86_64"))]
mod no_kernels;

#[cfg(target_arch = "x86_64")]
pub(crate) use avx512::Kernels;
pub(crate) use fields::{Fields, ShortFields, Written};
#[cfg(any(test, target_arch = "x86_64"))]
pub(crate) use level::Level;
pub(crate) use level::vectorised;
#[cfg(not(target_arch = "x86_64"))]
pub(crate) use no_kernels::Kernels;
