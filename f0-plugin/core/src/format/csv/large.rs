//! All the digits of a float of 2^64 or more. The standard library takes ten times as long.

use crate::format::csv::digits::{GROUP, digit_count, spell_groups};

/// The largest float has 309 digits.
const GROUPS: usize = 39;
/// A significand of 53 bits, shifted by up to 31, has this many groups.
const FACTOR_GROUPS: usize = 4;

struct Power {
    /// From the lowest.
    groups: [u32; GROUPS],
    count: usize,
}

/// 2^0, 2^32, 2^64 and so on.
static POWERS: [Power; 31] = {
    let mut powers = [const {
        Power {
            groups: [0; GROUPS],
            count: 1,
        }
    }; 31];
    powers[0].groups[0] = 1;
    let mut row = 1;
    while row < powers.len() {
        let (mut place, mut carry) = (0, 0);
        while place < powers[row - 1].count || carry > 0 {
            carry += (powers[row - 1].groups[place] as u64) << 32;
            powers[row].groups[place] = (carry % GROUP) as u32;
            carry /= GROUP;
            place += 1;
        }
        powers[row].count = place;
        row += 1;
    }
    powers
};

/// Returns the number of digits.
#[inline(always)]
pub(super) fn write(number: f64, out: &mut [u8]) -> usize {
    let significand = number.to_bits() % (1 << 52) + (1 << 52);
    let exponent = (number.to_bits() >> 52) as usize - 1075;
    let power = &POWERS[exponent / 32];

    let (low, high) = (significand % GROUP, significand / GROUP);
    let mut factor = [low << (exponent % 32), high << (exponent % 32), 0, 0];
    for place in 1..FACTOR_GROUPS {
        factor[place] += factor[place - 1] / GROUP;
        factor[place - 1] %= GROUP;
    }
    let mut sums = [0; GROUPS + FACTOR_GROUPS];
    for (place, &group) in factor.iter().enumerate() {
        for (sum, &other) in sums[place..].iter_mut().zip(&power.groups[..power.count]) {
            *sum += u64::from(group as u32) * u64::from(other);
        }
    }

    // From here on the highest group comes first.
    let mut groups = [0; GROUPS + FACTOR_GROUPS];
    let groups = &mut groups[..power.count + FACTOR_GROUPS];
    let mut carry = 0;
    for (group, sum) in groups.iter_mut().rev().zip(sums) {
        *group = ((sum + carry) % GROUP) as u32;
        carry = (sum + carry) / GROUP;
    }
    let groups = &groups[groups.iter().take_while(|&&group| group == 0).count()..];
    let mut text = [0; 8 * GROUPS];
    spell_groups(groups, &mut [0; GROUPS], &mut text);
    let digits = &text[8 - digit_count(groups[0].into())..8 * groups.len()];
    out[..digits.len()].copy_from_slice(digits);
    digits.len()
}
