//! The decimal digits of a run of numbers, from which the writers copy what they need.

use bytemuck::cast_slice;

use crate::stream::run::{RUN, Run};
use crate::vector::vectorised;

/// Digits are spelled in groups of eight.
pub(super) const GROUP: u64 = 100_000_000;
const MAX_GROUPS: usize = 3;
/// Text is copied up to this many bytes at a time, whatever its length.
pub(crate) const WINDOW: usize = 32;
/// A power of two, so that a remainder shows that a place is in bounds.
const PLACES: usize = (8 * MAX_GROUPS * RUN).next_power_of_two();

/// The end of each cell, after its terminator.
pub(crate) type Ends = Run<u32>;

/// A number's groups, of which the highest comes first.
pub(super) type Groups = [u32; MAX_GROUPS];

#[repr(C, align(64))]
pub(super) struct Digits {
    groups: Run<Groups>,
    halves: [u32; MAX_GROUPS * RUN],
    /// Each number has `width` digits here, with leading zeros.
    text: [u8; PLACES + WINDOW],
    width: usize,
}

impl Digits {
    pub(super) fn new() -> Box<Self> {
        Box::new(Self {
            groups: [[0; _]; _],
            halves: [0; _],
            text: [0; _],
            width: 0,
        })
    }

    /// Spells up to a run of numbers, none of which has more than `most_digits`.
    pub(super) fn spell(&mut self, numbers: &[u64], most_digits: usize) {
        let group_count = most_digits.div_ceil(8).max(1);
        let groups = &mut self.groups.as_flattened_mut()[..group_count * numbers.len()];
        match group_count {
            1 => split::<1>(numbers, groups),
            2 => split::<2>(numbers, groups),
            _ => split::<3>(numbers, groups),
        }
        spell_groups(groups, &mut self.halves, &mut self.text);
        self.width = 8 * group_count;
    }

    /// The same for `count` numbers, which `split` writes as groups.
    #[inline(always)]
    pub(super) fn spell_split(&mut self, count: usize, split: impl FnOnce(&mut Run<Groups>)) {
        split(&mut self.groups);
        spell_groups(
            self.groups[..count].as_flattened(),
            &mut self.halves,
            &mut self.text,
        );
        self.width = 8 * MAX_GROUPS;
    }

    /// The digits of each number, if they are one group.
    #[inline(always)]
    pub(super) fn groups_as_text(&self) -> &Run<[u8; 8]> {
        self.text
            .as_chunks()
            .0
            .first_chunk()
            .expect("there is room for a run")
    }

    /// A window that starts with the last `count` digits of a number.
    #[inline(always)]
    pub(super) fn last<const BYTES: usize>(&self, number: usize, count: usize) -> &[u8; BYTES] {
        let start = ((number + 1) * self.width - count) % PLACES;
        self.text[start..]
            .first_chunk()
            .expect("there is a window after each place")
    }
}

#[inline(always)]
pub(super) fn groups_of<const GROUPS: usize>(mut number: u64) -> [u32; GROUPS] {
    let mut groups = [0; GROUPS];
    for place in (1..GROUPS).rev() {
        groups[place] = (number % GROUP) as u32;
        number /= GROUP;
    }
    groups[0] = number as u32;
    groups
}

vectorised! {
    fn split<const GROUPS: usize>(numbers: &[u64], groups: &mut [u32]) {
        for (groups, &number) in groups.as_chunks_mut::<GROUPS>().0.iter_mut().zip(numbers) {
            *groups = groups_of(number);
        }
    }

    /// Each loop cuts every number in two, so the next one has twice as many in a vector.
    pub(super) fn spell_groups(groups: &[u32], halves: &mut [u32], text: &mut [u8]) {
        let halves = &mut halves[..groups.len()];
        let text = &mut text[..8 * groups.len()];
        for (halves, &group) in halves.iter_mut().zip(groups) {
            let first = group / 10_000;
            *halves = (first | (group - first * 10_000) << 16).to_le();
        }
        for (pairs, &half) in text.as_chunks_mut().0.iter_mut().zip(cast_slice::<u32, u16>(halves)) {
            let half = u16::from_le(half);
            *pairs = (u32::from(half / 100) | u32::from(half % 100) << 16).to_le_bytes();
        }
        for pair in text.as_chunks_mut().0 {
            let number = u16::from_le_bytes(*pair);
            *pair = ((number / 10) | ((number % 10) << 8) | u16::from_le_bytes(*b"00")).to_le_bytes();
        }
    }
}

/// The number of digits without leading zeros. 0 has one.
#[inline(always)]
pub(super) fn digit_count(number: u64) -> usize {
    /// For a number of each length in bits: its least number of digits, and where one more starts.
    const BY_LEADING_ZEROS: [(usize, u64); 65] = {
        let mut rows = [(1, 10); 65];
        let mut zeros = 0;
        while zeros < 64 {
            let digits = (1_u64 << (63 - zeros)).ilog10() + 1;
            rows[zeros] = (digits as usize, 10_u64.pow(digits));
            zeros += 1;
        }
        rows
    };
    let (least, next_power) = BY_LEADING_ZEROS[number.leading_zeros() as usize];
    least + usize::from(number >= next_power)
}

/// Room for one cell. Its length is a byte, which shows that every part of it is in bounds.
pub(super) struct Cell<'a> {
    room: &'a mut [u8; Cell::ROOM],
    length: u8,
}

impl<'a> Cell<'a> {
    pub(super) const ROOM: usize = 256 + WINDOW;

    /// Starts with a minus sign if the number needs one.
    #[inline(always)]
    pub(super) fn at(out: &'a mut [u8], start: usize, is_negative: bool) -> Self {
        let room: &mut [u8; Cell::ROOM] = out[start..].first_chunk_mut().expect("there is room");
        room[0] = b'-';
        let length = is_negative.into();
        Self { room, length }
    }

    /// Adds the first `count` bytes.
    #[inline(always)]
    pub(super) fn push<const COPIED: usize>(&mut self, bytes: &[u8; COPIED], count: usize) {
        let start = self.length();
        self.room[start..start + COPIED].copy_from_slice(bytes);
        self.length += count as u8;
    }

    #[inline(always)]
    pub(super) fn length(&self) -> usize {
        self.length.into()
    }
}
