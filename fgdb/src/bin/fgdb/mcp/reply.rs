//! The form of a tool's result.
//!
//! Cline cuts the middle out of a result of over 8,000 characters, and its model would then skip
//! what it never saw. So a reply has one budget. Its one list gets the room that the rest leaves.

use fgdb_host::{Error, Result};
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

use crate::mcp::shorten::{cut, fit, size};
use crate::wording::explain;

/// The rest of the 8,000 is for the result's own keys, for counts, and for `CUT_NOTE`.
const REPLY_BYTES: usize = 7200;
/// The most that one detail may take: a message, the notes, a preview, or what a step printed.
pub(super) const DETAIL_BYTES: usize = REPLY_BYTES / 6;
/// The most that a reply may have beside its list.
pub(super) const BYTES_OUTSIDE_LIST: usize = REPLY_BYTES - DETAIL_BYTES;
const CUT_NOTE: &str = "Something was too long for a reply, and is cut at each `…`.";

/// A tool's answer.
pub(super) struct ToolReply {
    value: Value,
    /// The failure that cut its work short.
    error: Option<Error>,
    image: Option<ContentBlock>,
}

impl ToolReply {
    /// `head` is an object. It is cut if it would leave no room for a list.
    pub(super) fn new(mut head: Value, notes: Vec<String>) -> Self {
        if !notes.is_empty() {
            head["notes"] = cut(notes.into(), DETAIL_BYTES);
        }
        let is_cut = size(&head) > BYTES_OUTSIDE_LIST;
        let mut reply = Self {
            value: cut(head, BYTES_OUTSIDE_LIST),
            error: None,
            image: None,
        };
        if is_cut {
            reply.note_cut();
        }
        reply
    }

    fn note_cut(&mut self) {
        match &mut self.value["notes"] {
            Value::Array(notes) if notes.contains(&CUT_NOTE.into()) => {}
            Value::Array(notes) => notes.push(CUT_NOTE.into()),
            none => *none = json!([CUT_NOTE]),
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
            self.note_cut();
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
    let reply =
        reply.unwrap_or_else(|error| ToolReply::new(json!({}), Vec::new()).with_error(Some(error)));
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

/// Keeps both ends of a long text, since an error's cause is at its end.
pub(super) fn clip(text: &str) -> String {
    let clipped = cut(json!(text), DETAIL_BYTES);
    clipped.as_str().unwrap_or_default().into()
}

/// Adds the fields of one object to another.
pub(super) fn extend(object: &mut Value, more: Value) {
    if let (Value::Object(object), Value::Object(more)) = (object, more) {
        object.extend(more);
    }
}
