//! What one cell of a CSV file means, and which texts f0 may write in one.

use std::num::{IntErrorKind, ParseIntError};

use fgdb_block::host::is_missing_value;

/// A spreadsheet runs a cell that starts with one of these.
const FORMULA_SIGNS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
const MAX_TEXT_CHARS: usize = 255;

/// Why a user's text cannot be a cell, if it cannot.
pub(crate) fn text_problem(text: &str) -> Option<&'static str> {
    // Where the list separator is `;`, a spreadsheet starts a new cell after each one.
    if text.split([';', '\t']).any(is_formula) {
        Some("a spreadsheet would run it as a formula")
    } else if text.contains(char::is_control) {
        Some("it holds a control character")
    } else if text.is_empty() || trim_cell(text) != text {
        Some("it is empty, or starts or ends with a space, a quote or a separator")
    } else if text.chars().count() > MAX_TEXT_CHARS {
        Some("it is longer than 255 characters")
    } else {
        None
    }
}

/// The same for a header.
pub(crate) fn header_problem(name: &str) -> Option<&'static str> {
    let as_value = "it would be read back as a value; start it with a letter";
    text_problem(name).or_else(|| resembles_value(name).then_some(as_value))
}

fn is_formula(cell: &str) -> bool {
    let text = cell.trim_start().trim_start_matches([' ', '"']);
    text.starts_with(FORMULA_SIGNS)
}

/// Whether it is a number as f0 writes one: `-12`, `0.5` or `1e-07`.
pub(crate) fn is_plain_number(cell: &str) -> bool {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let unsigned = cell.strip_prefix('-').unwrap_or(cell);
    let (number, exponent) = unsigned.split_once('e').unwrap_or((unsigned, "0"));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, "0"));
    let exponent = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
    is_digits(whole) && is_digits(fraction) && is_digits(exponent)
}

/// Whether it is a number in that form or in any other, such as `+1`, `.5` or `１`.
pub(crate) fn is_number(cell: &str) -> bool {
    is_plain_number(cell) || cell.parse().is_ok_and(f64::is_finite) || whole_number(cell).is_ok()
}

pub(crate) fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}

/// The text, in quotes if CSV needs them.
pub(crate) fn as_cell(text: &str) -> String {
    if text.contains([',', '"', '\r', '\n']) {
        return quoted(text);
    }
    text.into()
}

/// The header's line, with its line feed.
pub(crate) fn header_line(names: &[impl AsRef<str>]) -> String {
    let cells = Vec::from_iter(names.iter().map(|name| as_cell(name.as_ref())));
    cells.join(",") + "\n"
}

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
    cell.split([';', '\t']).any(starts_with_digit)
        || cell.parse::<f64>().is_ok()
        || whole_number(cell).is_ok()
        || is_spreadsheet_error
        || (!cell.is_empty() && is_missing_value(cell))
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
pub(crate) fn to_ascii(c: char) -> char {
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
