//! Numbers as people type them in a line. They are decimal, so that no digit is lost.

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

/// The digits of an integer that is written with an exponent: `1e3` gives `1000`.
pub fn spelled_out(text: &str) -> Option<String> {
    if !text.contains(['e', 'E']) {
        return None;
    }
    let integer = parse(text).filter(Decimal::is_integer)?;
    Some(integer.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_number_with_an_exponent_is_spelled_out() {
        for (text, digits) in [
            ("1e3", "1000"),
            ("-2.5E+2", "-250"),
            ("100e-2", "1"),
            ("0e9", "0"),
        ] {
            assert_eq!(spelled_out(text).as_deref(), Some(digits));
        }
        for text in [
            "1000", "1e-3", "1.25e1", "01e3", "e3", "1e", "1e999", "1e-999", "seven",
        ] {
            assert_eq!(spelled_out(text), None, "{text}");
        }
    }
}
