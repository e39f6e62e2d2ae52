//! Real numbers with the fewest digits that read back as them, laid out as by Python's `repr`.

use crate::format::csv::digits::{Cell, Digits, Ends, Groups, WINDOW, groups_of};
use crate::format::csv::{estimate, schubfach};
use crate::stream::run::{RUN, Run};
use crate::vector::vectorised;

/// The power of ten of the 16th digit of the least float, 4.94e-324.
const LEAST_POWER: i32 = -339;
/// `LAYOUTS` has two rows for each power of ten that a number's last digit can have: for 16 digits,
/// and for 17. Its length is a power of two, so `row % LAYOUT_ROWS` is cheap and spares a bounds check.
const LAYOUT_ROWS: usize = 2048;

/// How a number with a certain exponent is written.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Layout {
    /// Such as `e-07`.
    suffix: [u8; 8],
    suffix_length: u8,
    /// How many digits are written, counted from the right. For 0.001 that takes in leading zeros.
    from_last: u8,
    /// How many of those digits stand before the point.
    before_point: u8,
    /// How many of its last zeros may be dropped. With no digit after it, the point goes too.
    most_dropped: u8,
}

static LAYOUTS: [Layout; LAYOUT_ROWS] = {
    let mut layouts = [layout_for(0, 16); LAYOUT_ROWS];
    let mut row = 0;
    while row < LAYOUT_ROWS {
        let digit_count = 16 + row as u8 % 2;
        layouts[row] = layout_for(
            row as i32 / 2 + LEAST_POWER + digit_count as i32 - 1,
            digit_count,
        );
        row += 1;
    }
    layouts
};

/// `exponent` is the power of ten of the first digit.
const fn layout_for(exponent: i32, digit_count: u8) -> Layout {
    let sign = if exponent < 0 { b'-' } else { b'+' };
    let size = exponent.unsigned_abs();
    let digits = [
        b'0' + (size / 100) as u8,
        b'0' + (size / 10 % 10) as u8,
        b'0' + (size % 10) as u8,
    ];
    let mut layout = Layout {
        suffix: [0; 8],
        suffix_length: 0,
        from_last: digit_count,
        before_point: 1,
        most_dropped: digit_count - 1,
    };
    match exponent {
        -4..0 => layout.from_last += size as u8,
        15 if digit_count == 16 => {
            layout.before_point = digit_count;
            layout.most_dropped = 0;
            layout.suffix = *b".0\0\0\0\0\0\0";
            layout.suffix_length = 2;
        }
        0..16 => {
            layout.before_point += size as u8;
            layout.most_dropped = digit_count - layout.before_point - 1;
        }
        -99..=99 => {
            layout.suffix = [b'e', sign, digits[1], digits[2], 0, 0, 0, 0];
            layout.suffix_length = 4;
        }
        _ => {
            layout.suffix = [b'e', sign, digits[0], digits[1], digits[2], 0, 0, 0];
            layout.suffix_length = 5;
        }
    }
    layout
}

/// The buffers in which one run of values becomes text.
#[repr(C, align(64))]
pub(super) struct Steps {
    spacings: Run<[f64; 2]>,
    highs: Run<f64>,
    lows: Run<f64>,
    groups: [Run<u32>; 3],
    /// Each value's row in `LAYOUTS`.
    rows: Run<u32>,
}

impl Steps {
    pub(super) fn new() -> Box<Self> {
        Box::new(Self {
            spacings: [[0.0; 2]; _],
            highs: [0.0; _],
            lows: [0.0; _],
            groups: [[0; _]; _],
            rows: [0; _],
        })
    }
}

vectorised! {
    pub(super) fn write(
        digits: &mut Digits,
        steps: &mut Steps,
        values: &[f64],
        terminator: u8,
        out: &mut [u8],
        ends: &mut Ends,
    ) -> usize {
        digits.spell_split(values.len(), |groups| find_digits(values, steps, groups));

        let mut end = 0;
        for (index, ((&value, &row), own_end)) in values.iter().zip(&steps.rows).zip(ends).enumerate() {
            let layout = &LAYOUTS[row as usize % LAYOUT_ROWS];
            let (from_last, before_point) = (layout.from_last.into(), layout.before_point.into());
            let rest = from_last - before_point;
            let after_point = rest - last_zeros(digits, index).min(layout.most_dropped.into());

            let mut cell = Cell::at(out, end, value < 0.0);
            cell.push(digits.last::<16>(index, from_last), before_point);
            cell.push(b".", usize::from(after_point > 0));
            cell.push(digits.last::<WINDOW>(index, rest), after_point);
            cell.push(&layout.suffix, layout.suffix_length.into());
            cell.push(&[terminator], 1);
            end += cell.length();
            *own_end = end as u32;
        }
        end
    }

    fn find_digits(values: &[f64], steps: &mut Steps, groups: &mut Run<Groups>) {
        let Steps { spacings, highs, lows, groups: [firsts, seconds, thirds], rows } = steps;
        let count = values.len().min(RUN);
        for index in 0..count {
            spacings[index] = estimate::spacing_at(values[index]);
        }
        for index in 0..count {
            [highs[index], lows[index]] = estimate::scaled(values[index], spacings[index]);
        }
        let mut are_sure = [true; RUN];
        for index in 0..count {
            (lows[index], are_sure[index]) = estimate::chosen(values[index], lows[index], spacings[index][0]);
        }
        // The groups are put side by side afterwards, or this loop would not be vectorised.
        for index in 0..count {
            let own_groups = estimate::as_groups(highs[index], lows[index]);
            rows[index] = layout_row(estimate::power_at(values[index]), own_groups);
            [firsts[index], seconds[index], thirds[index]] = own_groups;
        }
        for index in 0..count {
            groups[index] = [firsts[index], seconds[index], thirds[index]];
        }
        if are_sure != [true; RUN] {
            for index in (0..count).filter(|&index| !are_sure[index]) {
                let decimal = schubfach::shortest(values[index]);
                groups[index] = groups_of(decimal.digits);
                rows[index] = layout_row(decimal.power, groups[index]);
            }
        }
    }
}

#[inline(always)]
fn layout_row(power: i32, [seventeenth, ..]: Groups) -> u32 {
    2 * (power - LEAST_POWER) as u32 + u32::from(seventeenth > 0)
}

/// The number of zeros with which a number's last 16 digits end.
#[inline(always)]
fn last_zeros(digits: &Digits, number: usize) -> usize {
    let zeros_in_group = |from_last| {
        let group = u64::from_le_bytes(*digits.last(number, from_last));
        (group ^ u64::from_le_bytes([b'0'; 8])).leading_zeros() as usize / 8
    };
    match zeros_in_group(8) {
        8 => 8 + zeros_in_group(16),
        fewer => fewer,
    }
}
