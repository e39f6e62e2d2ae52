//! Names and codes.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::model::error::{Error, Result};

const MAX_CHARS: usize = 255;
/// A code's head, and the shortest prefix that refers to it.
pub const HEAD: usize = 8;
/// The number of digits in a code.
pub(crate) const CODE: usize = 64;

/// The form in which names are compared.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        text.into()
    } else {
        text.nfkc().collect()
    }
}

pub(crate) fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || is_combining_mark(c) || "_-.".contains(c)
}

/// The folded name, if it is a usable one.
pub fn checked(text: &str) -> Result<String> {
    if is_too_long(text) {
        let message = format!("a name is longer than {MAX_CHARS} characters");
        return Err(Error::new(message));
    }
    let name = fold(text);
    if name.is_empty() || !name.chars().all(is_name_char) || is_too_long(&name) {
        let rule = "names hold letters, digits, `_`, `-` and `.`";
        return Err(Error::new(format!("{text:?} is not a name: {rule}")));
    }
    Ok(name)
}

/// A value as it would be written in an operation file.
pub fn quoted_if_needed(value: &str) -> String {
    if checked(value).is_ok_and(|folded| folded == value) {
        value.into()
    } else if value.contains('"') {
        format!("'{value}'")
    } else {
        format!("\"{value}\"")
    }
}

fn is_too_long(text: &str) -> bool {
    text.chars().nth(MAX_CHARS).is_some()
}

/// Whether the text could be the start of a code, and is long enough to refer to one.
pub(crate) fn is_prefix(text: &str) -> bool {
    let is_digit = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
    (HEAD..=CODE).contains(&text.len()) && text.bytes().all(is_digit)
}

pub(crate) fn is_head(text: &str) -> bool {
    text.len() == HEAD && is_prefix(text)
}

/// Whether a reference is 8 or more digits of that code.
pub fn is_start_of(reference: &str, code: &str) -> bool {
    let digits = reference.to_ascii_lowercase();
    is_prefix(&digits) && code.starts_with(&digits)
}

/// Whether the text is 64 hex digits in lower case.
pub fn is_code(text: &str) -> bool {
    text.len() == CODE && is_prefix(text)
}

/// The known name that `wanted` is most likely a slip for. Of two as near, the first in order wins.
pub fn nearest<'a>(wanted: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wanted = wanted.to_lowercase();
    let allowed = (wanted.chars().count() / 3).max(1);
    let distance = |name: &str| strsim::osa_distance(&wanted, &name.to_lowercase());
    let scored = known.into_iter().map(|name| (distance(name), name));
    let (distance, name) = scored.min()?;
    (distance <= allowed).then_some(name)
}

/// A name as the start of a file's name on any system.
pub fn for_file(name: &str) -> String {
    // A member's name may have what no file's name can, and `aux.1` would be a device on Windows.
    name.replace(|c| !is_name_char(c) || c == '.', "_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_folded_and_may_be_in_any_script() {
        assert_eq!(checked("ｘ１").unwrap(), "x1");
        assert_eq!(checked("ﾃﾞｰﾀ_v1.2").unwrap(), "データ_v1.2");
        assert!(checked(&"あ".repeat(MAX_CHARS)).is_ok());
        for text in ["", "a b", "a/b", "x[1]", &"a".repeat(MAX_CHARS + 1)] {
            assert!(checked(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_value_is_quoted_unless_it_reads_back_the_same_without() {
        assert_eq!(quoted_if_needed("-0.5"), "-0.5");
        assert_eq!(quoted_if_needed("a,b"), r#""a,b""#);
        assert_eq!(quoted_if_needed("１"), r#""１""#);
        assert_eq!(quoted_if_needed(r#"5" disk"#), r#"'5" disk'"#);
    }

    #[test]
    fn a_code_is_referred_to_by_eight_digits_or_more_in_either_case() {
        let code = "ab".repeat(32);
        assert!(is_start_of("ABABABAB", &code));
        assert!(!is_start_of("abababa", &code));
        assert!(!is_start_of("abababac", &code));
    }

    #[test]
    fn a_slip_gets_the_nearest_name_and_another_word_none() {
        assert_eq!(nearest("Duoble", ["doubt", "double"]), Some("double"));
        assert_eq!(nearest("mean", ["double"]), None);
    }
}
