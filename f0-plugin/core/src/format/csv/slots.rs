//! Lines for a processor with vectors. Each value is laid out in a slot of whole words, with a zero
//! byte in every place that it does not need, and a kernel then drops those bytes. A word's first
//! character is its lowest byte. Nothing here has a branch, so the loops are vectorised.

use crate::format::csv::decimal::{ASCII_ZEROS, GROUP};
use crate::stream::words::RUN;
use crate::vector::Vectors;

/// A slot's last word has seven digits and a line feed.
const SEVEN_DIGITS: u64 = GROUP / 10;
const LAST_BYTE: u32 = 56;
/// Below this, adding it rounds a number to an integer.
pub(super) const TWO_TO_THE_52: f64 = (1_u64 << 52) as f64;
/// One word has room for a sign, six digits and a point.
pub(super) const MOST_WHOLE_PART: f64 = 999_999.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum LastZeros {
    Kept,
    Dropped,
}

/// Writes a line for each of at most `RUN` values, and returns their length. `slot_of` also says
/// whether its slot is right. If one is not, nothing is written.
#[inline(always)]
pub(super) fn write<T: Copy, const WORDS: usize>(
    vectors: Vectors,
    values: &[T],
    out: &mut [u8],
    slot_of: impl Fn(T) -> ([u64; WORDS], bool),
) -> Option<usize> {
    let mut slots = [[0; WORDS]; RUN];
    let room = &mut slots;
    let all_are_right = vectors.run(
        #[inline(always)]
        move || {
            let mut all_are_right = true;
            for (place, &value) in room.iter_mut().zip(values) {
                let (slot, is_right) = slot_of(value);
                *place = slot;
                all_are_right &= is_right;
            }
            all_are_right
        },
    );
    all_are_right.then(|| vectors.squeeze(slots[..values.len()].as_flattened(), out))
}

/// An integer whose sign and digits leave a byte for `end`.
#[inline(always)]
pub(super) fn integer<const WORDS: usize>(size: u64, is_negative: bool, end: u8) -> [u64; WORDS] {
    let mut slot = groups(size);
    // This has all bits set from the first digit that is not 0 on, or else from the last.
    let mut started = 0_u64;
    for (index, word) in slot.iter_mut().enumerate() {
        let last_digit = if index == WORDS - 1 {
            1 << (LAST_BYTE - 8)
        } else {
            0
        };
        let marks = *word | started | last_digit;
        *word |= ASCII_ZEROS & (marks | marks.wrapping_neg());
        started = if marks == 0 { 0 } else { u64::MAX };
    }
    slot[0] |= if is_negative { b'-'.into() } else { 0 };
    ended(slot, end)
}

/// The last `count` digits of a number, and a line feed.
#[inline(always)]
pub(super) fn fraction<const WORDS: usize>(
    number: u64,
    count: u64,
    last_zeros: LastZeros,
) -> [u64; WORDS] {
    let mut slot = groups(number);
    let unused_bytes = 8 * WORDS as u64 - 1 - count;
    let mut keeps_all = last_zeros == LastZeros::Kept;
    for index in (0..WORDS).rev() {
        let word = slot[index];
        let unused_bits = 8 * unused_bytes.saturating_sub(8 * index as u64);
        let from_the_first = if unused_bits < 64 {
            u64::MAX << unused_bits
        } else {
            0
        };
        let to_the_last = if word == 0 {
            0
        } else {
            u64::MAX >> (word.leading_zeros() & !7)
        };
        slot[index] |=
            ASCII_ZEROS & from_the_first & if keeps_all { u64::MAX } else { to_the_last };
        keeps_all |= word != 0;
    }
    ended(slot, b'\n')
}

#[inline(always)]
fn ended<const WORDS: usize>(mut slot: [u64; WORDS], end: u8) -> [u64; WORDS] {
    slot[WORDS - 1] = (slot[WORDS - 1] % (1 << LAST_BYTE)) | (u64::from(end) << LAST_BYTE);
    slot
}

/// The number's digits as the bytes 0 to 9, in all of a slot but its last byte.
#[inline(always)]
fn groups<const WORDS: usize>(mut number: u64) -> [u64; WORDS] {
    let mut slot = [0; WORDS];
    for index in (1..WORDS).rev() {
        let divisor = if index == WORDS - 1 {
            SEVEN_DIGITS
        } else {
            GROUP
        };
        let (quotient, remainder) = divide(number, divisor);
        slot[index] = eight_digits(remainder);
        number = quotient;
    }
    slot[0] = eight_digits(number);
    slot[WORDS - 1] >>= 8;
    slot
}

/// The quotient, which must be below 2^50, and the remainder. Vectors cannot divide integers, so a
/// float gives the quotient or one more.
#[inline(always)]
pub(super) fn divide(number: u64, divisor: u64) -> (u64, u64) {
    let nearest = to_integer(number as f64 * (1.0 / divisor as f64));
    let remainder = number.wrapping_sub(nearest.wrapping_mul(divisor));
    if (remainder as i64) < 0 {
        (nearest - 1, remainder.wrapping_add(divisor))
    } else {
        (nearest, remainder)
    }
}

/// The nearest integer to a number from 0 to below 2^52.
#[inline(always)]
pub(super) fn to_integer(number: f64) -> u64 {
    (number + TWO_TO_THE_52).to_bits() - TWO_TO_THE_52.to_bits()
}

/// Each step splits all the numbers in a word at once: into four digits each, then two, then one.
/// A product and a shift divide by 10,000, by 100 and by 10.
#[inline(always)]
fn eight_digits(group: u64) -> u64 {
    let group = u64::from(group as u32);
    let first = (group * 109_951_163) >> 40;
    let fours = first | (group - first * 10_000) << 32;
    let first = (fours * 10_486) >> 20 & 0x0000_007F_0000_007F;
    let twos = first | (fours - first * 100) << 16;
    let first = (twos * 103) >> 10 & 0x000F_000F_000F_000F;
    first | (twos - first * 10) << 8
}
