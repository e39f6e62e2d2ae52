//! A real number with a fixed number of decimals: the nearest text, and of two such the even one.
//! Zero has no sign.

use fgdb_block::ParameterError;

use crate::distribution::Reals;
use crate::format::csv::decimal::{ASCII_ZEROS, GROUP, LINE_ROOM, eight_digits, write_line};
use crate::format::csv::real::{MOST_LINE_ROOM, Room, room_at, write_text};
use crate::format::csv::slots::{self, LastZeros, MOST_WHOLE_PART, TWO_TO_THE_52};
use crate::vector::{Vectors, widened};

/// `f0 --show` reads a column without points as integers of 64 bits.
const MOST_WHOLE: f64 = i64::MAX as f64;

#[derive(Clone, Copy)]
pub(crate) struct Fixed {
    decimals: usize,
    /// 10 to the power of `decimals`.
    scale: u64,
    /// A value beyond these is written as the nearer one, since its own text would be out of bounds.
    least: f64,
    greatest: f64,
}

impl Fixed {
    fn new(decimals: u8) -> Self {
        Self {
            decimals: decimals.into(),
            scale: 10_u64.pow(decimals.into()),
            least: f64::MIN,
            greatest: f64::MAX,
        }
    }

    pub(super) fn for_values(reals: &Reals, decimals: u8) -> Result<Self, ParameterError> {
        let (low, high) = (reals.bounds.start, reals.bounds.end);
        if decimals == 0 && low.abs().max(high.abs()) >= MOST_WHOLE {
            let problem = "cannot be 0, since a value might not fit in a 64-bit integer";
            return Err(ParameterError::new("decimals", problem));
        }
        let mut fixed = Self::new(decimals);
        if reals.keeps_bounds {
            let least = first_float(low, high, |value| fixed.read_back(value) >= low);
            let beyond = first_float(low, high, |value| fixed.read_back(value) >= high);
            if least >= beyond {
                let problem = format!("is too small for any value from {low:?} to below {high:?}");
                return Err(ParameterError::new("decimals", problem));
            }
            fixed.least = least;
            fixed.greatest = beyond.next_down();
        }
        Ok(fixed)
    }

    pub(super) fn read_back(&self, value: f64) -> f64 {
        let mut room = [0; MOST_LINE_ROOM];
        let length = self.write(value, &mut room);
        let text = str::from_utf8(&room[..length - 1]).expect("it is ASCII");
        text.parse().expect("it is a number")
    }

    pub(super) fn write_lines(self, values: &[f64], out: &mut [u8]) -> usize {
        let in_slots = Vectors::detect().and_then(|vectors| match self.decimals {
            0 => None,
            1..8 => self.write_slots::<1, 2>(vectors, values, out),
            _ => self.write_slots::<2, 3>(vectors, values, out),
        });
        if let Some(length) = in_slots {
            return length;
        }
        widened(
            #[inline(always)]
            || {
                let mut end = 0;
                for &value in values {
                    end += self.write(value, room_at(out, end));
                }
                end
            },
        )
    }

    /// A slot has one word up to the point, and `FRACTION` more.
    fn write_slots<const FRACTION: usize, const WORDS: usize>(
        self,
        vectors: Vectors,
        values: &[f64],
        out: &mut [u8],
    ) -> Option<usize> {
        slots::write(
            vectors,
            values,
            out,
            #[inline(always)]
            move |value| {
                let value = self.within_bounds(value);
                let rounded = self.round(value);
                let units = slots::to_integer(rounded.unwrap_or(0.0));
                let fits = rounded.is_some() & (value.abs() < MOST_WHOLE_PART);
                let (whole, fraction) = slots::divide(if fits { units } else { 0 }, self.scale);
                let fraction: [u64; FRACTION] =
                    slots::fraction(fraction, self.decimals as u64, LastZeros::Kept);
                let mut slot = [0; WORDS];
                [slot[0]] = slots::integer(whole, (value < 0.0) & (units != 0), b'.');
                slot[1..].copy_from_slice(&fraction);
                (slot, fits)
            },
        )
    }

    #[inline(always)]
    fn within_bounds(&self, value: f64) -> f64 {
        value.max(self.least).min(self.greatest)
    }

    /// The value's size in units of its last decimal, unless only `write_exactly` can tell.
    #[inline(always)]
    fn round(&self, value: f64) -> Option<f64> {
        let scaled = value.abs() * self.scale as f64;
        let rounded = (scaled + TWO_TO_THE_52) - TWO_TO_THE_52;
        // The product's own rounding can mislead only by landing on a half.
        ((scaled < TWO_TO_THE_52) & ((scaled - rounded).abs() != 0.5)).then_some(rounded)
    }

