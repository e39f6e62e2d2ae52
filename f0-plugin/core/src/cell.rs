//! What one cell of a CSV file means.

use std::num::{IntErrorKind, ParseIntError};

/// How spreadsheets and data frames mark a missing value, in lower case.
const MISSING: [&str; 6] = ["na", "n/a", "#n/a", "null", "none", "-"];

/// A cell without its padding, the quotes that padding hid, and empty cells after `;` or a tab.
pub(crate) fn trim_cell(cell: &str) -> &str {
    let is_padding = |c: char| c.is_whitespace() || c == '\u{feff}';
    let cell = cell.trim_start_matches(is_padding);
    let cell = cell.trim_end_matches(|c| is_padding(c) || c == ';');
    let quoted = cell
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    match quoted {
        Some(inner) => inner.trim(),
        None => cell,
    }
}

/// Whether taking this cell for a header could drop a value: `1.5`, `12x`, `$3`, `N/A`, `#DIV/0!`.
pub(crate) fn resembles_value(cell: &str) -> bool {
    let is_spreadsheet_error = cell.starts_with('#') && cell.ends_with(['!', '?']);
    let is_missing = MISSING.iter().any(|mark| cell.eq_ignore_ascii_case(mark));
    cell.split([';', '\t']).any(starts_with_digit)
        || cell.parse::<f64>().is_ok()
        || whole_number(cell).is_ok()
        || is_spreadsheet_error
        || is_missing
}

/// Signs and symbols before the digit do not count.
fn starts_with_digit(text: &str) -> bool {
    let first = text.chars().find(|c| c.is_alphanumeric());
    first.is_some_and(char::is_numeric)
}

/// Why a cell gives no value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Refusal {
    NotWhole,
    TooLarge,
    /// As in `1.23457E+11`, which a spreadsheet writes for 123456789012.
    HiddenDigits,
    /// As in `1.000`, which is a thousand in much of Europe.
    PointMayGroup,
}

/// Reads `135`, and the same as pandas, Excel and a Japanese keyboard write it: `135.0`,
/// `1.35E+02`, `１３５`. It works on the digits, so that nothing is rounded.
pub(crate) fn whole_number(cell: &str) -> Result<i64, Refusal> {
    match cell.parse().map_err(refusal_of) {
        Err(Refusal::NotWhole) => {}
        plain => return plain,
    }
    let text: String = cell.chars().map(to_ascii).collect();
    let number = Decimal::parse(&text).ok_or(Refusal::NotWhole)?;
    let digits = [number.whole, number.fraction].concat();
    // This many of the last digits stand for tenths and less.
    let decimals = number.fraction.len() as i64 - i64::from(number.exponent.unwrap_or(0));
    let Ok(decimals) = usize::try_from(decimals) else {
        return Err(Refusal::HiddenDigits);
    };
    let (units, rest) = digits.split_at(digits.len().saturating_sub(decimals));
    if rest.bytes().any(|digit| digit != b'0') {
        return Err(Refusal::NotWhole);
    }
    if number.may_be_grouped() {
        return Err(Refusal::PointMayGroup);
    }
    format!("{}0{units}", number.sign)
        .parse()
        .map_err(refusal_of)
}

fn refusal_of(error: ParseIntError) -> Refusal {
    match error.kind() {
        IntErrorKind::PosOverflow | IntErrorKind::NegOverflow => Refusal::TooLarge,
        _ => Refusal::NotWhole,
    }
}

/// NFKC would go too far here: it turns `10³` into `103`.
fn to_ascii(c: char) -> char {
    match c {
        '！'..='～' => char::from((c as u32 - '！' as u32) as u8 + b'!'),
        // The minus sign, and the long vowel mark that the minus key types in kana mode.
        '\u{2212}' | 'ー' => '-',
        _ => c,
    }
}

/// The parts of a number such as `-1.35E+02`.
struct Decimal<'a> {
    sign: &'a str,
    whole: &'a str,
    fraction: &'a str,
    exponent: Option<i32>,
}

impl<'a> Decimal<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let sign_length = usize::from(text.starts_with(['+', '-']));
        let (sign, unsigned) = text.split_at(sign_length);
        let (mantissa, exponent) = match unsigned.split_once(['e', 'E']) {
            Some((mantissa, exponent)) => (mantissa, Some(exponent.parse().ok()?)),
            None => (unsigned, None),
        };
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
        if whole.is_empty() || !is_digits(whole) || !is_digits(fraction) {
            return None;
        }
        Some(Self {
            sign,
            whole,
            fraction,
            exponent,
        })
    }

    /// Whether its point stands where a thousands separator would.
    fn may_be_grouped(&self) -> bool {
        self.exponent.is_none()
            && self.fraction.len() == 3
            && self.whole.len() <= 3
            && !self.whole.starts_with('0')
    }
}
