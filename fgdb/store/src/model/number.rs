//! Numbers as people type them in a line. They are decimal, so that no digit is lost.

pub use fgdb_block::host::spelled_out;
use rust_decimal::Decimal;

/// Reads `12`, `-0.5` or `1e3`. It refuses `007`, which might be meant to keep its zeros.
pub fn parse(text: &str) -> Option<Decimal> {
    let is_plain = match text.trim_start_matches('-').as_bytes() {
        [b'0', b'0'..=b'9', ..] => false,
        [b'0'..=b'9', ..] => !text.contains('_') && !text.ends_with('.'),
        _ => false,
    };
    if !is_plain {
        return None;
    }
    let (digits, _) = text.split_once(['e', 'E']).unwrap_or((text, ""));
    let mut number = Decimal::from_str_exact(digits).ok()?;
    if digits != text {
        number = Decimal::from_scientific(text).ok()?;
    }
    Some(number.normalize())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_has_one_spelling_and_what_might_be_a_label_is_none() {
        for (text, plain) in [("1e3", "1000"), ("-0.50", "-0.5"), ("25E-3", "0.025")] {
            assert_eq!(parse(text).unwrap().to_string(), plain);
        }
        for text in ["007", "1_000", "1.", ".5", "+1", "1e", "nan", ""] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
