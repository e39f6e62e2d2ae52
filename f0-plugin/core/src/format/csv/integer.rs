//! Integers in plain digits.

use std::ops::RangeInclusive;

use crate::format::csv::digits::{Cell, Digits, Ends, WINDOW, digit_count};
use crate::stream::run::{RUN, Run};
use crate::vector::vectorised;

/// These fit in one word with their terminator.
const SHORT: RangeInclusive<i64> = -999_999..=9_999_999;

vectorised! {
    pub(super) fn write(
        digits: &mut Digits,
        values: &[i64],
        terminator: u8,
        out: &mut [u8],
        ends: &mut Ends,
    ) -> usize {
        let mut sizes = [0; RUN];
        let (mut all_bits, mut are_short) = (0, true);
        for (size, &value) in sizes.iter_mut().zip(values) {
            *size = value.unsigned_abs();
            all_bits |= *size;
            are_short &= SHORT.contains(&value);
        }
        if are_short {
            digits.spell(&sizes[..values.len()], 8);
            return write_short(digits.groups_as_text(), values, terminator, out, ends);
        }
        digits.spell(&sizes[..values.len()], digit_count(all_bits));

        let mut end = 0;
        for (index, ((&value, &size), own_end)) in values.iter().zip(&sizes).zip(ends).enumerate() {
            let count = digit_count(size);
            let mut cell = Cell::at(out, end, value < 0);
            cell.push(digits.last::<WINDOW>(index, count), count);
            cell.push(&[terminator], 1);
            end += cell.length();
            *own_end = end as u32;
        }
        end
    }

    /// Vectors make each whole cell, with its first character in the word's lowest byte.
    fn write_short(texts: &Run<[u8; 8]>, values: &[i64], terminator: u8, out: &mut [u8], ends: &mut Ends) -> usize {
        let count = values.len().min(RUN);
        for (length, &value) in ends.iter_mut().zip(values) {
            let value = value as i32;
            *length = 2 + u32::from(value < 0);
            for power in [10, 100, 1000, 10_000, 100_000, 1_000_000] {
                *length += u32::from(value.abs() >= power);
            }
        }
        let mut cells = [0; RUN];
        for index in 0..count {
            let ended = u64::from_le_bytes(texts[index]) >> 8 | u64::from(terminator) << 56;
            let sign = if values[index] < 0 { b'0' - b'-' } else { 0 };
            cells[index] = ended.wrapping_shr(64 - 8 * ends[index]) - u64::from(sign);
        }
        let mut end = 0;
        for (cell, length) in cells[..count].iter().zip(ends) {
            out[end..end + 8].copy_from_slice(&cell.to_le_bytes());
            end += *length as usize;
            *length = end as u32;
        }
        end
    }
}
