//! Counts and choices, from a table with a few hundred rows however wide the law is.
//!
//! This is Ahrens's strip method (1993), with Walker's alias method to pick a part. The counts are
//! cut into strips. Each strip is a base, which lies below its probabilities, and a cap, which
//! reaches above them. A point in a base is a value at once. A point in a cap, which is rare, is
//! tested against the probability itself. So rounding the table's weights does not change the law.

use std::sync::OnceLock;

use bytemuck::cast_ref;

use crate::distribution::arithmetic::unit;
use crate::distribution::law::Distribution;
use crate::distribution::strips::{Counts, Strip};
use crate::stream::run::{RUN, Run, Source};
use crate::stream::words::{Chunk, Words};
use crate::vector::vectorised;

/// A word's high bits pick a part, and its other bits a count in that part's strip.
const PICK_BITS: u32 = 20;
const TOTAL_WEIGHT: u32 = 1 << PICK_BITS;
/// If no base is wider than this, half a word is enough for a value.
const MAX_WIDTH_IN_A_HALF: u64 = 1 << (u32::BITS - PICK_BITS);
/// A run is searched for picks that are no base in blocks of this many.
const BLOCK: usize = 16;

/// A law, with a table that is made when the first value is drawn.
#[derive(Debug)]
pub(super) struct Tabled<L> {
    law: L,
    table: OnceLock<Table>,
}

impl<L: Counts> Tabled<L> {
    pub(super) fn boxed(law: L) -> Box<Self> {
        let table = OnceLock::new();
        Box::new(Self { law, table })
    }
}

impl<L: Counts> Distribution<i64> for Tabled<L> {
    fn source(&self, chunk: Chunk) -> Source<'_, i64> {
        let table = self.table.get_or_init(|| Table::new(self.law.strips()));
        let (mut words, mut spare_words) = (chunk.lane(0), chunk.lane(1));
        Box::new(move |run| {
            if table.takes_halves {
                look_up_halves(&table.slots, words.array(), run);
            } else {
                look_up_words(&table.slots, words.array(), run);
            }
            let mut doubtful = blocks_with_negative(run);
            while doubtful != 0 {
                let start = doubtful.trailing_zeros() as usize * BLOCK;
                for value in run[start..start + BLOCK]
                    .iter_mut()
                    .filter(|value| **value < 0)
                {
                    *value = table.settle(&self.law, *value, &mut spare_words);
                }
                doubtful &= doubtful - 1;
            }
        })
    }
}

#[derive(Debug)]
struct Table {
    strips: Vec<Strip>,
    /// The weight of each strip's base, and of its cap.
    weights: Vec<[u32; 2]>,
    /// The weight of a probability of 1.
    scale: f64,
    slots: Vec<Slot>,
    takes_halves: bool,
}

/// An equal share of all picks, which two parts divide between them.
#[derive(Clone, Copy, Debug)]
struct Slot {
    /// From this word on, the pick is the second part.
    threshold: u64,
    parts: [Part; 2],
}

/// A word gives `start + (word & mask)`. For a cap that is −1 less the number of its strip, and for
/// the weight that is left over it is below those of all strips.
#[derive(Clone, Copy, Debug)]
struct Part {
    start: i64,
    mask: u64,
}

impl Table {
    fn new(mut strips: Vec<Strip>) -> Self {
        strips.retain(|strip| strip.high > 0.0);
        let area: f64 = strips
            .iter()
            .map(|strip| strip.high * strip.width as f64)
            .sum();
        // Each cap is rounded up, by at most 1.
        let scale = f64::from(TOTAL_WEIGHT - strips.len() as u32) / area;
        let mut weights = Vec::new();
        let mut parts = Vec::new();
        let mut takes_halves = true;
        for (number, strip) in (0..).zip(&strips) {
            let stretch = strip.width as f64 * scale;
            let base = (strip.low * stretch) as u32;
            let cap = (strip.high * stretch) as u32 + 1 - base;
            weights.push([base, cap]);
            parts.push(Part {
                start: strip.start as i64,
                mask: strip.width - 1,
            });
            parts.push(Part {
                start: -1 - number,
                mask: 0,
            });
            takes_halves &= base == 0 || strip.width <= MAX_WIDTH_IN_A_HALF;
        }
        let mut all_weights = weights.as_flattened().to_vec();
        all_weights.push(TOTAL_WEIGHT - all_weights.iter().sum::<u32>());
        let count = all_weights.len().next_power_of_two();
        all_weights.resize(count, 0);
        parts.resize(
            count,
            Part {
                start: i64::MIN,
                mask: 0,
            },
        );
        Self {
            slots: alias_slots(&parts, all_weights),
            strips,
            weights,
            scale,
            takes_halves,
        }
    }

