//! Makes JSON fit in a number of bytes. Each cut is marked with `…`.
//!
//! A result holds its JSON twice, once escaped as text, and both copies count.

use serde_json::{Map, Value, json};

const MARK: &str = "…";
const COMMA_BYTES: usize = 2;
/// A code or a hash is of no use in part, so no string is cut below its length.
const LEAST_STRING_BYTES: usize = 64;

/// Shortens the strings and lists in a value until it has at most `bytes`.
pub(super) fn cut(value: Value, bytes: usize) -> Value {
    if size(&value) <= bytes {
        return value;
    }
    let mut most = bytes;
    loop {
        let shorter = match &value {
            // Clients rely on a record's own keys.
            Value::Object(fields) => shortened_fields(fields, usize::MAX, most),
            other => shortened(other, most),
        };
        if size(&shorter) <= bytes {
            return shorter;
        }
        if most <= 1 {
            return MARK.into();
        }
        most = most * 2 / 3;
    }
}

/// As many of the first items as fit in `bytes`. The first always does, shortened if need be.
pub(super) fn fit(items: impl IntoIterator<Item = Value>, bytes: usize) -> Fitted {
    let mut fitted = Fitted {
        items: Vec::new(),
        is_cut: false,
    };
    let mut used = 0;
    for item in items {
        used += size(&item) + COMMA_BYTES;
        if used <= bytes {
            fitted.items.push(item);
            continue;
        }
        if fitted.items.is_empty() {
            fitted.items.push(cut(item, bytes));
            fitted.is_cut = true;
        }
        break;
    }
    fitted
}

pub(super) struct Fitted {
    pub(super) items: Vec<Value>,
    /// The only item had to be shortened.
    pub(super) is_cut: bool,
}

/// The longest start of the text that fits in `bytes`.
pub(super) fn start_within(text: &str, bytes: usize) -> &str {
    let mut start = text;
    while size(&json!(start)) > bytes && !start.is_empty() {
        start = &start[..start.floor_char_boundary(start.len() * 9 / 10)];
    }
    start
}

pub(super) fn size(value: &Value) -> usize {
    let text = value.to_string();
    let escapes = text.matches(['"', '\\']).count();
    2 * text.len() + escapes
}

/// A copy in which a string has at most `most` bytes, and a list or an object as many items.
fn shortened(value: &Value, most: usize) -> Value {
    match value {
        Value::String(text) => both_ends(text, most.max(LEAST_STRING_BYTES)).into(),
        Value::Array(items) => {
            let mut kept = Vec::new();
            for item in items.iter().take(most) {
                kept.push(shortened(item, most));
            }
            if kept.len() < items.len() {
                kept.push(MARK.into());
            }
            kept.into()
        }
        Value::Object(fields) => shortened_fields(fields, most, most),
        other => other.clone(),
    }
}

/// The first `count` fields, each shortened to `most`.
fn shortened_fields(fields: &Map<String, Value>, count: usize, most: usize) -> Value {
    let mut kept = Map::new();
    for (key, field) in fields.iter().take(count) {
        kept.insert(key.clone(), shortened(field, most));
    }
    if kept.len() < fields.len() {
        kept.insert(MARK.into(), MARK.into());
    }
    kept.into()
}

fn both_ends(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.into();
    }
    let start = &text[..text.floor_char_boundary(bytes / 2)];
    let end = &text[text.ceil_char_boundary(text.len() - bytes / 2)..];
    format!("{start}{MARK}{end}")
}

/// Cuts the start off a text, so that it has at most that many bytes.
pub(super) fn keep_end(text: &mut String, bytes: usize) {
    text.drain(..text.ceil_char_boundary(text.len().saturating_sub(bytes)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_is_cut_to_any_size_and_keeps_its_keys_and_codes() {
        let code = "a".repeat(64);
        let record = json!({ "code": code, "text": "\\あ".repeat(9000), "list": vec![1; 9000] });
        for bytes in [600, 2000, 7000] {
            let short = cut(record.clone(), bytes);
            assert!(size(&short) <= bytes);
            assert_eq!(short["code"], code);
            assert!(short["text"].as_str().unwrap().contains(MARK));
            assert_eq!(short["list"].as_array().unwrap().last().unwrap(), MARK);
        }
    }

    #[test]
    fn only_a_first_item_is_ever_cut_to_fit() {
        let (short, long) = (json!("a"), json!("b".repeat(1000)));
        let fitted = fit([short.clone(), long.clone()], 300);
        assert_eq!((fitted.items, fitted.is_cut), (vec![short.clone()], false));
        let fitted = fit([long, short], 300);
        assert_eq!((fitted.items.len(), fitted.is_cut), (1, true));
    }
}
