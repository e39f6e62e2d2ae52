//! Integers as decimal lines, without a branch that depends on the digits.

use crate::distribution::Integers;
use crate::format::csv::{Format, slots};
use crate::vector::Vectors;

/// The room that [`write_line`] needs. It may scribble on all of it.
pub(super) const LINE_ROOM: usize = 32;

pub(super) const ASCII_ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);
/// A value is written in groups of eight digits.
pub(super) const GROUP: u64 = 100_000_000;
/// A bit in the last of a group's eight digits.
const LAST_DIGIT: u64 = 1 << 56;

/// The four digits of each number below 10,000, as the bytes 0 to 9, first digit lowest.
static FOUR_DIGITS: [u32; 10_000] = {
    let mut table = [0; 10_000];
    let mut n = 0;
    while n < 10_000 {
        table[n as usize] = (n / 1000) | (n / 100 % 10) << 8 | (n / 10 % 10) << 16 | (n % 10) << 24;
        n += 1;
    }
    table
};

/// The quickest writers that can write every value of a range.
pub(super) struct IntegerFormat {
    scalar: fn(values: &[i64], out: &mut [u8]) -> usize,
    in_slots: fn(Vectors, values: &[i64], out: &mut [u8]) -> usize,
    vectors: Option<Vectors>,
}

impl IntegerFormat {
    pub(super) fn new(range: Integers) -> Self {
        let largest = range.min.unsigned_abs().max(range.max.unsigned_abs());
        let digits = largest.to_string().len();
        Self {
            scalar: match digits {
                ..=8 => write_lines::<1>,
                9..=16 => write_lines::<2>,
                _ => write_lines::<3>,
            },
            in_slots: match digits + usize::from(range.min < 0) {
                ..8 => write_slots::<1>,
                8..16 => write_slots::<2>,
                _ => write_slots::<3>,
            },
            vectors: Vectors::detect(),
        }
    }
}

impl Format<i64> for IntegerFormat {
    fn line_room(&self) -> usize {
        LINE_ROOM
    }

    fn write_lines(&self, values: &[i64], out: &mut [u8]) -> usize {
        match self.vectors {
            Some(vectors) => (self.in_slots)(vectors, values, out),
            None => (self.scalar)(values, out),
        }
    }
}

fn write_slots<const WORDS: usize>(vectors: Vectors, values: &[i64], out: &mut [u8]) -> usize {
    let length = slots::write(
        vectors,
        values,
        out,
        #[inline(always)]
        |value| {
            (
                slots::integer::<WORDS>(value.unsigned_abs(), value < 0, b'\n'),
                true,
            )
        },
    );
    length.expect("every slot is right")
}

fn write_lines<const GROUPS: usize>(values: &[i64], out: &mut [u8]) -> usize {
    let mut end = 0;
    for &value in values {
        let room = out[end..].first_chunk_mut().expect("there is room");
        end += write_line::<GROUPS>(value, room);
    }
    end
}

/// Writes a value of at most `GROUPS` groups, and a line feed. Returns their length.
#[inline(always)]
pub(super) fn write_line<const GROUPS: usize>(value: i64, out: &mut [u8; LINE_ROOM]) -> usize {
    // The digits of a value that is not negative overwrite this sign.
    out[0] = b'-';
    let mut end = usize::from(value < 0);
    let n = value.unsigned_abs();
    let groups = match GROUPS {
        1 => [0, 0, n],
        2 => [0, n / GROUP, n % GROUP],
        _ => [n / (GROUP * GROUP), n / GROUP % GROUP, n % GROUP],
    };
    // This becomes 1 at the first group that is not 0. From there on no zero is dropped.
    let mut started = 0;
    for (index, &group) in groups.iter().enumerate().skip(3 - GROUPS) {
        let digits = eight_digits(group);
        // The last digit of all is kept even if it is 0.
        let kept = if index == 2 { LAST_DIGIT } else { 0 };
        let leading_zeros = (digits | started | kept).trailing_zeros() / 8;
        let text = (digits | ASCII_ZEROS).wrapping_shr(leading_zeros * 8);
        out[end..end + 8].copy_from_slice(&text.to_le_bytes());
        end += 8 - leading_zeros as usize;
        started |= u64::from(group != 0);
    }
    out[end] = b'\n';
    end + 1
}

/// The digits of a group as the bytes 0 to 9, first digit lowest.
#[inline(always)]
pub(super) fn eight_digits(group: u64) -> u64 {
    let group = group as u32;
    let first = FOUR_DIGITS[(group / 10_000) as usize];
    let last = FOUR_DIGITS[(group % 10_000) as usize];
    u64::from(first) | u64::from(last) << 32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_length_and_sign_matches_the_standard_library() {
        let mut values = vec![i64::MIN, i64::MAX];
        for exponent in 0..19 {
            let power = 10_i64.pow(exponent);
            values.extend([power - 1, power, power + 1, 1 - power, -power, -power - 1]);
        }
        for value in values {
            // Each value is written alone, and as part of a wider range.
            for max in [0, GROUP as i64, i64::MAX] {
                let mut out = [0; LINE_ROOM + crate::vector::SPILL];
                let format = IntegerFormat::new(Integers { min: value, max });
                let length = format.write_lines(&[value], &mut out);
                assert_eq!(out[..length], *format!("{value}\n").as_bytes());
            }
        }
    }
}
