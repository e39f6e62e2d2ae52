//! The digits that `schubfach` would give, in floating-point steps that vectors can do. Where they
//! are too close to a tie to be sure, it says so.

use crate::format::csv::digits::{GROUP, Groups};
use crate::format::csv::powers_of_ten::{log2_of_power_of_ten, power_of_last_digit, power_of_ten};
use crate::rounding::{
    FRACTION_BITS, TWO_TO_THE_52, exact_product, nearest_whole, one_if, small_integer,
};

const EXPONENT_COUNT: usize = 2048;
/// The estimate's error is below 10^-7 of a last digit.
const MARGIN: f64 = 1e-6;

/// For each biased exponent, how far apart its floats are in units of their last digit: from 1 to
/// 10, as the sum of a float and a far smaller one.
static SPACINGS: [[f64; 2]; EXPONENT_COUNT] = {
    let mut spacings = [[1.0, 0.0]; EXPONENT_COUNT];
    let mut biased = 1;
    while biased < EXPONENT_COUNT - 1 {
        let exponent = biased as i32 - 1075;
        let power = -power_of_last_digit(exponent, false);
        let bits = power_of_ten(power);
        let unit = (1 << (exponent + log2_of_power_of_ten(power))) as f64 / (1_u128 << 127) as f64;
        let rest = bits % (1 << 75);
        spacings[biased] = [(bits - rest) as f64 * unit, rest as f64 * unit];
        biased += 1;
    }
    spacings
};

#[inline(always)]
fn biased_exponent(value: f64) -> usize {
    (value.to_bits() >> FRACTION_BITS) as usize % EXPONENT_COUNT
}

#[inline(always)]
pub(super) fn spacing_at(value: f64) -> [f64; 2] {
    SPACINGS[biased_exponent(value)]
}

/// The power of ten of the last digit.
#[inline(always)]
pub(super) fn power_at(value: f64) -> i32 {
    power_of_last_digit(biased_exponent(value) as i32 - 1075, false)
}

/// The value in units of its last digit, as the number of whole groups and about one group more.
#[inline(always)]
pub(super) fn scaled(value: f64, [spacing, more_spacing]: [f64; 2]) -> [f64; 2] {
    let significand =
        f64::from_bits(TWO_TO_THE_52.to_bits() | (value.to_bits() % (1 << FRACTION_BITS)));
    let (product, error) = exact_product(significand, spacing);
    let high = (product * (1.0 / GROUP as f64)).floor();
    [
        high,
        (product - high * GROUP as f64) + (error + significand * more_spacing),
    ]
}

/// The whole number that stands for `low`, and whether it is sure: a multiple of ten if one reads
/// back as the value, and else the nearest.
#[inline(always)]
pub(super) fn chosen(value: f64, low: f64, spacing: f64) -> (f64, bool) {
    let ten = nearest_whole(low * 0.1) * 10.0;
    let beyond_reach = (ten - low).abs() - 0.5 * spacing;
    let nearest = nearest_whole(low);
    // Zero, subnormal numbers and powers of two have other neighbours.
    let is_regular =
        (value.abs() >= f64::MIN_POSITIVE) & (value.to_bits() << (u64::BITS - FRACTION_BITS) != 0);
    let is_clear = (beyond_reach.abs() > MARGIN) & ((nearest - low).abs() < 0.5 - MARGIN);
    (
        if beyond_reach < 0.0 { ten } else { nearest },
        is_regular & is_clear,
    )
}

/// `low` may be a little below 0, or above a group.
#[inline(always)]
pub(super) fn as_groups(high: f64, low: f64) -> Groups {
    let group = GROUP as f64;
    let carry = one_if(low >= group) - one_if(low < 0.0);
    let high = high + carry;
    let first = ((high + 0.5) * (1.0 / group)).floor();
    let as_group = |number| small_integer(number) as u32;
    [
        as_group(first),
        as_group(high - first * group),
        as_group(low - carry * group),
    ]
}
