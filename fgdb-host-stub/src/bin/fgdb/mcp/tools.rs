//! What each tool does.

use fgdb_host::{Block, Observer, Operations, Result, Run, RunOptions, Status, Workspace};
use serde_json::{Value, json};

use super::arguments::Arguments;
use super::reply::{self, LIST_BYTES, Reply};
use super::watcher::Watcher;
use crate::{BUILTIN, replay_verdict};

const PREVIEW_ROWS: usize = 10;
const PREVIEW_BYTES: usize = 1000;
/// The rows of a larger result are not counted, since that takes as long as reading them.
const COUNTED_BYTES: u64 = 256 << 20;

pub(super) fn make_random_values(
    workspace: &Workspace,
    arguments: &Arguments,
    watcher: &Watcher,
) -> Result<Reply> {
    let mut params = arguments.0.clone();
    let name = params.remove("name").unwrap_or_else(|| "y".into());
    let results = workspace.run(
        &Operations::single(&name, BUILTIN, params)?,
        &RunOptions::default(),
        watcher,
    )?;
    let run = &watcher.runs.borrow().0[0];
    let mut value = describe(workspace, run, watcher);
    let params = run.params.clone().unwrap_or_default();
    value["seed"] = json!(params.get("seed"));
    if let Some(count) = params
        .get("n")
        .and_then(|n| n.parse::<u64>().ok())
        .filter(|_| results[0].size > COUNTED_BYTES)
    {
        value["count"] = count.into();
    }
    Ok(with_notes(value, watcher).into())
}

pub(super) fn run_operations(
    workspace: &Workspace,
    arguments: &Arguments,
    watcher: &Watcher,
) -> Result<Reply> {
    let operations = Operations::read("operations", arguments.text("operations")?.as_bytes())?;
    let mut options = RunOptions::default();
    options.reuse = arguments.flag("reuse")?;
    let error = workspace.run(&operations, &options, watcher).err();
    let (runs, count) = &*watcher.runs.borrow();
    // If not all fit, the last are kept: they are the results that were wanted, or the failure.
    let mut shown = reply::fit(
        runs.iter()
            .rev()
            .map(|run| describe(workspace, run, watcher)),
        LIST_BYTES,
    );
    shown.reverse();
    let value = json!({ "total": count, "omitted": count - shown.len(), "runs": shown });
    Ok(Reply {
        value: with_notes(value, watcher),
        error,
    })
}

fn with_notes(mut value: Value, watcher: &Watcher) -> Value {
    let notes = watcher.notes.take();
    if !notes.is_empty() {
        value["notes"] = reply::cut(notes.into(), 1500);
    }
    value
}

/// A run, with the end of what a failed one printed, or the hash, count and first rows of its result.
fn describe(workspace: &Workspace, run: &Run, observer: &dyn Observer) -> Value {
    let mut run = run.clone();
    let kept = if run.status == Status::Failed {
        3000
    } else {
        300
    };
    run.output.drain(
        ..run
            .output
            .ceil_char_boundary(run.output.len().saturating_sub(kept)),
    );
    let mut value = json!(run);
    if let Some(block) = run.code.and_then(|code| workspace.find(&code).ok())
        && let Ok(table) = workspace.table(&block, 0, PREVIEW_ROWS, observer)
    {
        let counted = || workspace.table(&block, u64::MAX, 0, observer).ok()?.count;
        let count = table
            .count
            .or_else(|| (table.file.size <= COUNTED_BYTES).then(counted).flatten());
        extend(&mut value, json!(table.file));
        let preview = reply::fit(table.rows.into_iter().map(Value::from), PREVIEW_BYTES);
        extend(
            &mut value,
            json!({ "count": count, "columns": reply::cut(table.columns.into(), PREVIEW_BYTES), "preview": preview }),
        );
    }
    reply::cut(value, LIST_BYTES - 1)
}

pub(super) fn extend(object: &mut Value, more: Value) {
    if let (Value::Object(object), Value::Object(more)) = (object, more) {
        object.extend(more);
    }
}

pub(super) fn list_blocks(
    workspace: &Workspace,
    arguments: &Arguments,
    _: &Watcher,
) -> Result<Reply> {
    let (offset, limit) = arguments.page()?;
    let entry = |(block, names): (Block, Vec<String>)| {
        let mut entry = json!(block);
        extend(&mut entry, json!({ "names": names, "size": block.size }));
        entry
    };
    Ok(reply::page(
        "blocks",
        workspace.blocks(offset, limit)?.into_iter().map(entry),
        offset,
        workspace.block_count()?,
    )
    .into())
}

pub(super) fn read_data(
    workspace: &Workspace,
    arguments: &Arguments,
    watcher: &Watcher,
) -> Result<Reply> {
    let (offset, limit) = arguments.page()?;
    let block = workspace.find(arguments.text("ref")?)?;
    let table = workspace.table(&block, offset, limit as usize, watcher)?;
    let (rows, has_more) = reply::rows(&table, offset, LIST_BYTES);
    let mut value = json!(block);
    extend(&mut value, json!(table.file));
    let mut value = reply::cut(value, 3000);
    if has_more {
        value["next_offset"] = (offset + rows.len() as u64).into();
    }
    if table.garbled {
        value["notes"] =
            json!(["the file is not UTF-8 (is it Shift_JIS?), so some letters read as U+FFFD"]);
    }
    table
        .count
        .into_iter()
        .for_each(|count| value["count"] = count.into());
    extend(
        &mut value,
        json!({ "columns": reply::cut(table.columns.into(), 4000), "offset": offset, "rows": rows }),
    );
    Ok(value.into())
}

pub(super) fn get_lineage(
    workspace: &Workspace,
    arguments: &Arguments,
    _: &Watcher,
) -> Result<Reply> {
    let (offset, limit) = arguments.page()?;
    let lineage = workspace.lineage(workspace.find(arguments.text("ref")?)?)?;
    let steps = lineage
        .iter()
        .skip(offset as usize)
        .take(limit as usize)
        .map(|record| json!(record));
    Ok(reply::page("steps", steps, offset, lineage.len() as u64).into())
}

pub(super) fn replay(
    workspace: &Workspace,
    arguments: &Arguments,
    watcher: &Watcher,
) -> Result<Reply> {
    let steps = workspace.replay(workspace.find(arguments.text("ref")?)?, watcher)?;
    let error = replay_verdict(&steps).err();
    let brief = steps.iter().map(|step| {
        let run = &step.run;
        json!({ "name": run.name, "code": run.code, "function": run.function, "identical": step.identical, "outcome": step.outcome, "detail": step.detail })
    });
    let shown = reply::fit(brief, LIST_BYTES);
    let value = json!({ "identical": error.is_none(), "total": steps.len(), "omitted": steps.len() - shown.len(), "steps": shown });
    Ok(Reply { value, error })
}
