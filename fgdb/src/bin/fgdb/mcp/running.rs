//! The tools that run blocks.

use fgdb_host::{Block, Finished, Operations, ReplayOptions, Replayed, Result, RunOptions, Table};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::mcp::arguments::{BlockRef, Flag, Jobs};
use crate::mcp::reply::{DETAIL_BYTES, ToolReply, extend};
use crate::mcp::request::Request;
use crate::mcp::shorten::{cut, fit, keep_end};
use crate::wording::replay_verdict;

const PREVIEW_ROWS: usize = 10;
/// The rows of a larger result are not counted, since that takes as long as reading them.
pub(super) const COUNTED_BYTES: u64 = 256 << 20;

#[derive(Deserialize, JsonSchema)]
pub(super) struct RunOperations {
    /// The text of an operation file, such as "x=f0(n=10, seed=1)\ny=double(x)"
    operations: String,
    /// Skip steps whose function, inputs and parameters equal an earlier run's
    #[serde(default)]
    reuse: Flag,
    #[serde(default)]
    jobs: Jobs,
    /// After a failure, run every step that does not depend on it
    #[serde(default)]
    keep_going: Flag,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Replay {
    r#ref: BlockRef,
    #[serde(default)]
    jobs: Jobs,
}

pub(super) fn run_operations(request: &Request, arguments: RunOperations) -> Result<ToolReply> {
    let Request {
        workspace, watcher, ..
    } = request;
    let operations = Operations::read("operations", arguments.operations.as_bytes())?;
    let mut options = RunOptions::default();
    options.reuse = arguments.reuse.0;
    options.jobs = arguments.jobs.0;
    options.keep_going = arguments.keep_going.0;
    let error = workspace.run(&operations, &options, *watcher).err();

    // If not all fit, the last are kept: they are the results that were wanted, or the failure.
    let runs = watcher.take_runs();
    let mut reply =
        ToolReply::new(json!({ "total": runs.total }), watcher.take_notes()).with_error(error);
    let newest_first = runs.latest.iter().rev();
    let mut shown = reply.fitting(newest_first.map(|step| describe_run(request, step)));
    shown.reverse();
    reply.set("omitted", runs.total - shown.len());
    reply.set("runs", shown);
    Ok(reply)
}

/// A run, with the end of what it printed, and the hash, count and first rows of its result.
pub(super) fn describe_run(request: &Request, step: &Finished) -> Value {
    let mut step = step.clone();
    keep_end(&mut step.run.record.output, DETAIL_BYTES);

    let workspace = &request.workspace;
    let mut value = json!(step);
    if let Some(code) = step.run.code()
        && let Ok(block) = workspace.find(code)
        && let Ok(table) = workspace.table(&block, 0, PREVIEW_ROWS, request.watcher)
    {
        extend(&mut value, json!(table.file));
        value["count"] = json!(row_count(request, &block, &table));
        value["columns"] = cut(table.columns.into(), DETAIL_BYTES);
        let rows = table.rows.into_iter().map(Value::from);
        value["preview"] = fit(rows, DETAIL_BYTES).items.into();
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

pub(super) fn replay(request: &Request, arguments: Replay) -> Result<ToolReply> {
    let workspace = &request.workspace;
    let block = workspace.find(&arguments.r#ref.0)?;
    let mut options = ReplayOptions::default();
    options.jobs = arguments.jobs.0;
    let steps = workspace.replay(block, &options, request.watcher)?;
    let error = replay_verdict(&steps).err();
    let summary = json!({ "identical": error.is_none(), "total": steps.len() });
    let mut reply = ToolReply::new(summary, Vec::new()).with_error(error);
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
