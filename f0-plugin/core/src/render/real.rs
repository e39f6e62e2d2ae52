//! Real numbers as lines: Python's `repr`, or a fixed number of decimals. Both never change.

use std::io::Write;
use std::ops::RangeInclusive;

use fgdb_block::ParameterError;

use crate::distribution::Reals;
use crate::render::Format;
use crate::render::decimal::{ASCII_ZEROS, GROUP, LINE_ROOM, eight_digits, write_line};

/// The largest float has 309 digits before its point.
const MOST_LINE_ROOM: usize = 352;
/// Below this, adding it and taking it away again rounds a number to an integer.
const TWO_TO_THE_52: f64 = (1_u64 << 52) as f64;
/// `f0 --show` reads a column without points as integers of 64 bits.
const MOST_WHOLE: f64 = i64::MAX as f64;

pub(crate) enum RealFormat {
    Shortest,
    Fixed(Fixed),
}

pub(crate) struct Fixed {
    decimals: usize,
    /// 10 to the power of `decimals`.
    scale: u64,
    /// A value outside this is written as the nearer end, since its own text would be out of bounds.
    allowed: RangeInclusive<f64>,
}

impl RealFormat {
    pub(crate) fn new(reals: &Reals, decimals: Option<u8>) -> Result<Self, ParameterError> {
        let Some(decimals) = decimals else {
            return Ok(Self::Shortest);
        };
        let (low, high) = (reals.bounds.start, reals.bounds.end);
        if decimals == 0 && low.abs().max(high.abs()) >= MOST_WHOLE {
            let problem = "cannot be 0, since a value might not fit in a 64-bit integer";
            return Err(ParameterError::new("decimals", problem));
        }
        let mut fixed = Fixed {
            decimals: decimals.into(),
            scale: 10_u64.pow(decimals.into()),
            allowed: f64::MIN..=f64::MAX,
        };
        if reals.keeps_bounds {
            let least = first_float(low, high, |value| fixed.read_back(value) >= low);
            let beyond = first_float(low, high, |value| fixed.read_back(value) >= high);
            if least >= beyond {
                let problem = format!("is too small for any value from {low:?} to below {high:?}");
                return Err(ParameterError::new("decimals", problem));
            }
            fixed.allowed = least..=beyond.next_down();
        }
        Ok(Self::Fixed(fixed))
    }

    /// What a program reads from the value's text.
    pub(crate) fn read_back(&self, value: f64) -> f64 {
        match self {
            Self::Shortest => value + 0.0,
            Self::Fixed(fixed) => fixed.read_back(value),
        }
    }
}

impl Format<f64> for RealFormat {
    fn line_room(&self) -> usize {
        MOST_LINE_ROOM
    }

    fn write_lines(&self, values: &[f64], out: &mut [u8]) -> usize {
        let mut end = 0;
        for &value in values {
            let room = out[end..].first_chunk_mut().expect("there is room");
            end += match self {
                Self::Shortest => write_shortest(value, room),
                Self::Fixed(fixed) => fixed.write(value, room),
            };
        }
        end
    }
}

type Room = [u8; MOST_LINE_ROOM];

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

/// The fewest digits that read back as the value, and the nearest of those.
#[inline(always)]
fn write_shortest(value: f64, room: &mut Room) -> usize {
    let mut digits = zmij::Buffer::new();
    let text = digits.format_finite(value);
    if !(1e-4..1e16).contains(&value.abs()) {
        return write_with_exponent(text, room);
    }
    room[..text.len()].copy_from_slice(text.as_bytes());
    room[text.len()] = b'\n';
    text.len() + 1
}

/// Lays the digits of `text` out as `1.5e-07`, however the library has laid them out.
#[cold]
fn write_with_exponent(text: &str, room: &mut Room) -> usize {
    let sign = if text.starts_with('-') { "-" } else { "" };
    let (number, exponent) = text[sign.len()..]
        .split_once('e')
        .unwrap_or((&text[sign.len()..], "0"));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let all_digits = [whole, fraction].concat();
    let digits = all_digits.trim_start_matches('0');
    if digits.is_empty() {
        return write_text(room, format_args!("0.0"));
    }
    let exponent: isize = exponent.parse().expect("it is an integer");
    let exponent = exponent + digits.len() as isize - fraction.len() as isize - 1;
    let (first, rest) = digits.trim_end_matches('0').split_at(1);
    let point = if rest.is_empty() { "" } else { "." };
    write_text(
        room,
        format_args!("{sign}{first}{point}{rest}e{exponent:+03}"),
    )
}

fn write_text(room: &mut Room, text: std::fmt::Arguments) -> usize {
    let mut rest = &mut room[..];
    writeln!(rest, "{text}").expect("there is room");
    MOST_LINE_ROOM - rest.len()
}

impl Fixed {
    fn read_back(&self, value: f64) -> f64 {
        let mut room = [0; MOST_LINE_ROOM];
        let length = self.write(value, &mut room);
        let text = str::from_utf8(&room[..length - 1]).expect("it is ASCII");
        text.parse().expect("it is a number")
    }

    /// The nearest text, and of two such the even one. Zero has no sign.
    #[inline(always)]
    fn write(&self, value: f64, room: &mut Room) -> usize {
        let value = value.clamp(*self.allowed.start(), *self.allowed.end());
        let scaled = value.abs() * self.scale as f64;
        let rounded = (scaled + TWO_TO_THE_52) - TWO_TO_THE_52;
        // The product's own rounding can mislead only by landing on a half.
        let is_sure = scaled < TWO_TO_THE_52 && (scaled - rounded).abs() != 0.5;
        if !is_sure || value.abs() >= (GROUP - 1) as f64 {
            return self.write_exactly(value, room);
        }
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn fixed(decimals: u32) -> RealFormat {
        RealFormat::Fixed(Fixed {
            decimals: decimals as usize,
            scale: 10_u64.pow(decimals),
            allowed: f64::MIN..=f64::MAX,
        })
    }

    fn text(format: &RealFormat, value: f64) -> String {
        let mut room = [0; MOST_LINE_ROOM];
        let length = format.write_lines(&[value], &mut room);
        let line = str::from_utf8(&room[..length]).unwrap();
        line.strip_suffix('\n').unwrap().into()
    }

    #[test]
    fn the_shortest_text_is_that_of_python() {
        for written in [
            "0.1",
            "5.0",
            "0.0",
            "0.0001",
            "-9.999e-05",
            "1e-05",
            "5e-324",
            "9999999999999998.0",
            "1e+16",
            "-1.5e+300",
            "2.9802322387695312e-08",
            "562949953421312.2",
            "1e+23",
        ] {
            assert_eq!(
                text(&RealFormat::Shortest, written.parse().unwrap()),
                written
            );
        }
        assert_eq!(text(&RealFormat::Shortest, -0.0), "0.0");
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
            assert_eq!(text(&fixed(decimals), value), written);
        }
        assert_eq!(text(&fixed(15), f64::MIN).len(), 326);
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
            decimals in 0..=15_u32,
        ) {
            let value = (digits >> dropped) as f64 / divisor;
            let mut expected = format!("{value:.0$}", decimals as usize);
            if expected.parse() == Ok(0.0) {
                expected = expected.replace('-', "");
            }
            prop_assert_eq!(text(&fixed(decimals), value), expected);
        }
    }
}
