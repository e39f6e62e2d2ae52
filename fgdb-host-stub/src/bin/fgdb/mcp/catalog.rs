//! The tools and their schemas. These are written out, since clients break on the `$ref`s, null
//! unions and formats of generated ones.

use fgdb_block::{Block, Kind, Parameter};
use fgdb_host::{Result, Workspace};
use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Map, Value, json};

use super::arguments::{Arguments, MAX_SAFE_INTEGER};
use super::reply::Reply;
use super::tools;
use super::watcher::Watcher;

type Call = fn(&Workspace, &Arguments, &Watcher) -> Result<Reply>;

pub(super) struct Entry {
    pub(super) tool: Tool,
    pub(super) call: Call,
}

pub(super) fn entries() -> Vec<Entry> {
    let reference = json!({ "type": "string", "description": "A block's name, its code, or 8 or more digits of its code" });
    let offset = json!({ "type": "integer", "minimum": 0, "description": "How many to skip: the `next_offset` of the page before" });
    let limit = json!({ "type": "integer", "minimum": 1, "description": "The most to return (default 100); fewer come if the reply is full" });
    let paged = json!({ "ref": reference, "offset": offset, "limit": limit });
    let mut random: Map<_, _> = f0_core::F0::manifest()
        .parameters
        .iter()
        .map(|p| (p.name.clone(), schema(p)))
        .collect();
    random.insert(
        "name".into(),
        json!({ "type": "string", "description": "The name of the result (default y)" }),
    );
    let operations = json!({
        "operations": { "type": "string", "description": "The text of an operation file, such as \"x=f0(n=10, seed=1)\\ny=double(x)\"" },
        "reuse": { "type": "boolean", "description": "Skip steps whose function, inputs and parameters equal an earlier run's" },
    });
    vec![
        entry(
            "make_random_values",
            "Makes uniform random integers with f0, and stores them as a data block. Returns its code, path, hash, count, \
             seed and first rows. The same seed always gives the same values.",
            random.into(),
            &[],
            false,
            tools::make_random_values,
        ),
        entry(
            "run_operations",
            "Runs lines of the form `result=function(input, ..., parameter=value)` in order, and records each result. All lines \
             are checked first. f0 is always there; list_blocks shows the other functions.",
            operations,
            &["operations"],
            false,
            tools::run_operations,
        ),
        entry(
            "list_blocks",
            "Lists the stored functions and data, oldest first. `names` are the names that refer to a block now.",
            json!({ "offset": offset, "limit": limit }),
            &[],
            true,
            tools::list_blocks,
        ),
        entry(
            "read_data",
            "Reads rows of a block's data.csv, or else its first CSV file, as text, a page at a time.",
            paged.clone(),
            &["ref"],
            true,
            tools::read_data,
        ),
        entry(
            "get_lineage",
            "Says where a result came from: it and each ancestor, newest first, with function, inputs, parameters and seed.",
            paged,
            &["ref"],
            true,
            tools::get_lineage,
        ),
        entry(
            "replay",
            "Runs the stored functions of a result's lineage again in scratch space, and says for each step whether the bytes \
             are identical. Nothing is recorded.",
            json!({ "ref": reference }),
            &["ref"],
            false,
            tools::replay,
        ),
    ]
}

fn entry(
    name: &'static str,
    about: &'static str,
    properties: Value,
    required: &[&str],
    read_only: bool,
    call: Call,
) -> Entry {
    let Value::Object(schema) = json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
    else {
        unreachable!("it is written as an object")
    };
    let annotations = ToolAnnotations::new()
        .read_only(read_only)
        .destructive(false)
        .open_world(false);
    Entry {
        tool: Tool::new(name, about, schema).annotate(annotations),
        call,
    }
}

fn schema(parameter: &Parameter) -> Value {
    let default = parameter
        .default
        .as_ref()
        .map_or(String::new(), |default| format!(" (default {default})"));
    let description = format!("{}{default}", parameter.help);
    let safe = |bound: &Option<String>| {
        bound
            .as_ref()?
            .parse::<i64>()
            .ok()
            .filter(|n| n.unsigned_abs() <= MAX_SAFE_INTEGER)
    };
    match (
        parameter.kind,
        safe(&parameter.min).zip(safe(&parameter.max)),
    ) {
        (Kind::Integer, Some((min, max))) => {
            json!({ "type": "integer", "minimum": min, "maximum": max, "description": description })
        }
        (Kind::Integer | Kind::Number, _) => json!({
            "anyOf": [{ "type": "integer" }, { "type": "string" }],
            "description": format!("{description}. From 2^53 on, give it as a string"),
        }),
        _ if parameter.choices.is_empty() => {
            json!({ "type": "string", "description": description })
        }
        _ => json!({ "type": "string", "enum": parameter.choices, "description": description }),
    }
}
