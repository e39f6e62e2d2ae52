//! The tool that runs the built-in f0.

use std::borrow::Cow;
use std::fs;
use std::path::Path;

use fgdb_block::{Block as _, Kind, Parameter};
use fgdb_host::{Block, Category, ErrorKind, Observer, Operations, Params, Result, RunOptions};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::invocation::F0_NAME;
use crate::mcp::arguments::MAX_SAFE_INTEGER;
use crate::mcp::reply::ToolReply;
use crate::mcp::request::Request;
use crate::mcp::running::{COUNTED_BYTES, describe_run};

/// The built-in f0 gets this name in a store where `f0` means something else.
const SPARE_F0_NAME: &str = "builtin_f0";

#[derive(Deserialize, JsonSchema)]
pub(super) struct MakeRandomValues {
    #[serde(flatten)]
    params: F0Params,
    /// The name of the result (default y)
    name: Option<String>,
}

/// f0's parameters. Their schema comes from its manifest.
#[derive(Deserialize)]
struct F0Params(Params);

impl JsonSchema for F0Params {
    fn schema_name() -> Cow<'static, str> {
        "F0Params".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let mut properties = json!({});
        for parameter in f0_core::F0::manifest().parameters {
            properties[&parameter.name] = parameter_schema(&parameter);
        }
        json_schema!({ "type": "object", "properties": properties })
    }
}

pub(super) fn make_random_values(
    request: &Request,
    arguments: MakeRandomValues,
) -> Result<ToolReply> {
    let Request {
        workspace, watcher, ..
    } = request;
    let name = arguments.name.as_deref().unwrap_or("y");
    let operation = Operations::single(name, name_of_builtin_f0(request)?, arguments.params.0)?;
    let results = workspace.run(&operation, &RunOptions::default(), *watcher)?;

    let step = &watcher.take_runs().latest[0];
    let params = step.run.params.clone().unwrap_or_default();
    let mut reply = ToolReply::new(describe_run(request, step), watcher.take_notes());
    reply.set("seed", json!(params.get("seed")));
    if results[0].size > COUNTED_BYTES
        && let Some(count) = params.get("n")
        && let Ok(count) = count.parse::<u64>()
    {
        reply.set("count", count);
    }
    Ok(reply)
}

/// Any function may be registered as `f0`, and only ours is known to record its seed.
fn name_of_builtin_f0(request: &Request) -> Result<&'static str> {
    let workspace = &request.workspace;
    match workspace.find(F0_NAME) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(F0_NAME),
        Ok(block) if is_builtin(&block) => return Ok(F0_NAME),
        _ => {}
    }
    if !workspace
        .find(SPARE_F0_NAME)
        .is_ok_and(|block| is_builtin(&block))
    {
        let source = format!("builtin:{F0_NAME}");
        let name = Some(SPARE_F0_NAME);
        workspace.add(
            Category::Function,
            Path::new(&source),
            name,
            request.watcher,
        )?;
        request.watcher.warning(&format!(
            "`{F0_NAME}` means another block here, so the built-in one is `{SPARE_F0_NAME}`"
        ));
    }
    Ok(SPARE_F0_NAME)
}

fn is_builtin(block: &Block) -> bool {
    let text = fs::read(block.path.join("block.json")).unwrap_or_default();
    let declared: Value = serde_json::from_slice(&text).unwrap_or_default();
    block.category == Category::Function && declared["builtin"] == F0_NAME
}

fn parameter_schema(parameter: &Parameter) -> Value {
    let mut description = parameter.help.clone();
    if let Some(default) = &parameter.default {
        description += &format!(" (default {default})");
    }
    if parameter.kind == Kind::String {
        let mut schema = json!({ "type": "string", "description": description });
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
