//! What each tool does.

use fgdb_host::{
    Block, Observer, Operations, ReplayOptions, Replayed, Result, Run, RunOptions, Status, Table,
    Workspace,
};
use serde_json::{Value, json};

use crate::environment::F0_NAME;
use crate::mcp::arguments::{Arguments, Paging};
use crate::mcp::reply::{self, LIST_BYTES, Reply, extend};
use crate::mcp::shorten::{cut, fit};
use crate::mcp::watcher::Watcher;
use crate::wording::replay_verdict;

const PREVIEW_ROWS: usize = 10;
/// The rows of a larger result are not counted, since that takes as long as reading them.
const COUNTED_BYTES: u64 = 256 << 20;

// These are the shares of a reply that its smaller parts get.
const PREVIEW_BYTES: usize = 1000;
const NOTES_BYTES: usize = 1500;
const BLOCK_BYTES: usize = 3000;
const COLUMNS_BYTES: usize = 4000;
const OUTPUT_BYTES: usize = 300;
const FAILED_OUTPUT_BYTES: usize = 3000;

pub(super) fn make_random_values(
    workspace: &Workspace,
    arguments: &Arguments,
    watcher: &Watcher,
) -> Result<Reply> {
    let mut params = arguments.texts.clone();
    let name = params.remove("name").unwrap_or_else(|| "y".into());
    let operation = Operations::single(&name, F0_NAME, params)?;
    let results = workspace.run(&operation, &RunOptions::default(), watcher)?;

    let run = &watcher.take_runs().latest[0];
    let params = run.params.clone().unwrap_or_default();
    let mut value = describe_run(workspace, run, watcher);
    value["seed"] = json!(params.get("seed"));
    if results[0].size > COUNTED_BYTES
        && let Some(count) = params.get("n")
        && let Ok(count) = count.parse::<u64>()
    {
        value["count"] = count.into();
    }
    add_notes(&mut value, watcher);
    Ok(value.into())
}

pub(super) fn run_operations(
    workspace: &Workspace,
    arguments: &Arguments,
    watcher: &Watcher,
) -> Result<Reply> {
    let operations = Operations::read("operations", arguments.text("operations")?.as_bytes())?;
    let mut options = RunOptions::default();
    options.reuse = arguments.flag("reuse")?;
    options.jobs = arguments.jobs()?;
    options.keep_going = arguments.flag("keep_going")?;
    let error = workspace.run(&operations, &options, watcher).err();

    // If not all fit, the last are kept: they are the results that were wanted, or the failure.
    let runs = watcher.take_runs();
    let newest_first = runs.latest.iter().rev();
    let described = newest_first.map(|run| describe_run(workspace, run, watcher));
    let mut shown = fit(described, LIST_BYTES);
    shown.reverse();
    let omitted = runs.total - shown.len();
    let mut value = json!({ "total": runs.total, "omitted": omitted, "runs": shown });
    add_notes(&mut value, watcher);
    Ok(Reply { value, error })
}

fn add_notes(value: &mut Value, watcher: &Watcher) {
    let notes = watcher.take_notes();
    if !notes.is_empty() {
        value["notes"] = cut(notes.into(), NOTES_BYTES);
    }
}

/// A run, with the end of what it printed, and the hash, count and first rows of its result.
fn describe_run(workspace: &Workspace, run: &Run, observer: &dyn Observer) -> Value {
    let kept = match run.status {
        Status::Failed => FAILED_OUTPUT_BYTES,
        _ => OUTPUT_BYTES,
    };
    let mut run = run.clone();
    let start = run.output.len().saturating_sub(kept);
    run.output.drain(..run.output.ceil_char_boundary(start));

    let mut value = json!(run);
    if let Some(code) = &run.code
        && let Ok(block) = workspace.find(code)
        && let Ok(table) = workspace.table(&block, 0, PREVIEW_ROWS, observer)
    {
        extend(&mut value, json!(table.file));
        value["count"] = json!(row_count(workspace, &block, &table, observer));
        value["columns"] = cut(table.columns.into(), PREVIEW_BYTES);
        value["preview"] = fit(table.rows.into_iter().map(Value::from), PREVIEW_BYTES).into();
    }
    cut(value, LIST_BYTES - 1)
}

fn row_count(
    workspace: &Workspace,
    block: &Block,
    preview: &Table,
    observer: &dyn Observer,
) -> Option<u64> {
    if preview.count.is_some() || preview.file.size > COUNTED_BYTES {
        return preview.count;
    }
    // Skipping every row reaches the end, and keeps none.
    workspace.table(block, u64::MAX, 0, observer).ok()?.count
}

pub(super) fn list_blocks(
    workspace: &Workspace,
    arguments: &Arguments,
    _: &Watcher,
) -> Result<Reply> {
    let Paging { offset, limit } = arguments.paging()?;
    let mut entries = Vec::new();
    for (block, names) in workspace.blocks(offset, limit)? {
        let mut entry = json!(block);
        entry["names"] = json!(names);
        entry["size"] = json!(block.size);
        entries.push(entry);
    }
    Ok(reply::page("blocks", entries, offset, workspace.block_count()?).into())
}

pub(super) fn read_data(
    workspace: &Workspace,
    arguments: &Arguments,
    watcher: &Watcher,
) -> Result<Reply> {
    let Paging { offset, limit } = arguments.paging()?;
    let block = workspace.find(arguments.text("ref")?)?;
    let table = workspace.table(&block, offset, limit as usize, watcher)?;
    let page = reply::rows(&table, offset, LIST_BYTES);

    let mut value = json!(block);
    extend(&mut value, json!(table.file));
    let mut value = cut(value, BLOCK_BYTES);
    if let Some(next) = page.next_offset {
        value["next_offset"] = next.into();
    }
    if !table.notes.is_empty() {
        value["notes"] = json!(table.notes);
    }
    if let Some(count) = table.count {
        value["count"] = count.into();
    }
    value["columns"] = cut(table.columns.into(), COLUMNS_BYTES);
    value["offset"] = offset.into();
    value["rows"] = page.rows.into();
    Ok(value.into())
}

pub(super) fn get_lineage(
    workspace: &Workspace,
    arguments: &Arguments,
    _: &Watcher,
) -> Result<Reply> {
    let Paging { offset, limit } = arguments.paging()?;
    let block = workspace.find(arguments.text("ref")?)?;
    let lineage = workspace.lineage(block)?;
    let wanted = lineage.iter().skip(offset as usize).take(limit as usize);
    let steps = wanted.map(|record| json!(record));
    Ok(reply::page("steps", steps, offset, lineage.len() as u64).into())
}

pub(super) fn replay(
    workspace: &Workspace,
    arguments: &Arguments,
    watcher: &Watcher,
) -> Result<Reply> {
    let block = workspace.find(arguments.text("ref")?)?;
    let mut options = ReplayOptions::default();
    options.jobs = arguments.jobs()?;
    let steps = workspace.replay_with(block, &options, watcher)?;
    let error = replay_verdict(&steps).err();
    let shown = fit(steps.iter().map(describe_replayed), LIST_BYTES);
    let value = json!({
        "identical": error.is_none(),
        "total": steps.len(),
        "omitted": steps.len() - shown.len(),
        "steps": shown,
    });
    Ok(Reply { value, error })
}

fn describe_replayed(step: &Replayed) -> Value {
    json!({
        "name": step.run.name,
        "code": step.run.code,
        "function": step.run.function,
        "identical": step.identical,
        "outcome": step.outcome,
        "detail": step.detail,
    })
}
