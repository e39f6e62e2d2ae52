//! Integers without replacement: the start of a Fisher–Yates shuffle of the range. Its definition
//! never changes.
//!
//! Value i is the one at a random place from i on, to which the one at place i then moves. The
//! words for that place are those of chunk i / 65,536.

use std::{hint, mem};

use bytemuck::{cast_slice, cast_slice_mut};
use fgdb_block::ParameterError;
use memmap2::MmapMut;

use crate::error::too_large;
use crate::stream::run::{RUN, Run};
use crate::stream::words::{CHUNK, Chunk, Words};
use crate::vector::Fields;

/// Up to this many places for each value, holding them all takes less memory than a map.
const DENSE_PLACES: u64 = 6;

/// One column's shuffle. A place holds its own number until another is moved there. A number that
/// moves fits in 32 bits, since it comes from a place that has had its turn.
pub(super) struct Shuffle {
    range: Fields,
    chunk: Chunk,
    words: Words,
    turn: u64,
    turn_count: u64,
    /// A `u32` for each of the first places, among them each that will have its turn. It is the
    /// exclusive or of the place and its number, so it starts as 0.
    near: MmapMut,
    /// The other places that have changed, in buckets. The standard library's map could not be
    /// fetched ahead.
    far: MmapMut,
}

impl Shuffle {
    /// `chunk` is the column's first.
    pub(super) fn new(
        range: Fields,
        chunk: Chunk,
        turn_count: u64,
    ) -> Result<Self, ParameterError> {
        let is_dense = range.span() < DENSE_PLACES * turn_count;
        let (near_count, far_count) = if is_dense {
            (range.span() + 1, 0)
        } else {
            (turn_count, turn_count)
        };
        Ok(Self {
            range,
            chunk,
            words: chunk.lane(0),
            turn: 0,
            turn_count,
            near: zeros(near_count as usize * size_of::<u32>())?,
            far: zeros((far_count as usize * 2 / 5 + 1) * size_of::<Bucket>())?,
        })
    }

    pub(super) fn column(&self) -> usize {
        self.chunk.column as usize
    }

    /// The last run may be filled only in part.
    pub(super) fn draw(&mut self, run: &mut Run<i64>) {
        let mut places = [0; RUN];
        let places = &mut places[..(self.turn_count - self.turn).min(RUN as u64) as usize];
        self.choose(places);
        self.fetch(places);
        let near: &mut [u32] = cast_slice_mut(&mut self.near);
        let far = cast_slice_mut(&mut self.far);
        for (value, &place) in run.iter_mut().zip(&*places) {
            let moved = near[self.turn as usize] ^ self.turn as u32;
            let drawn = if place < near.len() as u64 {
                u64::from(mem::replace(
                    &mut near[place as usize],
                    moved ^ place as u32,
                )) ^ place
            } else {
                replace_far(far, place, moved.into())
            };
            *value = self.range.min.wrapping_add_unsigned(drawn);
            self.turn += 1;
        }
    }

    fn choose(&mut self, places: &mut [u64]) {
        if self.chunk.number != self.turn / CHUNK {
            self.chunk.number = self.turn / CHUNK;
            self.words = self.chunk.lane(0);
        }
        for (turn, place) in (self.turn..).zip(places) {
            *place = loop {
                if let Some(step) = up_to(self.range.span() - turn, self.words.word()) {
                    break turn + step;
                }
            };
        }
    }

    /// Brings the places into the cache. So short a loop waits for many of them at once.
    fn fetch(&self, places: &[u64]) {
        let near: &[u32] = cast_slice(&self.near);
        let far: &[Bucket] = cast_slice(&self.far);
        let mut sum = 0;
        for &place in places {
            sum ^= u64::from(near[place.min(near.len() as u64 - 1) as usize]);
            sum ^= far[first_bucket(far, place)][0][0];
        }
        hint::black_box(sum);
    }
}

/// Zeros that are read at random, which is much quicker in large pages.
fn zeros(bytes: usize) -> Result<MmapMut, ParameterError> {
    let memory = MmapMut::map_anon(bytes).map_err(|_| too_large())?;
    #[cfg(target_os = "linux")]
    let _ = memory.advise(memmap2::Advice::HugePage);
    Ok(memory)
}

/// Four pairs of a place and its number, which fill one line of the cache. The place 0 marks a free
/// pair. On average at most 2.5 are taken.
type Bucket = [[u64; 2]; 4];

fn first_bucket(buckets: &[Bucket], place: u64) -> usize {
    // Fibonacci hashing spreads the places over all 64 bits.
    let hash = place.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((u128::from(hash) * buckets.len() as u128) >> u64::BITS) as usize
}

/// Puts `number` at a far place, and returns the one that was there.
fn replace_far(buckets: &mut [Bucket], place: u64, number: u64) -> u64 {
    let mut index = first_bucket(buckets, place);
    loop {
        let bucket = &mut buckets[index];
        if let Some([_, earlier]) = bucket.iter_mut().find(|[other, _]| *other == place) {
            return mem::replace(earlier, number);
        }
        let taken = bucket.iter().filter(|[other, _]| *other != 0).count();
        if let Some(free) = bucket.get_mut(taken) {
            *free = [place, number];
            return place;
        }
        index = if index + 1 == buckets.len() {
            0
        } else {
            index + 1
        };
    }
}

/// A number from 0 to `most`, by Lemire's method. The words that would make some likelier give none.
fn up_to(most: u64, word: u64) -> Option<u64> {
    let Some(count) = most.checked_add(1) else {
        return Some(word);
    };
    let product = u128::from(word) * u128::from(count);
    let low = product as u64;
    // The first test nearly always spares the division, which gives 2^64 mod count.
    (low >= count || low >= count.wrapping_neg() % count).then_some((product >> 64) as u64)
}
