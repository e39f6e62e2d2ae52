//! The tools that list and describe blocks.

use fgdb_block::Block as _;
use fgdb_host::{Block, Category, Error, ErrorKind, Observer, Result, RunFilter, Workspace};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::invocation::F0_NAME;
use crate::mcp::arguments::{BlockKind, BlockRef, Limit, Offset};
use crate::mcp::reply::{BYTES_OUTSIDE_LIST, DETAIL_BYTES, ToolReply};
use crate::mcp::request::Request;
use crate::mcp::shorten::{keep_end, size};

/// A search reads this many blocks under one lock.
const BLOCKS_AT_A_TIME: u64 = 500;
/// No reply has room for more.
const MOST_ITEMS: u64 = 40;
const LISTED_INPUTS: usize = 10;

#[derive(Deserialize, JsonSchema)]
pub(super) struct ListBlocks {
    category: Option<BlockKind>,
    /// A part of a name or a note, or a whole parameter such as seed=7
    text: Option<String>,
    #[serde(default)]
    offset: Offset,
    #[serde(default)]
    limit: Limit,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct GetLineage {
    r#ref: BlockRef,
    #[serde(default)]
    offset: Offset,
    #[serde(default)]
    limit: Limit,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct DescribeBlock {
    r#ref: BlockRef,
    #[serde(default)]
    offset: Offset,
}

pub(super) fn list_blocks(request: &Request, arguments: ListBlocks) -> Result<ToolReply> {
    let workspace = &request.workspace;
    let Offset(offset) = arguments.offset;
    let Limit(limit) = arguments.limit;
    let category = arguments.category.map(Category::from);
    let text = arguments.text.as_deref();
    let mut total = workspace.block_count()?;
    let mut blocks = Vec::new();
    if category.is_none() && text.is_none() {
        blocks = workspace.blocks(offset, limit.min(MOST_ITEMS))?;
    } else {
        let key = format!("{category:?} {text:?} of {total}");
        let build = || search(request, category, text);
        let positions = request.listings.searches.get(key, offset, build)?;
        total = positions.len() as u64;
        for &position in on_page(&positions, offset, limit) {
            blocks.extend(workspace.blocks(position, 1)?);
        }
    }
    let entries = blocks.into_iter().map(|(block, names)| {
        let mut entry = json!(block);
        entry["names"] = json!(names);
        entry["size"] = json!(block.size);
        entry
    });
    Ok(ToolReply::new(json!({}), Vec::new()).with_page("blocks", entries, offset, total))
}

/// The positions of the blocks that match, in order of registration.
fn search(request: &Request, category: Option<Category>, text: Option<&str>) -> Result<Vec<u64>> {
    let workspace = &request.workspace;
    let filter = RunFilter::new(text, None)?;
    let mut positions = Vec::new();
    for start in (0..workspace.block_count()?).step_by(BLOCKS_AT_A_TIME as usize) {
        if request.watcher.cancelled() {
            return Err(Error::new("cancelled"));
        }
        for (position, (block, names)) in (start..).zip(workspace.blocks(start, BLOCKS_AT_A_TIME)?)
        {
            let is_of_category = category.is_none_or(|wanted| wanted == block.category);
            if is_of_category && (text.is_none() || matches(workspace, &filter, block, &names)?) {
                positions.push(position);
            }
        }
    }
    Ok(positions)
}

fn matches(
    workspace: &Workspace,
    filter: &RunFilter,
    block: Block,
    names: &[String],
) -> Result<bool> {
    let has_name = names.iter().any(|name| filter.matches_name(name));
    Ok(has_name || filter.matches_record(&workspace.record(block)?))
}

fn on_page<T>(items: &[T], offset: u64, limit: u64) -> impl Iterator<Item = &T> {
    let rest = items.iter().skip(offset as usize);
    rest.take(limit.min(MOST_ITEMS) as usize)
}

pub(super) fn get_lineage(request: &Request, arguments: GetLineage) -> Result<ToolReply> {
    let workspace = &request.workspace;
    let Offset(offset) = arguments.offset;
    let Limit(limit) = arguments.limit;
    let block = workspace.find(&arguments.r#ref.0)?;
    let key = block.code.clone();
    let build = || {
        let records = workspace.lineage(block)?.into_iter();
        Ok(records.map(|record| record.block.code).collect())
    };
    let codes = request.listings.lineages.get(key, offset, build)?;
    let reply = ToolReply::new(json!({}), Vec::new());
    let mut steps = Vec::new();
    let mut used = 0;
    for code in on_page(&codes, offset, limit) {
        let step = json!(workspace.record(workspace.find(code)?)?);
        used += size(&step);
        steps.push(step);
        if used > reply.room() {
            break;
        }
    }
    Ok(reply.with_page("steps", steps, offset, codes.len() as u64))
}

pub(super) fn describe_block(request: &Request, arguments: DescribeBlock) -> Result<ToolReply> {
    let workspace = &request.workspace;
    let reference = &arguments.r#ref.0;
    let block = match workspace.find(reference) {
        Err(error) if error.kind() == ErrorKind::NotFound && reference == F0_NAME => {
            return Ok(description_reply(unregistered_f0(), Vec::new()));
        }
        found => found?,
    };
    let mut shown = workspace.show(block, request.watcher)?;
    let mut notes = request.watcher.take_notes();
    if shown
        .takes
        .as_ref()
        .is_some_and(|takes| takes.parameters.is_none())
    {
        notes.push("It declares no parameters; `read_file` shows its source.".into());
    }
    if let Some(run) = &mut shown.run
        && run.inputs.len() > LISTED_INPUTS
    {
        notes.push(format!(
            "These are the first of its {} inputs; `get_lineage` has each.",
            run.inputs.len()
        ));
        run.record.inputs.truncate(LISTED_INPUTS);
    }
    if let Some(run) = &mut shown.run {
        keep_end(&mut run.record.output, DETAIL_BYTES);
    }
    let files = std::mem::take(&mut shown.files);
    let reply = description_reply(json!(shown), notes);
    let Offset(offset) = arguments.offset;
    let wanted = on_page(&files, offset, MOST_ITEMS).map(|file| json!(file));
    Ok(reply.with_page("files", wanted, offset, files.len() as u64))
}

/// A long description loses its parameters' help first, since a call needs only the rest.
fn description_reply(mut description: Value, mut notes: Vec<String>) -> ToolReply {
    if size(&description) > BYTES_OUTSIDE_LIST
        && let Some(parameters) = description
            .get_mut("parameters")
            .and_then(Value::as_array_mut)
    {
        for parameter in parameters.iter_mut().filter_map(Value::as_object_mut) {
            parameter.shift_remove("help");
        }
        notes.push("The parameters' help is too long for a reply, and is left out.".into());
    }
    ToolReply::new(description, notes)
}

/// The built-in function is registered by its first run, but can be asked about before.
fn unregistered_f0() -> Value {
    let manifest = f0_core::F0::manifest();
    json!({
        "name": F0_NAME,
        "category": Category::Function,
        "notation": f0_core::F0::NOTATION,
        "summary": manifest.summary,
        "parameters": manifest.parameters,
    })
}
