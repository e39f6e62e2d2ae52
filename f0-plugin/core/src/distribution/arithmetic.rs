//! What the distributions of real numbers are made of. The platform's `ln` differs between systems
//! in its last bit. These functions have no branch, so a loop over them is vectorised.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

const FRACTION_BITS: u32 = 52;
const FRACTION: u64 = (1 << FRACTION_BITS) - 1;
/// An integer below 2^52 that is put in this number's fraction is added to it.
const TWO_TO_THE_52: f64 = (1_u64 << FRACTION_BITS) as f64;
const EXPONENT_BIAS: u64 = 1023;
const SERIES_TERMS: u32 = 10;

/// (2k + 1) / 2^53, where k is the word's high 52 bits. It is exact, and neither 0 nor 1.
#[inline(always)]
pub(super) fn unit(word: [u8; 8]) -> f64 {
    let k = u64::from_le_bytes(word) >> (u64::BITS - FRACTION_BITS);
    let from_1_to_2 = f64::from_bits(1_f64.to_bits() | k);
    from_1_to_2 - (1.0 - f64::EPSILON / 2.0)
}

/// The logarithm of a positive number that is not subnormal.
///
/// With x = m · 2^e and m from √½ up to √2, it is e · ln 2 + 2 · atanh((m − 1) / (m + 1)).
#[inline(always)]
pub(super) fn ln(x: f64) -> f64 {
    let least_m = FRAC_1_SQRT_2.to_bits();
    let shifted = x.to_bits() + (EXPONENT_BIAS << FRACTION_BITS) - least_m;
    let m = f64::from_bits((shifted & FRACTION) + least_m);
    let biased_e = f64::from_bits(TWO_TO_THE_52.to_bits() | shifted >> FRACTION_BITS);
    let e = biased_e - (TWO_TO_THE_52 + EXPONENT_BIAS as f64);

    let t = (m - 1.0) / (m + 1.0);
    let square = t * t;
    let mut series = 0.0;
    for term in (0..SERIES_TERMS).rev() {
        series = series * square + 2.0 / f64::from(2 * term + 1);
    }
    e * LN_2 + t * series
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_unit_is_neither_0_nor_1() {
        assert_eq!(unit([0; 8]), 0.5_f64.powi(53));
        assert_eq!(unit([255; 8]), 1_f64.next_down());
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
