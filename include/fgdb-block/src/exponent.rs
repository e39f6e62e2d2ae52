//! Whole numbers as people type them, such as `1e6`.

/// No integer that a block takes has more digits than an `i128`.
const MOST_DIGITS: usize = 39;

/// The digits of a whole number that is written with an exponent: `1e3` gives `1000`. It works on
/// the digits, so that nothing is rounded.
pub fn spelled_out(text: &str) -> Option<String> {
    let (mantissa, exponent) = text.split_once(['e', 'E'])?;
    let exponent: i16 = exponent.parse().ok()?;
    let unsigned = mantissa.strip_prefix('-').unwrap_or(mantissa);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, "0"));
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    // `01e3` may be a label that is meant to keep its zero.
    let has_leading_zero = whole.len() > 1 && whole.starts_with('0');
    if !is_digits(whole) || !is_digits(fraction) || has_leading_zero {
        return None;
    }
    let digits = [whole, fraction].concat();
    let units_end = usize::try_from(whole.len() as i64 + i64::from(exponent)).unwrap_or(0);
    let padded = format!(
        "{digits}{}",
        "0".repeat(units_end.saturating_sub(digits.len()))
    );
    let (units, rest) = padded.split_at(units_end);
    let units = units.trim_start_matches('0');
    if rest.contains(|digit| digit != '0') || units.len() > MOST_DIGITS {
        return None;
    }
    let sign = &mantissa[..mantissa.len() - unsigned.len()];
    Some(if units.is_empty() {
        "0".into()
    } else {
        format!("{sign}{units}")
    })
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
