//! Keeps every reply under 64 KiB.
//!
//! A result holds its JSON twice, once escaped as text, which at worst doubles it. So the JSON gets
//! under a third: `LIST_BYTES` for its one list, and a few `VALUE_BYTES` for the rest.

use fgdb_host::{Error, Result, Table};
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

use crate::explain;

pub(super) const LIST_BYTES: usize = 12_000;
const VALUE_BYTES: usize = 1500;

/// A tool's answer, and the failure that cut its work short.
pub(super) struct Reply {
    pub(super) value: Value,
    pub(super) error: Option<Error>,
}

impl From<Value> for Reply {
    fn from(value: Value) -> Self {
        Self { value, error: None }
    }
}

pub(super) fn result(reply: Result<Reply>) -> CallToolResult {
    let Reply { mut value, error } = reply.unwrap_or_else(|error| Reply {
        value: json!({}),
        error: Some(error),
    });
    let Some(error) = error else {
        return CallToolResult::structured(value);
    };
    let done = if value == json!({}) {
        String::new()
    } else {
        format!("\n{value}")
    };
    let mut short = Error::new(clip(&error.to_string()));
    value["error"] = short.to_string().into();
    if let Some(hint) = error.hint().map(clip) {
        value["hint"] = hint.clone().into();
        short = short.with_hint(hint);
    }
    let mut result = CallToolResult::structured_error(value);
    result.content = vec![ContentBlock::text(explain(&short) + &done)];
    result
}

fn size(value: &Value) -> usize {
    value.to_string().len()
}

/// Keeps both ends of a long text: an error's cause is at its end.
pub(super) fn clip(text: &str) -> String {
    cut(json!(text), VALUE_BYTES)
        .as_str()
        .unwrap_or_default()
        .into()
}

/// Shortens the strings and lists in a value, marking each cut with `…`, until it has at most `bytes`.
pub(super) fn cut(value: Value, bytes: usize) -> Value {
    fn shortened(value: &Value, most: usize) -> Value {
        match value {
            // A code or a hash is of no use in part.
            Value::String(text) if text.len() > most.max(64) => {
                let half = most.max(64) / 2;
                format!(
                    "{}…{}",
                    &text[..text.floor_char_boundary(half)],
                    &text[text.ceil_char_boundary(text.len() - half)..]
                )
                .into()
            }
            Value::Array(items) => items
                .iter()
                .take(most)
                .map(|item| shortened(item, most))
                .chain((items.len() > most).then(|| "…".into()))
                .collect(),
            Value::Object(fields) => {
                let kept = fields
                    .iter()
                    .take(most.max(20))
                    .map(|(key, value)| (key.clone(), shortened(value, most)));
                kept.chain((fields.len() > most.max(20)).then(|| ("…".into(), "…".into())))
                    .collect()
            }
            other => other.clone(),
        }
    }
    if size(&value) <= bytes {
        return value;
    }
    let limits = std::iter::successors(Some(bytes), |&most| (most > 1).then_some(most * 2 / 3));
    limits
        .map(|most| shortened(&value, most))
        .find(|value| size(value) <= bytes)
        .unwrap_or_else(|| "…".into())
}

/// As many of the first items as fit in `bytes`; the first always does, shortened if need be.
pub(super) fn fit(items: impl IntoIterator<Item = Value>, bytes: usize) -> Vec<Value> {
    let mut used = 0;
    let fits = |item: &Value| {
        used += size(item) + 1;
        used <= bytes
    };
    items
        .into_iter()
        .map(|item| cut(item, bytes - 1))
        .take_while(fits)
        .collect()
}

/// As many of the rows read from `offset` as fit in `bytes`, and whether the file has more after them.
pub(super) fn rows(table: &Table, offset: u64, bytes: usize) -> (Vec<Value>, bool) {
    let rows = fit(table.rows.iter().map(|row| json!(row)), bytes);
    let has_more = !rows.is_empty()
        && table
            .count
            .is_none_or(|count| offset + (rows.len() as u64) < count);
    (rows, has_more)
}

/// One page of a list of `total` items, under `key`, with `next_offset` if more follow.
pub(super) fn page(
    key: &str,
    items: impl IntoIterator<Item = Value>,
    offset: u64,
    total: u64,
) -> Value {
    let items = fit(items, LIST_BYTES);
    let next = offset.saturating_add(items.len() as u64);
    let mut page = json!({ key: items, "total": total });
    if next < total {
        page["next_offset"] = next.into();
    }
    page
}
