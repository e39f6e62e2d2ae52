//! The arguments of the tools. Each tool has a struct, from which its schema is derived.
//!
//! Models give a number as a string or a string as a number, so every value is read from its text.

use fgdb_host::{Category, Error, Result};
use rmcp::model::{JsonObject, Tool};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::invocation::MOST_JOBS;

/// From 2^53 on, a JSON number may be a neighbour that the client has rounded.
pub(super) const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;
const DEFAULT_LIMIT: u64 = 100;
/// No reply has room for more items.
const MAX_LIMIT: u64 = 5000;

/// A block's name, a member such as `x[10,7]`, `y~1` for the version before y, or 8 or more digits
/// of a code
#[derive(Deserialize, JsonSchema)]
pub(super) struct BlockRef(pub(super) String);

/// How many to skip: the `next_offset` of the page before
#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(!try_from)]
pub(super) struct Offset(pub(super) u64);

/// The most to return (default 100); fewer come if the reply is full
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(!try_from, extend("minimum" = 1))]
pub(super) struct Limit(pub(super) u64);

/// How many steps may run side by side (default 1)
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(!try_from, extend("minimum" = 1, "maximum" = MOST_JOBS))]
pub(super) struct Jobs(pub(super) usize);

#[derive(Default, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(!try_from)]
pub(super) struct Flag(pub(super) bool);

/// Only functions, or only data
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum BlockKind {
    Function,
    Data,
}

impl Default for Limit {
    fn default() -> Self {
        Self(DEFAULT_LIMIT)
    }
}

impl Default for Jobs {
    fn default() -> Self {
        Self(1)
    }
}

impl TryFrom<String> for Offset {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        whole_number("offset", &text, 0).map(Self)
    }
}

impl TryFrom<String> for Limit {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Ok(Self(whole_number("limit", &text, 1)?.min(MAX_LIMIT)))
    }
}

impl TryFrom<String> for Jobs {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match whole_number("jobs", &text, 1)? {
            jobs @ ..=MOST_JOBS => Ok(Self(jobs as usize)),
            _ => Err(format!("`jobs` must be at most {MOST_JOBS}")),
        }
    }
}

impl TryFrom<String> for Flag {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let flag = text.parse().map(Self);
        flag.map_err(|_| format!("`{text}` is neither true nor false"))
    }
}

impl From<BlockKind> for Category {
    fn from(kind: BlockKind) -> Self {
        match kind {
            BlockKind::Function => Self::Function,
            BlockKind::Data => Self::Data,
        }
    }
}

fn whole_number(name: &str, text: &str, least: u64) -> Result<u64, String> {
    match text.parse() {
        Ok(number) if number >= least => Ok(number),
        _ => Err(format!("`{name}` must be a whole number, at least {least}")),
    }
}

/// The schema of a tool's arguments, without the `$ref`s, null unions and formats on which clients
/// break.
pub(super) fn schema_of<A: JsonSchema>() -> JsonObject {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let derived = settings.into_generator().into_root_schema_for::<A>();
    let mut properties = derived.get("properties").cloned().unwrap_or(json!({}));
    for property in properties
        .as_object_mut()
        .into_iter()
        .flat_map(|all| all.values_mut())
    {
        make_plain(property);
    }
    JsonObject::from_iter([
        ("type".into(), json!("object")),
        ("properties".into(), properties),
        (
            "required".into(),
            derived.get("required").cloned().unwrap_or(json!([])),
        ),
        ("additionalProperties".into(), json!(false)),
    ])
}

fn make_plain(property: &mut Value) {
    let Some(keywords) = property.as_object_mut() else {
        return;
    };
    keywords.shift_remove("format");
    // An optional argument has `null` after its own type, and among its choices.
    if let Some(Value::Array(types)) = keywords.get("type") {
        keywords["type"] = types[0].clone();
    }
    if let Some(Value::Array(choices)) = keywords.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    if let Some(Value::String(description)) = keywords.get_mut("description") {
        *description = description.replace('\n', " ");
    }
}

/// Reads what a client has given for a tool. A `null` counts as not given.
pub(super) fn read<A: DeserializeOwned>(given: JsonObject, tool: &Tool) -> Result<A> {
    let schema = &tool.input_schema;
    let known = schema["properties"]
        .as_object()
        .expect("every tool has properties");
    let mut texts = JsonObject::new();
    for (name, value) in given {
        if !known.contains_key(&name) {
            let names: Vec<_> = known.keys().map(String::as_str).collect();
            let hint = format!("`{}` takes {}", tool.name, names.join(", "));
            return Err(Error::new(format!("unknown argument `{name}`")).with_hint(hint));
        }
        if !value.is_null() {
            let text = as_text(&name, value)?;
            texts.insert(name, text.into());
        }
    }
    let required = schema["required"].as_array().into_iter().flatten();
    for name in required.filter_map(Value::as_str) {
        if !texts.contains_key(name) {
            return Err(Error::new(format!("the argument `{name}` is required")));
        }
    }
    serde_json::from_value(texts.into()).map_err(|error| Error::new(error.to_string()))
}

fn as_text(name: &str, value: Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text),
        Value::Bool(flag) => Ok(flag.to_string()),
        Value::Number(number) => match number.as_f64() {
            Some(number) if number.abs() <= MAX_SAFE_INTEGER as f64 => Ok(number.to_string()),
            _ => {
                let message = format!(
                    "`{name}` is a JSON number of 2^53 or more, which may have been rounded"
                );
                Err(Error::new(message).with_hint("give it as a string"))
            }
        },
        _ => {
            let message = format!("`{name}` must be a single value, not a list or an object");
            Err(Error::new(message))
        }
    }
}
