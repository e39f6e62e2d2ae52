//! Names and codes.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::model::error::{Error, Result};

const MAX_CHARS: usize = 255;
/// A code's head, and the shortest prefix that refers to it.
pub(crate) const HEAD: usize = 8;

/// The form in which names are compared.
pub(crate) fn fold(text: &str) -> String {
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
pub(crate) fn checked(text: &str) -> Result<String> {
    if text.chars().nth(MAX_CHARS).is_some() {
        return Err(Error::new(format!(
            "a name is longer than {MAX_CHARS} characters"
        )));
    }
    let name = fold(text);
    if name.is_empty() || !name.chars().all(is_name_char) || name.chars().nth(MAX_CHARS).is_some() {
        return Err(Error::new(format!(
            "{text:?} is not a name: names hold letters, digits, `_`, `-` and `.`"
        )));
    }
    Ok(name)
}

pub(crate) fn is_prefix(text: &str) -> bool {
    (HEAD..=64).contains(&text.len())
        && text
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

pub(crate) fn is_code(text: &str) -> bool {
    text.len() == 64 && is_prefix(text)
}

/// The known name that `wanted` is most likely a slip for.
pub(crate) fn nearest<S: AsRef<str>>(
    wanted: &str,
    known: impl IntoIterator<Item = S>,
) -> Option<S> {
    let wanted = wanted.to_lowercase();
    let allowed = (wanted.chars().count() / 3).max(1);
    let scored = known.into_iter().map(|name| {
        (
            strsim::osa_distance(&wanted, &name.as_ref().to_lowercase()),
            name,
        )
    });
    let near = scored.filter(|(distance, _)| *distance <= allowed);
    near.min_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref())))
        .map(|(_, name)| name)
}
