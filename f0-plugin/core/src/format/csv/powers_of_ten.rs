//! The powers of ten that scale a float, so that the floats near it are 1 to 10 apart.

const LEAST_POWER: i32 = -292;
const POWER_COUNT: usize = 617;

/// Among floats that are 2^`exponent` apart, the power of ten of a number's last digit.
#[inline(always)]
pub(super) const fn power_of_last_digit(exponent: i32, is_closer_below: bool) -> i32 {
    // These fractions stand for log10(2) and log10(4/3).
    (exponent * 1_262_611 - is_closer_below as i32 * 524_031) >> 22
}

/// It is rounded down.
pub(super) const fn log2_of_power_of_ten(power: i32) -> i32 {
    (power * 1_741_647) >> 19
}

/// Its first 128 bits, rounded up.
pub(super) const fn power_of_ten(power: i32) -> u128 {
    POWERS_OF_TEN[(power - LEAST_POWER) as usize]
}

static POWERS_OF_TEN: [u128; POWER_COUNT] = {
    let mut table = [0; POWER_COUNT];
    let unit_row = -LEAST_POWER as usize;
    // A power of five has the same bits as that of ten.
    let mut power = Wide::power_of_two(128);
    let mut row = unit_row;
    while row < POWER_COUNT {
        let is_exact = row - unit_row <= 55;
        table[row] = power.first_bits() + !is_exact as u128;
        power.multiply_by_5();
        row += 1;
    }
    let mut power = Wide::power_of_two(1000);
    let mut row = unit_row;
    while row > 0 {
        row -= 1;
        power.divide_by_5();
        table[row] = power.first_bits() + 1;
    }
    table
};

/// A number of 1,024 bits, in parts from the lowest. It serves only to make the table.
struct Wide([u64; 16]);

impl Wide {
    const fn power_of_two(exponent: usize) -> Self {
        let mut parts = [0; 16];
        parts[exponent / 64] = 1 << (exponent % 64);
        Self(parts)
    }

    const fn multiply_by_5(&mut self) {
        let (mut place, mut carry) = (0, 0);
        while place < self.0.len() {
            carry += self.0[place] as u128 * 5;
            self.0[place] = carry as u64;
            carry >>= 64;
            place += 1;
        }
    }

    const fn divide_by_5(&mut self) {
        let (mut place, mut rest) = (self.0.len(), 0);
        while place > 0 {
            place -= 1;
            rest = rest << 64 | self.0[place] as u128;
            self.0[place] = (rest / 5) as u64;
            rest %= 5;
        }
    }

    /// The number is at least 2^128.
    const fn first_bits(&self) -> u128 {
        let mut top = self.0.len() - 1;
        while self.0[top] == 0 {
            top -= 1;
        }
        let zeros = self.0[top].leading_zeros();
        let first_two = (self.0[top] as u128) << 64 | self.0[top - 1] as u128;
        first_two << zeros | (self.0[top - 2] as u128) >> (64 - zeros)
    }
}