    /// The value for a pick that was no base. It picks again until it has one.
    #[cold]
    fn settle(&self, law: &impl Counts, mut picked: i64, words: &mut Words) -> i64 {
        while picked < 0 {
            let number = (-1 - picked) as u64;
            if number < self.strips.len() as u64 {
                let strip = self.strips[number as usize];
                let [base, cap] = self.weights[number as usize].map(f64::from);
                let count = strip.start + (words.word() & (strip.width - 1));
                let height = base + unit(words.word()) * cap;
                if height < law.probability(count) * (strip.width as f64 * self.scale) {
                    return count as i64;
                }
            }
            let word = words.word();
            picked = look_up(&self.slots, word, word);
        }
        picked
    }
}

/// Vose's way to share the parts out, so that each slot has the same weight.
fn alias_slots(parts: &[Part], mut weights: Vec<u32>) -> Vec<Slot> {
    let share = TOTAL_WEIGHT / parts.len() as u32;
    let mut slots = Vec::from_iter(parts.iter().map(|&part| Slot {
        threshold: 0,
        parts: [part; 2],
    }));
    let (mut light, mut heavy): (Vec<_>, Vec<_>) =
        (0..parts.len()).partition(|&number| weights[number] < share);
    while let Some(number) = light.pop() {
        let giver = *heavy.last().expect("the weights add up");
        let first_pick = number as u32 * share + weights[number];
        slots[number].threshold = u64::from(first_pick) << (u64::BITS - PICK_BITS);
        slots[number].parts[1] = parts[giver];
        weights[giver] -= share - weights[number];
        if weights[giver] < share {
            heavy.pop();
            light.push(giver);
        }
    }
    slots
}

/// The high bits of `pick` choose a part, and the low bits of `offset` a count in it.
#[inline(always)]
fn look_up(slots: &[Slot], pick: u64, offset: u64) -> i64 {
    let number = (pick >> (u64::BITS - slots.len().trailing_zeros())) as usize;
    // The mask changes nothing, but spares a check of the bounds.
    let slot = &slots[number & (slots.len() - 1)];
    let part = &slot.parts[usize::from(pick >= slot.threshold)];
    part.start | (offset & part.mask) as i64
}

vectorised! {
    fn look_up_words(slots: &[Slot], words: &Run<u64>, run: &mut Run<i64>) {
        assert!(!slots.is_empty());
        for (value, &word) in run.iter_mut().zip(words) {
            *value = look_up(slots, word, word);
        }
    }

    fn look_up_halves(slots: &[Slot], words: &[u64; RUN / 2], run: &mut Run<i64>) {
        assert!(!slots.is_empty());
        for (value, &half) in run.iter_mut().zip(cast_ref::<_, Run<u32>>(&words.map(u64::to_le))) {
            let half = u64::from(u32::from_le(half));
            *value = look_up(slots, half << 32, half);
        }
    }

    /// Bit i is set if block i has a negative value.
    fn blocks_with_negative(run: &Run<i64>) -> u32 {
        let mut bits = 0;
        for (number, block) in run.as_chunks::<BLOCK>().0.iter().enumerate() {
            bits |= u32::from(block.iter().fold(0, |all, value| all | value) < 0) << number;
        }
        bits
    }
}