    #[inline(always)]
    fn write(&self, value: f64, room: &mut Room) -> usize {
        let value = self.within_bounds(value);
        let Some(rounded) = self
            .round(value)
            .filter(|_| value.abs() < (GROUP - 1) as f64)
        else {
            return self.write_exactly(value, room);
        };
        let units = rounded as i64 as u64;
        let mut whole = value.abs() as i64 as u64;
        let mut fraction = units - whole * self.scale;
        if fraction == self.scale {
            whole += 1;
            fraction = 0;
        }

        room[0] = b'-';
        let mut end = usize::from((value < 0.0) & (units != 0));
        let line: &mut [u8; LINE_ROOM] = room[end..].first_chunk_mut().expect("there is room");
        end += write_line::<1>(whole as i64, line);
        if self.decimals == 0 {
            return end;
        }
        room[end - 1] = b'.';
        let mut left = self.decimals;
        if left > 8 {
            end += write_last_digits(fraction / GROUP, left - 8, &mut room[end..]);
            fraction %= GROUP;
            left = 8;
        }
        end += write_last_digits(fraction, left, &mut room[end..]);
        room[end] = b'\n';
        end + 1
    }

    /// The same in integer arithmetic, for any value.
    #[cold]
    fn write_exactly(&self, value: f64, room: &mut Room) -> usize {
        let decimals = self.decimals;
        if value.abs() >= TWO_TO_THE_52 {
            // It is whole, so nothing is rounded.
            return write_text(room, format_args!("{value:.decimals$}"));
        }
        // The value is `significand` / 2^`shift`. One that is too small for that rounds to 0.
        let bits = value.abs().to_bits();
        let significand = bits % (1 << 52) + (1 << 52);
        let shift = (1075 - (bits >> 52)).min(127);
        let product = u128::from(significand) * u128::from(self.scale);
        let is_odd = product >> shift & 1;
        let units = (product + (1 << (shift - 1)) - 1 + is_odd) >> shift;

        let sign = if value < 0.0 && units != 0 { "-" } else { "" };
        let whole = units / u128::from(self.scale);
        let fraction = units % u128::from(self.scale);
        match decimals {
            0 => write_text(room, format_args!("{sign}{whole}")),
            _ => write_text(room, format_args!("{sign}{whole}.{fraction:0decimals$}")),
        }
    }
}

/// Writes the last `count` of a group's eight digits.
#[inline(always)]
fn write_last_digits(group: u64, count: usize, out: &mut [u8]) -> usize {
    let text = (eight_digits(group) | ASCII_ZEROS) >> (8 * (8 - count));
    out[..8].copy_from_slice(&text.to_le_bytes());
    count
}

/// The least float from `low` on for which `holds` is true, or else `high`. Once true, it stays so.
fn first_float(mut low: f64, mut high: f64, holds: impl Fn(f64) -> bool) -> f64 {
    while low < high {
        let middle = low.midpoint(high).min(high.next_down());
        if holds(middle) {
            high = middle;
        } else {
            low = middle.next_up();
        }
    }
    high
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn text(decimals: u8, value: f64) -> String {
        let mut room = [0; MOST_LINE_ROOM];
        let length = Fixed::new(decimals).write_lines(&[value], &mut room);
        str::from_utf8(&room[..length - 1]).unwrap().into()
    }

    #[test]
    fn decimals_round_the_exact_value_to_the_nearest_and_then_to_even() {
        for (value, decimals, written) in [
            (0.125, 2, "0.12"),
            (0.375, 2, "0.38"),
            (2.5, 0, "2"),
            (2.675, 2, "2.67"),
            (0.05, 1, "0.1"),
            (-0.0004, 3, "0.000"),
            (-0.5, 0, "0"),
            (-5e-324, 15, "0.000000000000000"),
            (-9.9996, 3, "-10.000"),
            (99_999_999.9, 0, "100000000"),
            (-1e22, 1, "-10000000000000000000000.0"),
        ] {
            assert_eq!(text(decimals, value), written);
        }
        assert_eq!(text(15, f64::MIN).len(), 326);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            cases: 20_000,
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn decimals_agree_with_the_standard_library(
            (digits, dropped) in (any::<i64>(), 0..64_u32),
            divisor in prop_oneof![(0..70).prop_map(|n| 2_f64.powi(n)), (0..20).prop_map(|n| 10_f64.powi(n))],
            decimals in 0..=15_u8,
        ) {
            let value = (digits >> dropped) as f64 / divisor;
            let mut expected = format!("{value:.0$}", decimals as usize);
            if expected.parse() == Ok(0.0) {
                expected = expected.replace('-', "");
            }
            prop_assert_eq!(text(decimals, value), expected);
        }
    }
}
