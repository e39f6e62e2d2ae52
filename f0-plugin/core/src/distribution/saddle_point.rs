//! Probabilities of counts, by Loader's saddle-point method (2000). It takes no difference of large
//! numbers, so it is as exact for a mean of 10^12 as for one of 10.

use std::f64::consts::TAU;

use crate::distribution::arithmetic::{exp, ln, polynomial};

/// From here on, this much of Stirling's series is exact to the last bit.
const LEAST_FOR_SERIES: f64 = 16.0;
const STIRLING_SERIES: [f64; 5] = [
    1.0 / 12.0,
    -1.0 / 360.0,
    1.0 / 1260.0,
    -1.0 / 1680.0,
    1.0 / 1188.0,
];
const DEVIANCE_SERIES: [f64; 8] = [
    1.0 / 3.0,
    1.0 / 5.0,
    1.0 / 7.0,
    1.0 / 9.0,
    1.0 / 11.0,
    1.0 / 13.0,
    1.0 / 15.0,
    1.0 / 17.0,
];

/// The logarithm of mean^x · e^−mean / x!, where x need not be whole.
pub(super) fn ln_poisson(x: f64, mean: f64) -> f64 {
    if x == 0.0 {
        -mean
    } else if mean == 0.0 {
        f64::NEG_INFINITY
    } else {
        -(stirling_error(x) + deviance(x, mean) + 0.5 * ln(TAU * x))
    }
}

/// The probability of `hits` and `misses` in as many trials, each of which hits with probability
/// `p` and misses with `q`. It is that of two Poisson counts, given their sum.
pub(super) fn binomial(hits: f64, misses: f64, p: f64, q: f64) -> f64 {
    let trials = hits + misses;
    exp(ln_poisson(hits, trials * p) + ln_poisson(misses, trials * q) - ln_poisson(trials, trials))
}

/// ln(x!) less Stirling's formula for it.
fn stirling_error(mut x: f64) -> f64 {
    let mut error = 0.0;
    while x < LEAST_FOR_SERIES {
        error += (x + 0.5) * ln(1.0 + 1.0 / x) - 1.0;
        x += 1.0;
    }
    let inverse = 1.0 / x;
    error + inverse * polynomial(inverse * inverse, &STIRLING_SERIES)
}

/// x · ln(x / mean) + mean − x.
fn deviance(x: f64, mean: f64) -> f64 {
    let v = (x - mean) / (x + mean);
    if v.abs() < 0.1 {
        let square = v * v;
        return (x - mean) * v + 2.0 * x * v * square * polynomial(square, &DEVIANCE_SERIES);
    }
    x * ln((x / mean).min(f64::MAX)) + mean - x
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn probabilities_are_exact_to_twelve_digits() {
        let mut factorial = 1.0;
        for k in 1..150 {
            factorial *= f64::from(k);
            let exact = 40_f64.powi(k) * (-40_f64).exp() / factorial;
            let computed = exp(ln_poisson(k.into(), 40.0));
            assert!((computed / exact - 1.0).abs() < 1e-12, "{k}");
        }
        assert!((binomial(3.0, 7.0, 0.5, 0.5) * 1024.0 / 120.0 - 1.0).abs() < 1e-12);
        // Neighbours differ by the factor mean / k, however large both are.
        let [before, after] = [0.0, 1.0].map(|step| ln_poisson(1e12 + 3e6 + step, 1e12));
        assert!((after - before + (3.000_001e-6_f64).ln_1p()).abs() < 1e-13);
    }
}
