//! `decimals`: the nearest number with that many digits after the point, and of two such the even
//! one. Zero has no sign. The text and the value in memory both come from here.

use std::ops::Range;

use fgdb_block::ParameterError;

use crate::vector::vectorised;

pub(crate) const FRACTION_BITS: u32 = 52;
/// Below this, adding it rounds a number to an integer. From here on, every float is one.
pub(crate) const TWO_TO_THE_52: f64 = (1_u64 << FRACTION_BITS) as f64;
/// Adding this to a number of either sign below 2^51 rounds it to an integer, in the sum's low bits.
pub(crate) const ROUNDER: f64 = 1.5 * TWO_TO_THE_52;
/// A program reads a column without points as integers of 64 bits.
const MOST_WHOLE: f64 = i64::MAX as f64;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Rounding {
    pub(crate) decimals: u8,
    /// 10 to the power of `decimals`.
    scale: f64,
    /// A value beyond these is rounded as the nearer one, or it would be rounded out of its bounds.
    least: f64,
    greatest: f64,
}

/// A rounded value. Both parts are whole numbers, and not negative.
pub(crate) struct Rounded {
    pub(crate) is_negative: bool,
    pub(crate) whole: f64,
    /// The digits after the point.
    pub(crate) fraction: f64,
}

impl Rounding {
    /// For values within `bounds`. With `keeps_bounds`, they stay from its start to below its end.
    pub(crate) fn new(
        decimals: u8,
        bounds: Range<f64>,
        keeps_bounds: bool,
    ) -> Result<Self, ParameterError> {
        let (low, high) = (bounds.start, bounds.end);
        if decimals == 0 && low.abs().max(high.abs()) >= MOST_WHOLE {
            let problem = "cannot be 0, since a value might not fit in a 64-bit integer";
            return Err(ParameterError::new("decimals", problem));
        }
        let mut rounding = Self::unbounded(decimals);
        if keeps_bounds {
            let least = first_float(low, high, |value| rounding.read_back(value) >= low);
            let beyond = first_float(low, high, |value| rounding.read_back(value) >= high);
            if least >= beyond {
                let problem = format!("is too small for any value from {low:?} to below {high:?}");
                return Err(ParameterError::new("decimals", problem));
            }
            rounding.least = least;
            rounding.greatest = beyond.next_down();
        }
        Ok(rounding)
    }

    pub(crate) fn unbounded(decimals: u8) -> Self {
        Self {
            decimals,
            scale: 10_u64.pow(decimals.into()) as f64,
            least: f64::MIN,
            greatest: f64::MAX,
        }
    }

    /// It rounds the exact value, and has no branch.
    #[inline(always)]
    pub(crate) fn round(self, value: f64) -> Rounded {
        let value = self.within_bounds(value);
        // Without decimals, a tie goes to the even whole part.
        let whole = if self.decimals == 0 {
            nearest_size(value.abs())
        } else {
            value.abs().floor()
        };
        let fraction = self.in_last_digits(value.abs() - whole);
        let carry = one_if(fraction == self.scale);
        Rounded {
            is_negative: (value < 0.0) & (whole + fraction > 0.0),
            whole: whole + carry,
            fraction: fraction - carry * self.scale,
        }
    }

    /// What a program reads from the value's text.
    #[inline(always)]
    fn read_back(self, value: f64) -> f64 {
        let value = self.within_bounds(value);
        let units = self.in_last_digits(value.abs());
        // Both numbers are exact, so their quotient is the float nearest to the text. The sum takes
        // the sign from a zero.
        let read = (units / self.scale).copysign(value) + 0.0;
        // Where floats are further apart than decimals, the nearest float is the value itself.
        if value.abs() * self.scale >= 2.0 * TWO_TO_THE_52 {
            value
        } else {
            read
        }
    }

    /// The nearest whole number to the exact product of `size` and the scale, if that is below 2^53.
    #[inline(always)]
    fn in_last_digits(self, size: f64) -> f64 {
        let (scaled, error) = exact_product(at_least(size, 1e-30), self.scale);
        let nearest = nearest_size(scaled);
        // The product's own rounding can mislead only by landing on a half.
        let is_misled = ((scaled - nearest).abs() == 0.5) & ((scaled - nearest) * error > 0.0);
        if is_misled {
            scaled + (scaled - nearest)
        } else {
            nearest
        }
    }

    #[inline(always)]
    fn within_bounds(self, value: f64) -> f64 {
        let value = at_least(value, self.least);
        if value > self.greatest {
            self.greatest
        } else {
            value
        }
    }
}

vectorised! {
    /// What a program reads from each value's text.
    pub(crate) fn read_back(rounding: Option<Rounding>, values: &[f64], read: &mut [f64]) {
        let pairs = read.iter_mut().zip(values);
        if let Some(rounding) = rounding {
            for (read, &value) in pairs {
                *read = rounding.read_back(value);
            }
        } else {
            for (read, value) in pairs {
                // The sum takes the sign from a zero.
                *read = value + 0.0;
            }
        }
    }
}

/// Unlike `f64::max`, this spends nothing on NaN.
#[inline(always)]
fn at_least(value: f64, least: f64) -> f64 {
    if value < least { least } else { value }
}

#[inline(always)]
pub(crate) fn one_if(condition: bool) -> f64 {
    if condition { 1.0 } else { 0.0 }
}

/// The nearest whole number to one that is not negative. A tie goes to the even one.
#[inline(always)]
fn nearest_size(size: f64) -> f64 {
    if size < TWO_TO_THE_52 {
        (size + TWO_TO_THE_52) - TWO_TO_THE_52
    } else {
        size
    }
}

/// The same for a number of either sign below 2^51.
#[inline(always)]
pub(crate) fn nearest_whole(number: f64) -> f64 {
    (number + ROUNDER) - ROUNDER
}

/// Unlike a cast, this is vectorised. A number of 2^52 or more gives some number that is so too.
#[inline(always)]
pub(crate) fn small_integer(whole: f64) -> u64 {
    (whole + TWO_TO_THE_52)
        .to_bits()
        .wrapping_sub(TWO_TO_THE_52.to_bits())
}

/// The rounded product, and exactly what its rounding has left out, by Dekker's method.
#[inline(always)]
pub(crate) fn exact_product(a: f64, b: f64) -> (f64, f64) {
    let product = a * b;
    let ((a_high, a_low), (b_high, b_low)) = (halves(a), halves(b));
    let error = ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low;
    (product, error)
}

/// Two numbers of 26 bits each, whose sum it is.
#[inline(always)]
fn halves(number: f64) -> (f64, f64) {
    let spread = number * f64::from((1 << 27) + 1);
    let high = spread - (spread - number);
    (high, number - high)
}

/// The least float from `low` on for which `holds` is true, or else `high`. Once true, it stays so.
fn first_float(low: f64, high: f64, holds: impl Fn(f64) -> bool) -> f64 {
    // These integers are in the order of their floats, so 64 halvings are enough.
    let rank = |float: f64| (float.abs().to_bits() as i64) * if float < 0.0 { -1 } else { 1 };
    let float = |rank: i64| f64::from_bits(rank.unsigned_abs()).copysign(rank as f64);
    let (mut low, mut high) = (rank(low), rank(high));
    while low < high {
        let middle = low.midpoint(high).min(high - 1);
        if holds(float(middle)) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    float(high)
}
