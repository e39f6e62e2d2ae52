//! Makes JSON fit in a number of bytes. Each cut is marked with `…`.

use serde_json::{Map, Value, json};

const MARK: &str = "…";
/// The room for an error's message or its hint.
const MESSAGE_BYTES: usize = 1500;
/// A code or a hash is of no use in part, so no string is cut below its length.
const LEAST_STRING_BYTES: usize = 64;
/// A run has fewer fields than this, and keeps them all.
const LEAST_FIELDS: usize = 20;

/// Keeps both ends of a long text: an error's cause is at its end.
pub(super) fn clip(text: &str) -> String {
    let clipped = cut(json!(text), MESSAGE_BYTES);
    clipped.as_str().unwrap_or_default().into()
}

/// Shortens the strings and lists in a value until it has at most `bytes`.
pub(super) fn cut(value: Value, bytes: usize) -> Value {
    if size(&value) <= bytes {
        return value;
    }
    let mut most = bytes;
    loop {
        let shorter = shortened(&value, most);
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
pub(super) fn fit(items: impl IntoIterator<Item = Value>, bytes: usize) -> Vec<Value> {
    let mut kept = Vec::new();
    let mut used = 0;
    for item in items {
        // One byte goes to the comma.
        let item = cut(item, bytes - 1);
        used += size(&item) + 1;
        if used > bytes {
            break;
        }
        kept.push(item);
    }
    kept
}

fn size(value: &Value) -> usize {
    value.to_string().len()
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
        Value::Object(fields) => {
            let mut kept = Map::new();
            for (key, field) in fields.iter().take(most.max(LEAST_FIELDS)) {
                kept.insert(key.clone(), shortened(field, most));
            }
            if kept.len() < fields.len() {
                kept.insert(MARK.into(), MARK.into());
            }
            kept.into()
        }
        other => other.clone(),
    }
}

fn both_ends(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.into();
    }
    let start = &text[..text.floor_char_boundary(bytes / 2)];
    let end = &text[text.ceil_char_boundary(text.len() - bytes / 2)..];
    format!("{start}{MARK}{end}")
}
