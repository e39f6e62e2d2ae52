//! Integers without replacement: the start of a Fisher–Yates shuffle of the range. Its definition
//! never changes.
//!
//! Value i is the one at a random place from i on, to which the one at place i then moves. The
//! words for that place are those of chunk i / 65,536.

use std::collections::{HashMap, TryReserveError};
use std::{hint, mem};

use crate::distribution::Integers;
use crate::settings::Settings;
use crate::stream::words::{CHUNK, Piece, WordReader};

/// The most values that are drawn in a run, skipped ones and all columns included.
pub(crate) const MAX_DRAWS: u64 = 100_000_000;
/// Up to this many places for each value, holding them all takes less memory than a map.
const DENSE_PLACES: u64 = 6;
const FETCHED_AHEAD: usize = 256;

/// One column's shuffle. A place holds its own number until another is moved there. A number that
/// moves is below `MAX_DRAWS`, since it comes from a place that has had its turn.
pub(crate) struct Shuffle {
    range: Integers,
    column: usize,
    /// The first places, among them each that will have its turn.
    near: Vec<u32>,
    /// Those of the other places that have changed.
    far: HashMap<u64, u32>,
}

impl Shuffle {
    pub(crate) fn new(
        settings: &Settings,
        range: Integers,
        column: usize,
    ) -> Result<Self, TryReserveError> {
        let draws = settings.offset + settings.count;
        let mut far = HashMap::new();
        let mut places = draws;
        if range.span() < DENSE_PLACES * draws {
            places = range.span() + 1;
        } else {
            far.try_reserve(draws as usize)?;
        }
        let mut near = Vec::new();
        near.try_reserve_exact(places as usize)?;
        near.extend(0..places as u32);
        Ok(Self {
            range,
            column,
            near,
            far,
        })
    }

    /// The piece's values. Every piece is drawn in turn, from chunk 0.
    pub(crate) fn draw(&mut self, settings: &Settings, piece: Piece) -> Vec<i64> {
        let places = self.choose_places(settings, piece);
        let mut values = Vec::with_capacity(places.len());
        for (index, &place) in places.iter().enumerate() {
            if index % FETCHED_AHEAD == 0 {
                self.fetch(&places[index..]);
            }
            let turn = piece.chunk * CHUNK + index as u64;
            let moved = self.near[turn as usize];
            let drawn = if place < self.near.len() as u64 {
                mem::replace(&mut self.near[place as usize], moved).into()
            } else {
                self.far.insert(place, moved).map_or(place, u64::from)
            };
            values.push(self.range.min.wrapping_add_unsigned(drawn));
        }
        values.drain(..piece.skip);
        values
    }

    /// Brings the first places into the cache. So short a loop waits for many of them at once.
    fn fetch(&self, places: &[u64]) {
        let last = self.near.len() as u64 - 1;
        let mut sum = 0;
        for &place in places.iter().take(FETCHED_AHEAD) {
            sum ^= self.near[place.min(last) as usize];
        }
        hint::black_box(sum);
    }

    fn choose_places(&self, settings: &Settings, piece: Piece) -> Vec<u64> {
        let wanted = piece.skip + piece.take;
        let mut reader = WordReader::new(settings, self.column, piece.chunk);
        let mut places = Vec::with_capacity(wanted);
        loop {
            for &word in reader.next_words() {
                let turn = piece.chunk * CHUNK + places.len() as u64;
                if let Some(step) = up_to(self.range.span() - turn, u64::from_le_bytes(word)) {
                    places.push(turn + step);
                    if places.len() == wanted {
                        return places;
                    }
                }
            }
        }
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
