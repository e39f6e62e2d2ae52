//! The form of a tool's result, which stays under 64 KiB.
//!
//! A result holds its JSON twice, once escaped as text, which at worst doubles it. So the JSON gets
//! under a third: `LIST_BYTES` for its one list, and a few thousand bytes for the rest.

use fgdb_host::{Error, Result, Table};
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

use crate::mcp::shorten::{clip, fit};
use crate::wording::explain;

pub(super) const LIST_BYTES: usize = 12_000;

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

pub(super) fn tool_result(reply: Result<Reply>) -> CallToolResult {
    match reply {
        Ok(Reply { value, error: None }) => CallToolResult::structured(value),
        Ok(Reply {
            value,
            error: Some(error),
        }) => failure(&error, Some(value)),
        Err(error) => failure(&error, None),
    }
}

/// `done` is what the tool did before it failed.
fn failure(error: &Error, done: Option<Value>) -> CallToolResult {
    let mut short = Error::new(clip(&error.to_string()));
    if let Some(hint) = error.hint() {
        short = short.with_hint(clip(hint));
    }
    let mut text = explain(&short);
    if let Some(done) = &done {
        text += &format!("\n{done}");
    }
    let mut value = done.unwrap_or(json!({}));
    value["error"] = short.to_string().into();
    if let Some(hint) = short.hint() {
        value["hint"] = hint.into();
    }
    let mut result = CallToolResult::structured_error(value);
    result.content = vec![ContentBlock::text(text)];
    result
}

/// Some rows of a table.
pub(super) struct Rows {
    pub(super) rows: Vec<Value>,
    /// Where the next page starts, if the file has more.
    pub(super) next_offset: Option<u64>,
}

/// As many of the rows that were read from `offset` as fit in `bytes`.
pub(super) fn rows(table: &Table, offset: u64, bytes: usize) -> Rows {
    let rows = fit(table.rows.iter().map(|row| json!(row)), bytes);
    let next = offset + rows.len() as u64;
    let has_more = !rows.is_empty() && table.count.is_none_or(|count| next < count);
    Rows {
        rows,
        next_offset: has_more.then_some(next),
    }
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

/// Adds the fields of one object to another.
pub(super) fn extend(object: &mut Value, more: Value) {
    if let (Value::Object(object), Value::Object(more)) = (object, more) {
        object.extend(more);
    }
}
