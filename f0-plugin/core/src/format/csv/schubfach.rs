//! The fewest decimal digits that read back as a float, and the nearest of those, by Giulietti's
//! Schubfach method (2020). The libraries that have it give only finished text, one number at a time.

use std::hint::select_unpredictable;

use crate::format::csv::powers_of_ten::{log2_of_power_of_ten, power_of_last_digit, power_of_ten};
use crate::rounding::FRACTION_BITS;

const LEAST_OF_16_DIGITS: u64 = 10_u64.pow(15);

/// A number as `digits` · 10^`power`. It has 16 or 17 digits, of which the last may be zeros.
pub(super) struct Decimal {
    pub(super) digits: u64,
    pub(super) power: i32,
}

/// The float must be finite. Its sign is ignored.
pub(super) fn shortest(value: f64) -> Decimal {
    let fraction = value.to_bits() % (1 << FRACTION_BITS);
    let biased = (value.abs().to_bits() >> FRACTION_BITS) as i32;
    if biased > 0 {
        // Below a power of two the floats are closer together.
        return nearest_short(
            fraction + (1 << FRACTION_BITS),
            biased - 1075,
            fraction == 0 && biased > 1,
        );
    }
    if fraction == 0 {
        return Decimal {
            digits: 0,
            power: -15,
        };
    }
    let mut subnormal = nearest_short(fraction, -1074, false);
    while subnormal.digits < LEAST_OF_16_DIGITS {
        subnormal.digits *= 10;
        subnormal.power -= 1;
    }
    subnormal
}

/// The digits for `significand` · 2^`exponent`.
///
/// The value is scaled by a power of ten, so that the floats near it are 1 to 10 apart. Then at
/// least one integer reads back as the value, and at most one multiple of ten does, which is shorter.
fn nearest_short(significand: u64, exponent: i32, is_closer_below: bool) -> Decimal {
    let power = power_of_last_digit(exponent, is_closer_below);
    let shift = exponent + log2_of_power_of_ten(-power) + 1;
    let scale = power_of_ten(-power);

    // All three count in quarters. A midpoint between two floats reads back as the even one.
    let in_quarters = |quarters: u64| product_rounded_to_odd(scale, quarters << shift);
    let is_odd = significand % 2;
    let least = in_quarters(4 * significand - 2 + u64::from(is_closer_below)) + is_odd;
    let middle = in_quarters(4 * significand);
    let greatest = in_quarters(4 * significand + 2) - is_odd;

    let below = middle / 4;
    let is_nearer_above = middle % 4 + below % 2 > 2;
    let goes_up = is_nearer_above | (4 * below < least);
    let nearest = below + u64::from(goes_up & (4 * below + 4 <= greatest));
    let last_ten = greatest / 40 * 10;
    let digits = select_unpredictable(4 * last_ten >= least, last_ten, nearest);
    Decimal { digits, power }
}

/// The product's bits from bit 128 on. The last of them is set if the product is no integer there.
#[inline(always)]
fn product_rounded_to_odd(scale: u128, factor: u64) -> u64 {
    let low = (scale as u64) as u128 * u128::from(factor);
    let product = (scale >> 64) * u128::from(factor) + (low >> 64);
    // The scale is rounded up, which can add 1 here.
    (product >> 64) as u64 | u64::from(product as u64 > 1)
}
