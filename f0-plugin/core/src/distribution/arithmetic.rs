//! What the distributions of real numbers are made of. The platform's `ln` and `exp` differ between
//! systems in their last bit. These functions have no branch, so a loop over them is vectorised.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use crate::rounding::{FRACTION_BITS, ROUNDER, TWO_TO_THE_52};
use crate::stream::run::Run;
use crate::vector::vectorised;

/// The least unit is 2^-53, so no unit's logarithm is as low as the negative of this.
pub(super) const MOST_LN_OF_UNIT: f64 = 37.0;

const FRACTION: u64 = (1 << FRACTION_BITS) - 1;
const EXPONENT_BIAS: u64 = 1023;
/// The first 32 bits of ln 2, whose products with an exponent are exact, and the rest of it.
const LN_2_HIGH: f64 = 2_977_044_471.0 / 4_294_967_296.0;
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;

/// 2/1, 2/3, ... 2/19.
const LN_SERIES: [f64; 10] = {
    let mut terms = [0.0; 10];
    let mut k = 0;
    while k < terms.len() {
        terms[k] = 2.0 / (2 * k + 1) as f64;
        k += 1;
    }
    terms
};

/// 1/0!, 1/1!, ... 1/13!.
const EXP_SERIES: [f64; 14] = {
    let mut terms = [1.0; 14];
    let (mut k, mut factorial) = (1, 1.0);
    while k < terms.len() {
        factorial *= k as f64;
        terms[k] = 1.0 / factorial;
        k += 1;
    }
    terms
};

/// (2k + 1) / 2^53, where k is the word's high 52 bits. It is exact, and neither 0 nor 1.
#[inline(always)]
pub(super) fn unit(word: u64) -> f64 {
    let k = word >> (u64::BITS - FRACTION_BITS);
    let from_1_to_2 = f64::from_bits(1_f64.to_bits() | k);
    from_1_to_2 - (1.0 - f64::EPSILON / 2.0)
}

/// The logarithm of a positive number that is not subnormal.
///
/// With x = m · 2^e and m from √½ up to √2, it is e · ln 2 + 2 · atanh((m − 1) / (m + 1)).
#[inline(always)]
pub(super) fn ln(x: f64) -> f64 {
    let (e, t) = reduced(x);
    ln_of_reduced(e, t)
}

/// The same for many numbers. A processor overlaps the turns of two short loops better than those
/// of one long loop.
#[inline(always)]
pub(super) fn take_ln<const COUNT: usize>(values: &mut [f64; COUNT]) {
    let mut exponents = [0.0; COUNT];
    for (value, e) in values.iter_mut().zip(&mut exponents) {
        (*e, *value) = reduced(*value);
    }
    for (value, &e) in values.iter_mut().zip(&exponents) {
        *value = ln_of_reduced(e, *value);
    }
}

#[inline(always)]
fn reduced(x: f64) -> (f64, f64) {
    let least_m = FRAC_1_SQRT_2.to_bits();
    let shifted = x.to_bits() + (EXPONENT_BIAS << FRACTION_BITS) - least_m;
    let m = f64::from_bits((shifted & FRACTION) + least_m);
    // An integer that is put in the fraction of 2^52 is added to it.
    let biased_e = f64::from_bits(TWO_TO_THE_52.to_bits() | shifted >> FRACTION_BITS);
    let e = biased_e - (TWO_TO_THE_52 + EXPONENT_BIAS as f64);
    (e, (m - 1.0) / (m + 1.0))
}

#[inline(always)]
fn ln_of_reduced(e: f64, t: f64) -> f64 {
    e * LN_2 + t * polynomial(t * t, &LN_SERIES)
}

/// With x = k · ln 2 + r and k an integer, it is 2^k · e^r. It may be 0 or infinite.
#[inline(always)]
pub(super) fn exp(x: f64) -> f64 {
    let x = x.clamp(-750.0, 710.0);
    let rounded = x * LOG2_E + ROUNDER;
    let k = rounded - ROUNDER;
    let r = (x - k * LN_2_HIGH) - k * LN_2_LOW;
    // 2^k itself may be no float, so it is applied in two halves.
    let biased_sum = rounded.to_bits() + 2 * EXPONENT_BIAS - ROUNDER.to_bits();
    let first = f64::from_bits((biased_sum / 2) << FRACTION_BITS);
    let second = f64::from_bits((biased_sum - biased_sum / 2) << FRACTION_BITS);
    polynomial(r, &EXP_SERIES) * first * second
}

/// By Horner's rule. The constant term comes first.
#[inline(always)]
pub(super) fn polynomial<const TERMS: usize>(x: f64, terms: &[f64; TERMS]) -> f64 {
    let mut sum = terms[TERMS - 1];
    for index in (0..TERMS - 1).rev() {
        sum = sum * x + terms[index];
    }
    sum
}

vectorised! {
    /// The logarithm of each word's unit, divided by `divisor`.
    pub(super) fn ln_of_units(words: &Run<u64>, divisor: f64, values: &mut Run<f64>) {
        for (value, &word) in values.iter_mut().zip(words) {
            *value = unit(word);
        }
        take_ln(values);
        for value in values {
            *value /= divisor;
        }
    }

    pub(crate) fn scale_and_shift(values: &mut [f64], scale: f64, shift: f64) {
        for value in values {
            *value = shift + scale * *value;
        }
    }

    /// Multiplies each value by e to the power of its exponent. It does so in two halves, since the
    /// product may be a float where the factor is too small for one.
    pub(super) fn multiply_by_exp(values: &mut [f64], exponents: &[f64]) {
        for (value, exponent) in values.iter_mut().zip(exponents) {
            let root = exp(0.5 * exponent);
            *value = *value * root * root;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_unit_is_neither_0_nor_1() {
        assert_eq!(unit(0), 0.5_f64.powi(53));
        assert_eq!(unit(u64::MAX), 1_f64.next_down());
    }

    #[test]
    fn the_exponential_is_right_to_its_last_bit_but_one_and_may_be_0_or_infinite() {
        for x in (-745_000..709_700).map(|k| f64::from(k) / 1000.0) {
            let step = x.exp().next_up() - x.exp();
            assert!((exp(x) - x.exp()).abs() <= 2.0 * step, "{x}");
        }
        let edges = [f64::NEG_INFINITY, -746.0, 0.0, 709.8, f64::MAX].map(exp);
        assert_eq!(edges, [0.0, 0.0, 1.0, f64::INFINITY, f64::INFINITY]);
    }

    #[test]
    fn the_logarithm_is_right_to_its_last_two_bits() {
        let near_edges = [1.0, FRAC_1_SQRT_2, 0.5, 0.5_f64.powi(103)]
            .into_iter()
            .flat_map(|x| [x.next_down(), x, x.next_up()]);
        let spread = (1..100_000).map(|k| (f64::from(k) / 50_000.0).powi(3));
        for x in near_edges.chain(spread) {
            assert!(
                (ln(x) - x.ln()).abs() <= 3.0 * f64::EPSILON * x.ln().abs(),
                "{x}"
            );
        }
    }
}
