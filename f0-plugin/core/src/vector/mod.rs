//! Vector instructions, which are chosen at run time. Every use has a scalar path with the same
//! bytes. docs/performance.md has what they gain.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "x86_64")]
pub(crate) use avx512::Vectors;

#[cfg(not(target_arch = "x86_64"))]
mod none;
#[cfg(not(target_arch = "x86_64"))]
pub(crate) use none::Vectors;

use crate::distribution::Integers;

/// A kernel may scribble on this many bytes after its text.
pub(crate) const SPILL: usize = 64;

#[cfg(test)]
thread_local! {
    /// With this, a test takes the scalar path on any processor.
    pub(crate) static ARE_HIDDEN: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// Calls `work`, whose loops are compiled for wide vectors too if all of it is inlined.
#[inline(always)]
pub(crate) fn widened<T>(work: impl FnOnce() -> T) -> T {
    match Vectors::detect() {
        Some(vectors) => vectors.run(work),
        #[cfg(target_arch = "x86_64")]
        None => avx2::run_if_there(work),
        #[cfg(not(target_arch = "x86_64"))]
        None => work(),
    }
}

/// A range within 0 to 999, and where each of a vector's 32 lanes finds its field.
#[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
pub(crate) struct ShortRange {
    min: u16,
    span: u16,
    mask: u16,
    fields: usize,
    words_a_vector: usize,
    /// The two bytes that hold the field. One of 10 bits starts at an even bit, so two will do.
    sources: [[u8; 2]; 32],
    shifts: [u16; 32],
}

impl ShortRange {
    /// `None` for another range, or one with more fields in a word than a vector has lanes.
    pub(crate) fn new(range: Integers) -> Option<Self> {
        let fields = range.fields_in_a_word();
        if range.min < 0 || range.max > 999 || fields > 32 {
            return None;
        }
        let mut short = Self {
            min: range.min as u16,
            span: range.span() as u16,
            mask: (1 << range.bits()) - 1,
            fields,
            words_a_vector: 32 / fields,
            sources: [[0; 2]; 32],
            shifts: [0; 32],
        };
        for lane in 0..short.words_a_vector * fields {
            let start = lane / fields * 64 + lane % fields * range.bits() as usize;
            short.sources[lane] = [start / 8, start / 8 + 1].map(|byte| byte as u8);
            short.shifts[lane] = (start % 8) as u16;
        }
        Some(short)
    }
}
