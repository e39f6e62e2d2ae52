//! The definition of the stream: which values a seed gives. It never changes.
//!
//! Chunk k holds 65,536 values and reads keystream k as little-endian 64-bit words. Each word is
//! cut into fields from its low end; a field above `max - min` is dropped, and any other gives
//! `min + field`. Chunks are independent, so any thread or machine can make any part.

use fgdb_block::ParameterError;

use crate::algorithm::Keystream;
use crate::error::Error;
use crate::settings::Settings;

pub(crate) const CHUNK: u64 = 65_536;
/// The number of words that are drawn at a time.
const BATCH: usize = 64;
pub(crate) type Words = [[u8; 8]; BATCH];

/// The wanted values of one chunk.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    chunk: u64,
    /// How many values at the start of the chunk are not wanted.
    skip: usize,
    /// How many values after those are wanted.
    pub(crate) take: usize,
}

impl Piece {
    /// How many chunks hold wanted values.
    pub(crate) fn count(settings: &Settings) -> u64 {
        let first_chunk = settings.offset / CHUNK;
        let last_chunk = (settings.offset + settings.count - 1) / CHUNK;
        last_chunk - first_chunk + 1
    }

    pub(crate) fn nth(settings: &Settings, index: u64) -> Self {
        let chunk = settings.offset / CHUNK + index;
        let chunk_start = chunk * CHUNK;
        let skip = settings.offset.saturating_sub(chunk_start);
        let end = (settings.offset + settings.count - chunk_start).min(CHUNK);
        Self {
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
    /// Room for all the fields of one batch.
    values: Vec<i64>,
    /// What is still to skip and to take.
    left: Piece,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(settings: &'a Settings, piece: Piece) -> Self {
        let fields_in_word = (u64::BITS / settings.bits()) as usize;
        Self {
            settings,
            keystream: (settings.algorithm.open)(settings.seed, piece.chunk),
            words: [[0; 8]; BATCH],
            values: vec![0; BATCH * fields_in_word],
            left: piece,
        }
    }

    /// The next batch's wanted values, or `None` at the end of the piece.
    pub(crate) fn next_values(&mut self) -> Option<&[i64]> {
        if self.left.take == 0 {
            return None;
        }
        self.draw_words();
        let kept = self.cut_words();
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
            self.draw_words();
            self.left.take -= consume(&self.words);
        }
    }

    fn draw_words(&mut self) {
        self.keystream.fill_bytes(self.words.as_flattened_mut());
    }

    /// Turns the words into values, and returns how many they give.
    fn cut_words(&mut self) -> usize {
        let min = self.settings.min;
        let span = self.settings.span();
        let bits = self.settings.bits();
        let mask = u64::MAX >> (u64::BITS - bits);
        let mut kept = 0;
        for word in &self.words {
            let mut word = u64::from_le_bytes(*word);
            for _ in 0..u64::BITS / bits {
                let field = word & mask;
                // A dropped field is written too, and then overwritten. A branch on a random
                // field would often be mispredicted.
                self.values[kept] = min.wrapping_add_unsigned(field);
                kept += usize::from(field <= span);
                word = word.wrapping_shr(bits);
            }
        }
        kept
    }
}

/// The values that `settings` describe, in memory. [`write_folder`](crate::write_folder) needs
/// only a few megabytes for any number of them.
pub fn generate_random_numbers(settings: &Settings) -> Result<Vec<i64>, Error> {
    let count = usize::try_from(settings.count).unwrap_or(usize::MAX);
    let mut values = Vec::new();
    if values.try_reserve_exact(count).is_err() {
        return Err(ParameterError::new("n", "is too large to hold in memory").into());
    }
    for index in 0..Piece::count(settings) {
        let mut reader = Reader::new(settings, Piece::nth(settings, index));
        while let Some(batch) = reader.next_values() {
            values.extend_from_slice(batch);
        }
    }
    Ok(values)
}
