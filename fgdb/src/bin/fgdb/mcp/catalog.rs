//! The tools and their schemas. These are written out, since clients break on the `$ref`s, null
//! unions and formats of generated ones. Cline shows its model nothing else of the server, so the
//! descriptions say all that a model must know.

use fgdb_block::{Block, Kind, Parameter};
use fgdb_host::Result;
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use serde_json::{Value, json};

use crate::invocation::MOST_JOBS;
use crate::mcp::arguments::{Arguments, MAX_SAFE_INTEGER};
use crate::mcp::reply::ToolReply;
use crate::mcp::request::Request;
use crate::mcp::{finding, reading, running};

type ToolCall = fn(&Request, &Arguments) -> Result<ToolReply>;

const ABOUT_OPERATIONS: &str = "\
Runs registered functions on stored data, and records each result as a block with its history.
Each line is `result=function(input, ..., parameter=value)`. Inputs are names of data blocks or of \
earlier results. Quote a value that has spaces or commas. All lines are checked before any runs.
A sweep gives its result indices in brackets, and a list for each:
seed 42  # gives each member a seed of its own, the same in every run
x[n,rep=1..50]=f0(n=[10, 100])  # 100 members, such as x[10,7]; rep counts replicates
s[n,rep]=stat(x[n,rep])  # one step for each member
m[n]=merge(s[n,*])  # for each n, one step that gets all its members
Here `stat` and `merge` stand for the user's functions. Find those with list_blocks \
(category function), and their parameters with describe_block. f0 is always there, and takes the \
parameters of make_random_values. Only the user can register a function or a file, with \
`fgdb add-block`; leave out the `function` and `data` lines of a study file.
Returns `total`, and the last `runs` that fit. If a call times out, its work goes on: do not repeat \
it at once, but look with list_blocks, and repeat it later with `reuse`.";

pub(super) struct CatalogTool {
    pub(super) tool: Tool,
    pub(super) read_only: bool,
    pub(super) call: ToolCall,
}

struct Definition {
    name: &'static str,
    about: &'static str,
    properties: Value,
    required: &'static [&'static str],
    read_only: bool,
    call: ToolCall,
}

pub(super) fn find(name: &str) -> Option<CatalogTool> {
    entries().into_iter().find(|entry| entry.tool.name == name)
}

pub(super) fn entries() -> Vec<CatalogTool> {
    let definitions = [
        Definition {
            name: "make_random_values",
            about: "Makes random numbers with f0, and stores them as a data block. Give only \
                    the parameters of the chosen distribution. \
                    Returns its code, path, hash, count, seed and first rows. \
                    The same seed always gives the same values.",
            properties: f0_properties(),
            required: &[],
            read_only: false,
            call: running::make_random_values,
        },
        Definition {
            name: "run_operations",
            about: ABOUT_OPERATIONS,
            properties: json!({
                "operations": operations(),
                "reuse": reuse(),
                "jobs": jobs(),
                "keep_going": keep_going(),
            }),
            required: &["operations"],
            read_only: false,
            call: running::run_operations,
        },
        Definition {
            name: "list_blocks",
            about: "Lists the stored functions and data, oldest first. `names` are the names that \
                    refer to a block now; one without any is an earlier version. \
                    The built-in function f0 is listed only after its first run.",
            properties: json!({
                "category": category(),
                "text": string("A part of a name or a note, or a whole parameter such as seed=7"),
                "offset": offset(),
                "limit": limit(),
            }),
            required: &[],
            read_only: true,
            call: finding::list_blocks,
        },
        Definition {
            name: "read_data",
            about: "Reads rows of a block's data.csv, or else its first CSV or TSV file, as text, \
                    a page at a time. `notes` say what was guessed or left out.",
            properties: json!({ "ref": reference(), "offset": offset(), "limit": limit() }),
            required: &["ref"],
            read_only: true,
            call: reading::read_data,
        },
        Definition {
            name: "get_lineage",
            about: "Says where a result came from: it and each ancestor, newest first, \
                    with function, inputs, parameters and seed.",
            properties: json!({ "ref": reference(), "offset": offset(), "limit": limit() }),
            required: &["ref"],
            read_only: true,
            call: finding::get_lineage,
        },
        Definition {
            name: "replay",
            about: "Runs the stored functions of a result's lineage again in scratch space, and \
                    says for each step whether the bytes are identical. Nothing is recorded.",
            properties: json!({ "ref": reference(), "jobs": jobs() }),
            required: &["ref"],
            read_only: false,
            call: running::replay,
        },
        Definition {
            name: "describe_block",
            about: "Describes a block: its names and files, the run that made a result, and a \
                    function's notation and parameters. Call it before you use a function. \
                    `offset` goes through a long list of files.",
            properties: json!({ "ref": reference(), "offset": offset() }),
            required: &["ref"],
            read_only: true,
            call: finding::describe_block,
        },
        Definition {
            name: "read_file",
            about: "Reads one file of a block: a figure as an image (PNG, JPEG, GIF or WebP), \
                    and anything else, such as a function's func.py, as text, a page at a time.",
            properties: json!({
                "ref": reference(),
                "file": string("Its name, from describe_block; not needed if there is only one"),
                "offset": offset(),
            }),
            required: &["ref"],
            read_only: true,
            call: reading::read_file,
        },
    ];
    definitions.into_iter().map(entry).collect()
}

fn entry(definition: Definition) -> CatalogTool {
    let mut schema = JsonObject::new();
    schema.insert("type".into(), json!("object"));
    schema.insert("properties".into(), definition.properties);
    schema.insert("required".into(), json!(definition.required));
    schema.insert("additionalProperties".into(), json!(false));
    let annotations = ToolAnnotations::new()
        .read_only(definition.read_only)
        .destructive(false)
        .open_world(false);
    CatalogTool {
        tool: Tool::new(definition.name, definition.about, schema).annotate(annotations),
        read_only: definition.read_only,
        call: definition.call,
    }
}

fn string(description: &str) -> Value {
    json!({ "type": "string", "description": description })
}

fn reference() -> Value {
    string(
        "A block's name, a member such as x[10,7], y~1 for the version before y, \
         or 8 or more digits of a code",
    )
}

fn category() -> Value {
    let description = "Only functions, or only data";
    json!({ "type": "string", "enum": ["function", "data"], "description": description })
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
    if parameter.kind == Kind::Number {
        return json!({ "type": "number", "description": description });
    }
    if let Some(min) = safe_integer(&parameter.min)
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
