//! A tool's arguments, checked once, as text.

use fgdb_host::{Error, Params, Result};
use rmcp::model::{JsonObject, Tool};
use serde_json::Value;

/// From 2^53 on, a JSON number may be a neighbour that the client has rounded.
pub(super) const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;
const DEFAULT_LIMIT: u64 = 100;
/// No reply has room for more.
const MAX_LIMIT: u64 = 5000;

pub(super) struct Arguments(pub(super) Params);

impl Arguments {
    /// A `null` counts as not given.
    pub(super) fn new(given: JsonObject, tool: &Tool) -> Result<Self> {
        let known = tool.input_schema["properties"]
            .as_object()
            .expect("every tool has properties");
        let mut texts = Params::new();
        for (name, value) in given {
            if !known.contains_key(&name) {
                let names: Vec<_> = known.keys().map(String::as_str).collect();
                let hint = format!("`{}` takes {}", tool.name, names.join(", "));
                return Err(Error::new(format!("unknown argument `{name}`")).with_hint(hint));
            }
            let text = match value {
                Value::Null => continue,
                Value::String(text) => text,
                Value::Bool(flag) => flag.to_string(),
                Value::Number(number) => {
                    match number
                        .as_f64()
                        .filter(|number| number.abs() <= MAX_SAFE_INTEGER as f64)
                    {
                        Some(number) => number.to_string(),
                        None => {
                            return Err(Error::new(format!(
                                "`{name}` is a JSON number of 2^53 or more, which may have been rounded"
                            ))
                            .with_hint("give it as a string"));
                        }
                    }
                }
                _ => {
                    return Err(Error::new(format!(
                        "`{name}` must be a single value, not a list or an object"
                    )));
                }
            };
            texts.insert(name, text);
        }
        Ok(Self(texts))
    }

    pub(super) fn text(&self, name: &str) -> Result<&str> {
        self.0
            .get(name)
            .map(String::as_str)
            .ok_or_else(|| Error::new(format!("the argument `{name}` is required")))
    }

    pub(super) fn flag(&self, name: &str) -> Result<bool> {
        self.0.get(name).map_or(Ok(false), |text| {
            text.parse()
                .map_err(|_| Error::new(format!("`{name}` must be true or false")))
        })
    }

    /// `offset` and `limit`.
    pub(super) fn page(&self) -> Result<(u64, u64)> {
        let number = |name: &str, least: u64, default| {
            let number = self
                .0
                .get(name)
                .map_or(Some(default), |text| text.parse().ok())
                .filter(|&number| number >= least);
            number.ok_or_else(|| {
                Error::new(format!("`{name}` must be a whole number, at least {least}"))
            })
        };
        Ok((
            number("offset", 0, 0)?,
            number("limit", 1, DEFAULT_LIMIT)?.min(MAX_LIMIT),
        ))
    }
}
