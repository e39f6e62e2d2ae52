//! A tool's arguments, checked once, as text.

use fgdb_host::{Category, Error, Params, Result};
use rmcp::model::{JsonObject, Tool};
use serde_json::Value;

use crate::invocation::MOST_JOBS;

/// From 2^53 on, a JSON number may be a neighbour that the client has rounded.
pub(super) const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;
const DEFAULT_LIMIT: u64 = 100;
/// No reply has room for more.
const MAX_LIMIT: u64 = 5000;

pub(super) struct Arguments {
    pub(super) texts: Params,
}

/// The part of a list that is asked for.
pub(super) struct Paging {
    pub(super) offset: u64,
    pub(super) limit: u64,
}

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
            if !value.is_null() {
                let text = as_text(&name, value)?;
                texts.insert(name, text);
            }
        }
        Ok(Self { texts })
    }

    pub(super) fn text(&self, name: &str) -> Result<&str> {
        match self.texts.get(name) {
            Some(text) => Ok(text),
            None => Err(Error::new(format!("the argument `{name}` is required"))),
        }
    }

    pub(super) fn flag(&self, name: &str) -> Result<bool> {
        let Some(text) = self.texts.get(name) else {
            return Ok(false);
        };
        text.parse()
            .map_err(|_| Error::new(format!("`{name}` must be true or false")))
    }

    pub(super) fn category(&self) -> Result<Option<Category>> {
        match self.texts.get("category").map(String::as_str) {
            None => Ok(None),
            Some("function") => Ok(Some(Category::Function)),
            Some("data") => Ok(Some(Category::Data)),
            Some(_) => Err(Error::new("`category` must be `function` or `data`")),
        }
    }

    pub(super) fn jobs(&self) -> Result<usize> {
        match self.number("jobs", 1)?.unwrap_or(1) {
            jobs @ ..=MOST_JOBS => Ok(jobs as usize),
            _ => Err(Error::new(format!("`jobs` must be at most {MOST_JOBS}"))),
        }
    }

    pub(super) fn paging(&self) -> Result<Paging> {
        let offset = self.number("offset", 0)?.unwrap_or(0);
        let limit = self.number("limit", 1)?.unwrap_or(DEFAULT_LIMIT);
        Ok(Paging {
            offset,
            limit: limit.min(MAX_LIMIT),
        })
    }

    fn number(&self, name: &str, least: u64) -> Result<Option<u64>> {
        let Some(text) = self.texts.get(name) else {
            return Ok(None);
        };
        match text.parse() {
            Ok(number) if number >= least => Ok(Some(number)),
            _ => Err(Error::new(format!(
                "`{name}` must be a whole number, at least {least}"
            ))),
        }
    }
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
