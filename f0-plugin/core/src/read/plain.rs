//! Reads plain lines: an `i64` as Rust prints it, and a line feed.
//!
//! A block of 64 bytes is checked at once, with one bit of a mask for each byte. A short line is
//! then read as one 64-bit word. Neither step branches on a line's length or sign, since in random
//! data such branches would often be mispredicted.

const BLOCK: usize = 64;
/// A block, and room to read a word from its last byte.
const WINDOW: usize = BLOCK + 8;

/// Some plain lines in a row.
#[derive(Default)]
pub(super) struct Run {
    pub(super) bytes: usize,
    pub(super) lines: u64,
}

/// Finds the plain lines at the start of `text`, and adds their values to `values` if that is
/// given. It stops short of the last few lines of `text`.
pub(super) fn scan(text: &[u8], mut values: Option<&mut Vec<i64>>) -> Run {
    let mut run = Run::default();
    while let Some(window) = text[run.bytes..].first_chunk::<WINDOW>() {
        let line_ends = plain_line_ends(window);
        if line_ends != 0 {
            if let Some(values) = &mut values {
                read_lines(window, line_ends, values);
            }
            run.bytes += BLOCK - line_ends.leading_zeros() as usize;
            run.lines += u64::from(line_ends.count_ones());
            continue;
        }
        let Some((value, length)) = read_19_digit_line(window) else {
            break;
        };
        if let Some(values) = &mut values {
            values.push(value);
        }
        run.bytes += length;
        run.lines += 1;
    }
    run
}

/// The line feeds of the plain lines with which the block starts. A line of 19 digits or more ends
/// them, since it may not fit in an `i64`.
fn plain_line_ends(window: &[u8; WINDOW]) -> u64 {
    let line_feeds = mask(window, |byte| byte == b'\n');
    let digits = mask(window, |byte| byte.is_ascii_digit());
    let zeros = mask(window, |byte| byte == b'0');
    let signs = mask(window, |byte| byte == b'-');
    // A shift to the left gives the bytes that follow.
    let starts = line_feeds << 1 | 1;

    let other_bytes = !(line_feeds | digits | signs);
    let empty_lines = starts & line_feeds;
    let misplaced_signs = signs & !starts;
    let bad_after_sign = signs << 1 & (zeros | line_feeds);
    let after_leading_zero = (starts & zeros) << 1 & !line_feeds;
    let faults = other_bytes
        | empty_lines
        | misplaced_signs
        | bad_after_sign
        | after_leading_zero
        | starts_of_19(digits);

    let before_first_fault = !faults & faults.wrapping_sub(1);
    line_feeds & before_first_fault
}

/// Bit i is set if byte i of the block passes the test.
#[inline(always)]
fn mask(window: &[u8; WINDOW], test: impl Fn(u8) -> bool) -> u64 {
    let flags: [u8; BLOCK] = std::array::from_fn(|index| u8::from(test(window[index])));
    let mut bits = 0;
    for (index, eight) in flags.as_chunks().0.iter().enumerate() {
        // The product has the lowest bit of each of the eight bytes in its top byte.
        let gathered = u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        bits |= gathered << (8 * index);
    }
    bits
}

/// The bits at which 19 set bits in a row start.
fn starts_of_19(bits: u64) -> u64 {
    let two = bits & bits >> 1;
    let four = two & two >> 2;
    let eight = four & four >> 4;
    let sixteen = eight & eight >> 8;
    sixteen & sixteen >> 3
}

/// The lines are known to be plain.
fn read_lines(window: &[u8; WINDOW], mut line_ends: u64, values: &mut Vec<i64>) {
    let count = line_ends.count_ones();
    let mut start = 0;
    let next_value = |_| {
        let end = line_ends.trailing_zeros() as usize % BLOCK;
        // This clears the lowest bit.
        line_ends &= line_ends - 1;
        let is_negative = window[start] == b'-';
        let magnitude = read_digits(window, start + usize::from(is_negative), end) as i64;
        start = end + 1;
        if is_negative { -magnitude } else { magnitude }
    };
    values.extend((0..count).map(next_value));
}

#[inline(always)]
fn read_digits(window: &[u8; WINDOW], start: usize, end: usize) -> u64 {
    let count = end - start;
    if count > 8 {
        let append = |number, &digit| number * 10 + u64::from(digit - b'0');
        return window[start..end].iter().fold(0, append);
    }
    let word = window[start % BLOCK..]
        .first_chunk()
        .expect("the window has room");
    // The shift drops all that follows the digits, and pads them to eight with leading zeros.
    let digits = (u64::from_le_bytes(*word) & 0x0f0f_0f0f_0f0f_0f0f) << (8 * (8 - count));
    // Neighbours are joined to pairs, to fours, and to the whole.
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000) + (fours >> 32)) & 0xffff_ffff
}

/// The value and the length of the first line, if it is plain after all.
fn read_19_digit_line(window: &[u8; WINDOW]) -> Option<(i64, usize)> {
    let ([b'1'..=b'9', ..] | [b'-', b'1'..=b'9', ..]) = window else {
        return None;
    };
    let end = window.iter().position(|&byte| byte == b'\n')?;
    let value = str::from_utf8(&window[..end]).ok()?.parse().ok()?;
    Some((value, end + 1))
}
