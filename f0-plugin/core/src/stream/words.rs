//! The chunks from which every distribution draws. Their definition never changes.
//!
//! Chunk k of a column holds 65,536 values, and reads keystream k as little-endian 64-bit words.
//! Chunks are independent, so any thread or machine can make any part.

use std::ops::Range;

use crate::distribution::Distribution;
use crate::settings::Settings;
use crate::stream::algorithm::Keystream;

pub(crate) const CHUNK: u64 = 65_536;
/// The number of words that are drawn at a time.
pub(crate) const BATCH: usize = 64;
/// This many values are made, and then written, in one go.
pub(crate) const RUN: usize = 256;
pub(crate) type Words = [[u8; 8]; BATCH];

/// The wanted values of one chunk.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    pub(crate) chunk: u64,
    /// How many values at the start of the chunk are not wanted.
    pub(crate) skip: usize,
    /// How many values after those are wanted.
    pub(crate) take: usize,
}

impl Piece {
    /// The chunks that hold wanted values.
    pub(crate) fn chunks(settings: &Settings) -> Range<u64> {
        let last = settings.offset + settings.count - 1;
        settings.offset / CHUNK..last / CHUNK + 1
    }

    /// A chunk before the first wanted one is all skipped.
    pub(crate) fn of(settings: &Settings, chunk: u64) -> Self {
        let chunk_start = chunk * CHUNK;
        let skip = settings.offset.saturating_sub(chunk_start).min(CHUNK);
        let end = (settings.offset + settings.count - chunk_start).min(CHUNK);
        Self {
            chunk,
            skip: skip as usize,
            take: (end - skip) as usize,
        }
    }
}

/// The words of one chunk of one column.
pub(crate) struct WordReader {
    keystream: Keystream,
    words: Words,
}

impl WordReader {
    pub(crate) fn new(settings: &Settings, column: usize, chunk: u64) -> Self {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&settings.seed.to_le_bytes());
        key[8..16].copy_from_slice(&(column as u64).to_le_bytes());
        Self {
            keystream: (settings.algorithm.open)(key, chunk),
            words: [[0; 8]; BATCH],
        }
    }

    pub(crate) fn next_words(&mut self) -> &Words {
        self.keystream.fill_bytes(self.words.as_flattened_mut());
        &self.words
    }
}

/// A column's values, from which the caller takes as many as its piece has.
pub(crate) trait Values<T> {
    /// At least one value, and at most `most`.
    fn take(&mut self, most: usize) -> &[T];
}

impl<T> Values<T> for &[T] {
    fn take(&mut self, most: usize) -> &[T] {
        let (taken, rest) = self.split_at(most.min(self.len()));
        *self = rest;
        taken
    }
}

/// The values of one piece of one column.
pub(crate) struct Reader<'a, T> {
    distribution: &'a dyn Distribution<T>,
    words: WordReader,
    /// Room for a run, and for one more batch.
    values: Vec<T>,
    /// Those that have not been taken yet.
    ready: Range<usize>,
}

impl<'a, T: Copy + Default> Reader<'a, T> {
    pub(crate) fn new(
        settings: &Settings,
        distribution: &'a dyn Distribution<T>,
        column: usize,
        piece: Piece,
    ) -> Self {
        let mut reader = Self {
            distribution,
            words: WordReader::new(settings, column, piece.chunk),
            values: vec![T::default(); RUN + BATCH * distribution.most_from_a_word()],
            ready: 0..0,
        };
        let mut skipped = 0;
        while skipped < piece.skip {
            skipped += reader.take(piece.skip - skipped).len();
        }
        reader
    }

    /// The next batch's words in place of its values, if those come next and all are `wanted`.
    pub(crate) fn whole_batch(&mut self, wanted: usize) -> Option<&Words> {
        if self.ready.is_empty() && wanted >= self.values.len() {
            return Some(self.words.next_words());
        }
        None
    }
}

impl<T> Values<T> for Reader<'_, T> {
    fn take(&mut self, most: usize) -> &[T] {
        if self.ready.is_empty() {
            self.ready = 0..0;
            while self.ready.end < RUN {
                let room = &mut self.values[self.ready.end..];
                self.ready.end += self.distribution.convert(self.words.next_words(), room);
            }
        }
        let start = self.ready.start;
        self.ready.start += most.min(self.ready.len());
        &self.values[start..self.ready.start]
    }
}
