//! The form of a tool's result.
//!
//! Cline cuts the middle out of a result of over 8,000 characters, and its model would then skip
//! what it never saw. So a reply's one list gets only the room that the rest leaves.

use fgdb_host::{Error, Result};
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

use crate::mcp::shorten::{clip, cut, fit, size};
use crate::wording::explain;

/// The rest of the 8,000 is for the result's own keys, for counts, and for `CUT_NOTE`.
const REPLY_BYTES: usize = 7200;
const NOTES_BYTES: usize = 1400;
const CUT_NOTE: &str = "An item was too long for a reply, and is cut at each `…`.";

/// A tool's answer.
pub(super) struct ToolReply {
    value: Value,
    /// The failure that cut its work short.
    error: Option<Error>,
    image: Option<ContentBlock>,
}

impl ToolReply {
    pub(super) fn new(value: Value) -> Self {
        Self {
            value,
            error: None,
            image: None,
        }
    }

    pub(super) fn with_error(mut self, error: Option<Error>) -> Self {
        self.error = error.map(|error| {
            let short = Error::new(clip(&error.to_string()));
            match error.hint() {
                Some(hint) => short.with_hint(clip(hint)),
                None => short,
            }
        });
        self
    }

    pub(super) fn with_notes(mut self, notes: Vec<String>) -> Self {
        if !notes.is_empty() {
            self.value["notes"] = cut(notes.into(), NOTES_BYTES);
        }
        self
    }

    pub(super) fn with_image(mut self, base64: String, media_type: &str) -> Self {
        self.image = Some(ContentBlock::image(base64, media_type));
        self
    }

    pub(super) fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.value[key] = value.into();
    }

    /// The bytes that are left.
    pub(super) fn room(&self) -> usize {
        let error = self.error.as_ref().map(explain);
        REPLY_BYTES.saturating_sub(size(&self.value) + size(&json!(error)))
    }

    /// As many of the first items as there is room for. A note says if one had to be cut.
    pub(super) fn fitting(&mut self, items: impl IntoIterator<Item = Value>) -> Vec<Value> {
        let fitted = fit(items, self.room());
        if fitted.is_cut {
            match &mut self.value["notes"] {
                Value::Array(notes) => notes.push(CUT_NOTE.into()),
                none => *none = json!([CUT_NOTE]),
            }
        }
        fitted.items
    }

    /// Adds one page of a list of `total` items, with `next_offset` if more follow.
    pub(super) fn with_page(
        mut self,
        key: &str,
        items: impl IntoIterator<Item = Value>,
        offset: u64,
        total: u64,
    ) -> Self {
        let items = self.fitting(items);
        let next = offset.saturating_add(items.len() as u64);
        self.set(key, items);
        self.set("total", total);
        if next < total {
            self.set("next_offset", next);
        }
        self
    }
}

pub(super) fn tool_result(reply: Result<ToolReply>) -> CallToolResult {
    let reply = reply.unwrap_or_else(|error| ToolReply::new(json!({})).with_error(Some(error)));
    if let Some(error) = &reply.error {
        return failure(error, reply.value);
    }
    let mut result = CallToolResult::structured(reply.value);
    result.content.extend(reply.image);
    result
}

/// `done` is what the tool did before it failed.
fn failure(error: &Error, mut done: Value) -> CallToolResult {
    let mut text = explain(error);
    if done != json!({}) {
        text += &format!("\n{done}");
    }
    done["error"] = error.to_string().into();
    if let Some(hint) = error.hint() {
        done["hint"] = hint.into();
    }
    let mut result = CallToolResult::structured_error(done);
    result.content = vec![ContentBlock::text(text)];
    result
}

/// Adds the fields of one object to another.
pub(super) fn extend(object: &mut Value, more: Value) {
    if let (Value::Object(object), Value::Object(more)) = (object, more) {
        object.extend(more);
    }
}
