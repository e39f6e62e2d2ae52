//! The chunks of a column, and their words. Their definition never changes.
//!
//! Chunks are independent, so any thread or machine can make any part of a column.

use crate::stream::chacha::{Algorithm, BLOCKS, Block, COUNTER, State, first_state};

/// The number of values in a chunk.
pub(crate) const CHUNK: u64 = 65_536;
/// The number of words that are computed at a time.
const BATCH: usize = 8 * BLOCKS;

/// One chunk of one column.
#[derive(Clone, Copy)]
pub(crate) struct Chunk {
    pub(crate) algorithm: &'static Algorithm,
    pub(crate) seed: u64,
    pub(crate) column: u64,
    pub(crate) number: u64,
}

impl Chunk {
    /// A chunk has independent lanes of words, for a method that needs several kinds of value.
    pub(crate) fn lane(self, lane: u64) -> Words {
        Words {
            algorithm: self.algorithm,
            next_state: first_state([self.seed, self.column, lane, 0], self.number),
            batch: [[0; 8]; BLOCKS],
            taken: BATCH,
        }
    }
}

/// The words of one lane, from its start.
#[repr(C, align(64))]
pub(crate) struct Words {
    batch: [Block; BLOCKS],
    next_state: State,
    algorithm: &'static Algorithm,
    taken: usize,
}

impl Words {
    /// `count` is a power of two up to 256, and is the same in every call.
    #[inline]
    pub(crate) fn take(&mut self, count: usize) -> &[u64] {
        if self.taken == BATCH {
            (self.algorithm.fill)(&self.next_state, &mut self.batch);
            self.next_state[COUNTER] += BLOCKS as u32;
            self.taken = 0;
        }
        self.taken += count;
        &self.batch.as_flattened()[self.taken - count..self.taken]
    }

    pub(crate) fn array<const COUNT: usize>(&mut self) -> &[u64; COUNT] {
        self.take(COUNT).try_into().expect("it has that length")
    }

    #[inline]
    pub(crate) fn word(&mut self) -> u64 {
        self.take(1)[0]
    }
}
