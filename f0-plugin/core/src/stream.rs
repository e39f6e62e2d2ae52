//! The definition of the stream: which values a seed gives. It never changes.
//!
//! Chunk k holds 65,536 values and reads keystream k as little-endian 64-bit words. Each word is
//! cut into fields from its low end; a field above `max - min` is dropped, and any other gives
//! `min + field`. Chunks are independent, so any thread or machine can make any part.

use fgdb_block::ParameterError;

use crate::algorithm::Keystream;
use crate::{Error, Settings};

pub(crate) const CHUNK: u64 = 65_536;
/// The words that are drawn at a time.
pub(crate) const BATCH: usize = 64;
pub(crate) type Words = [[u8; 8]; BATCH];

/// The wanted values of one chunk.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    chunk: u64,
    skip: usize,
    pub(crate) take: usize,
}

impl Settings {
    pub(crate) fn piece_count(&self) -> u64 {
        (self.offset + self.count - 1) / CHUNK - self.offset / CHUNK + 1
    }

    pub(crate) fn piece(&self, index: u64) -> Piece {
        let chunk = self.offset / CHUNK + index;
        let skip = self.offset.saturating_sub(chunk * CHUNK);
        let end = (self.offset + self.count - chunk * CHUNK).min(CHUNK);
        Piece {
            chunk,
            skip: skip as usize,
            take: (end - skip) as usize,
        }
    }
}

/// Reads one piece, a batch at a time.
pub(crate) struct Reader<'a> {
    settings: &'a Settings,
    keystream: Keystream,
    words: Words,
    values: Vec<i64>,
    /// What is still to skip and to take.
    left: Piece,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(settings: &'a Settings, piece: Piece) -> Self {
        let keystream = (settings.algorithm.open)(settings.seed, piece.chunk);
        let values = vec![0; BATCH * (u64::BITS / settings.bits()) as usize];
        Self {
            settings,
            keystream,
            words: [[0; 8]; BATCH],
            values,
            left: piece,
        }
    }

    /// The next batch's wanted values, or `None` at the end of the piece.
    pub(crate) fn next_values(&mut self) -> Option<&[i64]> {
        if self.left.take == 0 {
            return None;
        }
        (self.keystream)(self.words.as_flattened_mut());
        let (min, span, bits) = (
            self.settings.min,
            self.settings.span(),
            self.settings.bits(),
        );
        let mask = u64::MAX >> (u64::BITS - bits);
        let mut kept = 0;
        for word in &self.words {
            let mut word = u64::from_le_bytes(*word);
            for _ in 0..u64::BITS / bits {
                // Written either way: a branch on a random field would be mispredicted.
                self.values[kept] = min.wrapping_add_unsigned(word & mask);
                kept += usize::from(word & mask <= span);
                word = word.wrapping_shr(bits);
            }
        }
        let skipped = self.left.skip.min(kept);
        let taken = self.left.take.min(kept - skipped);
        self.left.skip -= skipped;
        self.left.take -= taken;
        Some(&self.values[skipped..skipped + taken])
    }

    /// Hands raw batches to `consume` for as long as every value in one is sure to be wanted.
    /// `consume` returns how many values the batch held.
    pub(crate) fn whole_batches(&mut self, mut consume: impl FnMut(&Words) -> usize) {
        while self.left.skip == 0 && self.left.take >= self.values.len() {
            (self.keystream)(self.words.as_flattened_mut());
            self.left.take -= consume(&self.words);
        }
    }
}

/// The values that `settings` describe, in memory. [`write_folder`](crate::write_folder) needs
/// only a few megabytes for any number of them.
pub fn generate_random_numbers(settings: &Settings) -> Result<Vec<i64>, Error> {
    let mut values = Vec::new();
    values
        .try_reserve_exact(usize::try_from(settings.count).unwrap_or(usize::MAX))
        .map_err(|_| ParameterError::new("n", "is too large to hold in memory"))?;
    for index in 0..settings.piece_count() {
        let mut reader = Reader::new(settings, settings.piece(index));
        while let Some(batch) = reader.next_values() {
            values.extend_from_slice(batch);
        }
    }
    Ok(values)
}
