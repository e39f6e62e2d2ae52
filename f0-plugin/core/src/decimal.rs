//! Integers as decimal lines, without a branch that depends on the digits.

/// The room that [`write_line`] needs. It may scribble on all of it.
pub(crate) const ROOM: usize = 32;

const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);
const E8: u64 = 100_000_000;

/// The four digits of each number below 10,000, as the bytes 0 to 9, first digit lowest.
static QUADS: [u32; 10_000] = {
    let mut quads = [0; 10_000];
    let mut n = 0;
    while n < 10_000 {
        quads[n as usize] = (n / 1000) | (n / 100 % 10) << 8 | (n / 10 % 10) << 16 | (n % 10) << 24;
        n += 1;
    }
    quads
};

#[inline(always)]
fn eight_digits(n: u64) -> u64 {
    let n = n as u32;
    u64::from(QUADS[(n / 10_000) as usize]) | u64::from(QUADS[(n % 10_000) as usize]) << 32
}

/// How many groups of eight digits the larger of two values needs.
pub(crate) fn groups(a: i64, b: i64) -> usize {
    let largest = a.unsigned_abs().max(b.unsigned_abs());
    1 + usize::from(largest >= E8) + usize::from(largest >= E8 * E8)
}

/// Writes `value`, of at most `GROUPS` groups of eight digits, and a line feed. Returns their length.
#[inline(always)]
pub(crate) fn write_line<const GROUPS: usize>(value: i64, out: &mut [u8; ROOM]) -> usize {
    out[0] = b'-';
    let mut end = usize::from(value < 0);
    let n = value.unsigned_abs();
    let all = match GROUPS {
        1 => [0, 0, n],
        2 => [0, n / E8, n % E8],
        _ => [n / (E8 * E8), n / E8 % E8, n % E8],
    };
    // Becomes 1 at the first digit that is not 0; from there on no zero is dropped.
    let mut started = 0;
    for (index, &group) in all.iter().enumerate().skip(3 - GROUPS) {
        let digits = eight_digits(group);
        let last_digit = if index == 2 { 1 << 56 } else { 0 };
        let zeros = (digits | started | last_digit).trailing_zeros() / 8;
        out[end..end + 8].copy_from_slice(&(digits | ZEROS).wrapping_shr(zeros * 8).to_le_bytes());
        end += 8 - zeros as usize;
        started |= u64::from(group != 0);
    }
    out[end] = b'\n';
    end + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_length_and_sign_matches_the_standard_library() {
        let edges = (0..19).flat_map(|power| [-1, 0, 1].map(|step| 10_i64.pow(power) + step));
        for value in edges
            .flat_map(|value| [value, -value])
            .chain([i64::MIN, i64::MAX])
        {
            let writers = [write_line::<1>, write_line::<2>, write_line::<3>];
            for write in &writers[groups(value, 0) - 1..] {
                let mut out = [0; ROOM];
                let length = write(value, &mut out);
                assert_eq!(out[..length], *format!("{value}\n").as_bytes());
            }
        }
    }
}
