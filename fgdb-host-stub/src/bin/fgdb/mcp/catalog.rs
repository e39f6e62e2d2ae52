//! The tools and their schemas. These are written out, since clients break on the `$ref`s, null
//! unions and formats of generated ones.

use fgdb_block::{Block, Kind, Parameter};
use fgdb_host::{Result, Workspace};
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use serde_json::{Value, json};

use crate::environment::MOST_JOBS;
use crate::mcp::arguments::{Arguments, MAX_SAFE_INTEGER};
use crate::mcp::reply::Reply;
use crate::mcp::tools;
use crate::mcp::watcher::Watcher;

type Call = fn(&Workspace, &Arguments, &Watcher) -> Result<Reply>;

pub(super) struct Entry {
    pub(super) tool: Tool,
    pub(super) call: Call,
}

struct Definition {
    name: &'static str,
    about: &'static str,
    properties: Value,
    required: &'static [&'static str],
    read_only: bool,
    call: Call,
}

pub(super) fn find(name: &str) -> Option<Entry> {
    entries().into_iter().find(|entry| entry.tool.name == name)
}

pub(super) fn entries() -> Vec<Entry> {
    let definitions = [
        Definition {
            name: "make_random_values",
            about: "Makes uniform random integers with f0, and stores them as a data block. \
                    Returns its code, path, hash, count, seed and first rows. \
                    The same seed always gives the same values.",
            properties: f0_properties(),
            required: &[],
            read_only: false,
            call: tools::make_random_values,
        },
        Definition {
            name: "run_operations",
            about: "Runs lines of the form `result=function(input, ..., parameter=value)` in \
                    order, and records each result. All lines are checked first. \
                    `x[seed]=f0(seed=[1..50])` sweeps, `s[seed]=g(x[seed])` runs on each member, \
                    and `m=h(s[*])` merges them. \
                    f0 is always there; list_blocks shows the other functions.",
            properties: json!({
                "operations": operations(),
                "reuse": reuse(),
                "jobs": jobs(),
                "keep_going": keep_going(),
            }),
            required: &["operations"],
            read_only: false,
            call: tools::run_operations,
        },
        Definition {
            name: "list_blocks",
            about: "Lists the stored functions and data, oldest first. \
                    `names` are the names that refer to a block now.",
            properties: json!({ "offset": offset(), "limit": limit() }),
            required: &[],
            read_only: true,
            call: tools::list_blocks,
        },
        Definition {
            name: "read_data",
            about: "Reads rows of a block's data.csv, or else its first CSV file, as text, \
                    a page at a time.",
            properties: json!({ "ref": reference(), "offset": offset(), "limit": limit() }),
            required: &["ref"],
            read_only: true,
            call: tools::read_data,
        },
        Definition {
            name: "get_lineage",
            about: "Says where a result came from: it and each ancestor, newest first, \
                    with function, inputs, parameters and seed.",
            properties: json!({ "ref": reference(), "offset": offset(), "limit": limit() }),
            required: &["ref"],
            read_only: true,
            call: tools::get_lineage,
        },
        Definition {
            name: "replay",
            about: "Runs the stored functions of a result's lineage again in scratch space, and \
                    says for each step whether the bytes are identical. Nothing is recorded.",
            properties: json!({ "ref": reference(), "jobs": jobs() }),
            required: &["ref"],
            read_only: false,
            call: tools::replay,
        },
    ];
    definitions.into_iter().map(entry).collect()
}

fn entry(definition: Definition) -> Entry {
    let mut schema = JsonObject::new();
    schema.insert("type".into(), json!("object"));
    schema.insert("properties".into(), definition.properties);
    schema.insert("required".into(), json!(definition.required));
    schema.insert("additionalProperties".into(), json!(false));
    let annotations = ToolAnnotations::new()
        .read_only(definition.read_only)
        .destructive(false)
        .open_world(false);
    Entry {
        tool: Tool::new(definition.name, definition.about, schema).annotate(annotations),
        call: definition.call,
    }
}

fn string(description: &str) -> Value {
    json!({ "type": "string", "description": description })
}

fn reference() -> Value {
    string("A block's name, its code, or 8 or more digits of its code")
}

fn operations() -> Value {
    string(r#"The text of an operation file, such as "x=f0(n=10, seed=1)\ny=double(x)""#)
}

fn reuse() -> Value {
    let description = "Skip steps whose function, inputs and parameters equal an earlier run's";
    json!({ "type": "boolean", "description": description })
}

fn jobs() -> Value {
    let description = "How many steps may run side by side (default 1)";
    json!({ "type": "integer", "minimum": 1, "maximum": MOST_JOBS, "description": description })
}

fn keep_going() -> Value {
    let description = "After a failure, run every step that does not depend on it";
    json!({ "type": "boolean", "description": description })
}

fn offset() -> Value {
    let description = "How many to skip: the `next_offset` of the page before";
    json!({ "type": "integer", "minimum": 0, "description": description })
}

fn limit() -> Value {
    let description = "The most to return (default 100); fewer come if the reply is full";
    json!({ "type": "integer", "minimum": 1, "description": description })
}

fn f0_properties() -> Value {
    let mut properties = json!({});
    for parameter in f0_core::F0::manifest().parameters {
        properties[&parameter.name] = parameter_schema(&parameter);
    }
    properties["name"] = string("The name of the result (default y)");
    properties
}

fn parameter_schema(parameter: &Parameter) -> Value {
    let mut description = parameter.help.clone();
    if let Some(default) = &parameter.default {
        description += &format!(" (default {default})");
    }
    if parameter.kind == Kind::String {
        let mut schema = string(&description);
        if !parameter.choices.is_empty() {
            schema["enum"] = json!(parameter.choices);
        }
        return schema;
    }
    if parameter.kind == Kind::Integer
        && let Some(min) = safe_integer(&parameter.min)
        && let Some(max) = safe_integer(&parameter.max)
    {
        return json!({
            "type": "integer",
            "minimum": min,
            "maximum": max,
            "description": description,
        });
    }
    json!({
        "anyOf": [{ "type": "integer" }, { "type": "string" }],
        "description": format!("{description}. From 2^53 on, give it as a string"),
    })
}

/// The bound, if a JSON number holds it exactly.
fn safe_integer(bound: &Option<String>) -> Option<i64> {
    let number: i64 = bound.as_ref()?.parse().ok()?;
    (number.unsigned_abs() <= MAX_SAFE_INTEGER).then_some(number)
}
