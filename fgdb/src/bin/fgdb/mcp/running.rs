//! The tools that run blocks.

use std::fs;
use std::path::Path;

use fgdb_host::{
    Block, Category, ErrorKind, Finished, Observer, Operations, ReplayOptions, Replayed, Result,
    RunOptions, Status, Table,
};
use serde_json::{Value, json};

use crate::invocation::F0_NAME;
use crate::mcp::arguments::Arguments;
use crate::mcp::reply::{ToolReply, extend};
use crate::mcp::request::Request;
use crate::mcp::shorten::{cut, fit, keep_end};
use crate::wording::replay_verdict;

/// The built-in f0 gets this name in a store where `f0` means something else.
const SPARE_F0_NAME: &str = "builtin_f0";
const PREVIEW_ROWS: usize = 10;
/// The rows of a larger result are not counted, since that takes as long as reading them.
const COUNTED_BYTES: u64 = 256 << 20;

// Each smaller part of a reply may take this many bytes.
const PREVIEW_BYTES: usize = 800;
const RUN_BYTES: usize = 5500;
const OUTPUT_BYTES: usize = 300;
const FAILED_OUTPUT_BYTES: usize = 1000;

pub(super) fn make_random_values(request: &Request, arguments: &Arguments) -> Result<ToolReply> {
    let Request {
        workspace, watcher, ..
    } = request;
    let mut params = arguments.texts.clone();
    let name = params.remove("name").unwrap_or_else(|| "y".into());
    let operation = Operations::single(&name, name_of_builtin_f0(request)?, params)?;
    let results = workspace.run(&operation, &RunOptions::default(), *watcher)?;

    let step = &watcher.take_runs().latest[0];
    let params = step.run.params.clone().unwrap_or_default();
    let mut reply = ToolReply::new(cut(describe_run(request, step), RUN_BYTES));
    reply.set("seed", json!(params.get("seed")));
    if results[0].size > COUNTED_BYTES
        && let Some(count) = params.get("n")
        && let Ok(count) = count.parse::<u64>()
    {
        reply.set("count", count);
    }
    Ok(reply.with_notes(watcher.take_notes()))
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

pub(super) fn run_operations(request: &Request, arguments: &Arguments) -> Result<ToolReply> {
    let Request {
        workspace, watcher, ..
    } = request;
    let operations = Operations::read("operations", arguments.text("operations")?.as_bytes())?;
    let mut options = RunOptions::default();
    options.reuse = arguments.flag("reuse")?;
    options.jobs = arguments.jobs()?;
    options.keep_going = arguments.flag("keep_going")?;
    let error = workspace.run(&operations, &options, *watcher).err();

    // If not all fit, the last are kept: they are the results that were wanted, or the failure.
    let runs = watcher.take_runs();
    let mut reply = ToolReply::new(json!({ "total": runs.total }))
        .with_error(error)
        .with_notes(watcher.take_notes());
    let newest_first = runs.latest.iter().rev();
    let mut shown = reply.fitting(newest_first.map(|step| describe_run(request, step)));
    shown.reverse();
    reply.set("omitted", runs.total - shown.len());
    reply.set("runs", shown);
    Ok(reply)
}

/// A run, with the end of what it printed, and the hash, count and first rows of its result.
fn describe_run(request: &Request, step: &Finished) -> Value {
    let kept = match step.run.status() {
        Status::Failed => FAILED_OUTPUT_BYTES,
        _ => OUTPUT_BYTES,
    };
    let mut step = step.clone();
    keep_end(&mut step.run.record.output, kept);

    let workspace = &request.workspace;
    let mut value = json!(step);
    if let Some(code) = step.run.code()
        && let Ok(block) = workspace.find(code)
        && let Ok(table) = workspace.table(&block, 0, PREVIEW_ROWS, request.watcher)
    {
        extend(&mut value, json!(table.file));
        value["count"] = json!(row_count(request, &block, &table));
        value["columns"] = cut(table.columns.into(), PREVIEW_BYTES);
        let rows = table.rows.into_iter().map(Value::from);
        value["preview"] = fit(rows, PREVIEW_BYTES).items.into();
        if !table.notes.is_empty() {
            value["notes"] = table.notes.into();
        }
    }
    value
}

fn row_count(request: &Request, block: &Block, preview: &Table) -> Option<u64> {
    if preview.count.is_some() || preview.file.size > COUNTED_BYTES {
        return preview.count;
    }
    // Skipping every row reaches the end, and keeps none.
    let end = request.workspace.table(block, u64::MAX, 0, request.watcher);
    end.ok()?.count
}

pub(super) fn replay(request: &Request, arguments: &Arguments) -> Result<ToolReply> {
    let workspace = &request.workspace;
    let block = workspace.find(arguments.text("ref")?)?;
    let mut options = ReplayOptions::default();
    options.jobs = arguments.jobs()?;
    let steps = workspace.replay(block, &options, request.watcher)?;
    let error = replay_verdict(&steps).err();
    let summary = json!({ "identical": error.is_none(), "total": steps.len() });
    let mut reply = ToolReply::new(summary).with_error(error);
    let shown = reply.fitting(steps.iter().map(describe_replayed));
    reply.set("omitted", steps.len() - shown.len());
    reply.set("steps", shown);
    Ok(reply)
}

fn describe_replayed(step: &Replayed) -> Value {
    json!({
        "name": step.run.name,
        "code": step.run.code(),
        "function": step.run.function,
        "identical": step.outcome == fgdb_host::ReplayOutcome::Identical,
        "outcome": step.outcome,
        "detail": step.detail,
    })
}
