//! Reads plain lines: an `i64` as Rust prints it, and a line feed.
//!
//! A short line is read as one 64-bit word, first byte lowest, with no branch on its length or its
//! sign. In random data such branches would often be mispredicted.

/// The length of `-9223372036854775808` and its line feed.
const LONGEST_LINE: usize = 21;

/// Some plain lines in a row.
pub(super) struct Run {
    pub(super) bytes: usize,
    pub(super) lines: u64,
}

struct Line {
    value: i64,
    /// With its line feed.
    length: usize,
}

/// Passes on the value of each plain line at the start of `text`. It may stop short of the last.
#[inline]
pub(super) fn scan(text: &[u8], mut on_value: impl FnMut(i64)) -> Run {
    let mut run = Run { bytes: 0, lines: 0 };
    while let Some(window) = text[run.bytes..].first_chunk()
        && let Some(line) = read_line(window)
    {
        on_value(line.value);
        run.bytes += line.length;
        run.lines += 1;
    }
    run
}

#[inline(always)]
fn read_line(window: &[u8; LONGEST_LINE]) -> Option<Line> {
    let word = u64::from_le_bytes(*window.first_chunk()?);
    let width = bytes_before_line_feed(word);
    if width == 8 {
        return read_long_line(window);
    }
    let is_negative = window[0] == b'-';
    let sign_width = u32::from(is_negative);
    let digits = (word ^ each_byte(b'0')) >> (8 * sign_width);
    // `0` is plain, but `007` and `-0` are not.
    let has_leading_zero = (digits as u8 == 0) & (width > 1);
    if has_leading_zero | (width == sign_width) {
        return None;
    }
    // The shift drops all that follows the digits, and pads them to eight with leading zeros.
    let digits = digits << (8 * (8 - width + sign_width));
    if has_byte_above_9(digits) {
        return None;
    }
    let magnitude = join_digits(digits) as i64;
    Some(Line {
        value: if is_negative { -magnitude } else { magnitude },
        length: width as usize + 1,
    })
}

fn read_long_line(window: &[u8; LONGEST_LINE]) -> Option<Line> {
    let width = window.iter().position(|&byte| byte == b'\n')?;
    let first_digit = window[usize::from(window[0] == b'-')];
    if !matches!(first_digit, b'1'..=b'9') {
        return None;
    }
    Some(Line {
        value: str::from_utf8(&window[..width]).ok()?.parse().ok()?,
        length: width + 1,
    })
}

const fn each_byte(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// 8 if the word has no line feed.
#[inline(always)]
fn bytes_before_line_feed(word: u64) -> u32 {
    let zero_at_line_feed = word ^ each_byte(b'\n');
    // Subtracting 1 sets the top bit of a zero byte. No earlier byte is disturbed by the borrow.
    let marks = zero_at_line_feed.wrapping_sub(each_byte(1)) & !zero_at_line_feed & each_byte(0x80);
    marks.trailing_zeros() / 8
}

#[inline(always)]
fn has_byte_above_9(word: u64) -> bool {
    // The sum carries a byte from 10 to 127 into its top bit; a larger one has that bit already.
    let raised = word.wrapping_add(each_byte(0x80 - 10));
    (raised | word) & each_byte(0x80) != 0
}

/// The number whose eight digits are the bytes. Neighbours are joined to pairs, fours and the whole.
#[inline(always)]
fn join_digits(digits: u64) -> u64 {
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000) + (fours >> 32)) & 0xffff_ffff
}
