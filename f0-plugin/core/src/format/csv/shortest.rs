//! A real number with the fewest digits that read back as it, and the nearest of those. The layout
//! is that of Python's `repr`.

use crate::format::csv::real::{Room, room_at, write_text};
use crate::format::csv::slots::{self, MOST_WHOLE_PART};
use crate::stream::words::RUN;
use crate::vector::Vectors;

/// Below this and from `LEAST_WITH_EXPONENT` on, a number has an exponent.
const LEAST_WITHOUT_EXPONENT: f64 = 1e-4;
const LEAST_WITH_EXPONENT: f64 = 1e16;
const FRACTION_BITS: u32 = 52;

pub(super) fn write_lines(values: &[f64], out: &mut [u8]) -> usize {
    if let Some(vectors) = Vectors::detect()
        && let Some(length) = slots::write(vectors, values, out, slot_of)
    {
        return length;
    }
    // A copy of a text that was only just written would have to wait for it, so all come first.
    let mut buffers: [_; RUN] = std::array::from_fn(|_| zmij::Buffer::new());
    let mut texts = [""; RUN];
    for ((text, buffer), &value) in texts.iter_mut().zip(&mut buffers).zip(values) {
        *text = buffer.format_finite(value);
    }
    let mut end = 0;
    for (text, value) in texts.iter().zip(values) {
        let room = room_at(out, end);
        if (LEAST_WITHOUT_EXPONENT..LEAST_WITH_EXPONENT).contains(&value.abs()) {
            room[..text.len()].copy_from_slice(text.as_bytes());
            room[text.len()] = b'\n';
            end += text.len() + 1;
        } else {
            end += write_with_exponent(text, room);
        }
    }
    end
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

/// The slot of an ordinary value, and whether it is one.
///
/// The value is scaled by a power of ten, so that the floats near it are 1 to 10 apart. Then the
/// nearest integer reads back as the value, and at most one multiple of ten does, which is shorter.
#[inline(always)]
fn slot_of(value: f64) -> ([u64; 4], bool) {
    let fits = (value.abs() >= LEAST_WITHOUT_EXPONENT) & (value.abs() < MOST_WHOLE_PART);
    let size = if fits { value.abs() } else { 1.0 };
    let exponent = size.to_bits() >> FRACTION_BITS;
    let spacing = f64::from_bits((exponent - u64::from(FRACTION_BITS)) << FRACTION_BITS);
    // The fraction 315,653 / 2^20 stands for log10(2).
    let decimals = (((1075 - exponent) * 315_653) >> 20) + 1;
    let (scale, integer_scale) = power_of_ten(decimals);

    // The product is exactly `rounded + error`, and `rounded` is so large that it is an integer.
    let rounded = size * scale;
    let error = size.mul_add(scale, -rounded);
    let error_floor = error.floor();
    let (high, low) = split_integer(rounded);
    let integer = (high << 32) + low + slots::to_integer(error_floor + 16.0) - 16;
    let rest = error - error_floor;

    let (_, last_seven) = slots::divide(integer, 10_000_000);
    let (_, last_digit) = slots::divide(last_seven, 10);
    let above_a_ten = last_digit as f64 + rest;
    let reach = spacing * scale / 2.0;
    let digits = if above_a_ten < reach {
        integer - last_digit
    } else if 10.0 - above_a_ten < reach {
        integer - last_digit + 10
    } else {
        integer + u64::from(rest > 0.5)
    };
    let whole = slots::to_integer(size.floor());
    let fraction = digits - whole.wrapping_mul(integer_scale);

    // Below a power of two the floats are closer together.
    let is_power_of_two = size.to_bits() << (64 - FRACTION_BITS) == 0;
    let is_tie = (rest == 0.5) | (above_a_ten == reach) | (10.0 - above_a_ten == reach);
    let [start] = slots::integer(whole, value < 0.0, b'.');
    let [a, b, c] = slots::fraction(fraction, decimals, slots::LastZeros::Dropped);
    (
        [start, a, b, c],
        fits & !is_power_of_two & !is_tie & (fraction != 0),
    )
}

/// As a float, which is exact up to 10^22, and as an integer that may have wrapped.
#[inline(always)]
fn power_of_ten(exponent: u64) -> (f64, u64) {
    let mut as_float = 1.0;
    let mut as_integer = 1_u64;
    for bit in 0..5 {
        let factor = 10_u64.pow(1 << bit);
        let is_set = exponent >> bit & 1 == 1;
        as_float *= if is_set { factor as f64 } else { 1.0 };
        as_integer = as_integer.wrapping_mul(if is_set { factor } else { 1 });
    }
    (as_float, as_integer)
}

/// The high and the low 32 bits of a whole number. A cast would check its range with a branch.
#[inline(always)]
fn split_integer(number: f64) -> (u64, u64) {
    const TWO_TO_THE_32: f64 = (1_u64 << 32) as f64;
    let high = (number / TWO_TO_THE_32).floor();
    (
        slots::to_integer(high),
        slots::to_integer(number - high * TWO_TO_THE_32),
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::format::csv::real::MOST_LINE_ROOM;

    fn text(value: f64) -> String {
        let mut room = [0; MOST_LINE_ROOM];
        let length = write_lines(&[value], &mut room);
        str::from_utf8(&room[..length - 1]).unwrap().into()
    }

    #[test]
    fn the_text_is_that_of_python() {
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
            "0.00048828125",
            "999998.9999999999",
        ] {
            assert_eq!(text(written.parse().unwrap()), written);
        }
        assert_eq!(text(-0.0), "0.0");
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            cases: 50_000,
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn a_slot_has_the_text_of_the_library(
            (bits, dropped) in (1e-5_f64.to_bits()..1e7_f64.to_bits(), prop_oneof![Just(0), 0..53_u32]),
            (decimals, steps) in (0..20_usize, -1..=1_i64),
        ) {
            let random = f64::from_bits(bits >> dropped << dropped);
            let short: f64 = format!("{random:.decimals$}").parse().unwrap();
            let near_short = f64::from_bits(short.to_bits().saturating_add_signed(steps));
            for value in [random, -near_short] {
                if let (slot, true) = slot_of(value) {
                    let mut line = slot.map(u64::to_le_bytes).concat();
                    line.retain(|&byte| byte != 0);
                    let expected = format!("{}\n", zmij::Buffer::new().format(value));
                    prop_assert_eq!(String::from_utf8(line).unwrap(), expected);
                }
            }
        }
    }
}
