//! The resources. A URI only ever names a block of the index, never a path.

use fgdb_host::{Block, Error, ErrorKind, Graph, Graphs, Result, Workspace};
use percent_encoding::percent_decode_str;
use rmcp::model::{Resource, ResourceContents, ResourceTemplate};
use serde_json::{Value, json};

use crate::mcp::graphs::{GraphCursor, PagedGraph};
use crate::mcp::reading::offset_after;
use crate::mcp::request::Request;
use crate::mcp::shorten::{cut, fit};
use crate::wording::explain;

/// With this, a reply stays under 64 KiB.
const MOST_CONTENT_BYTES: usize = 56_000;
const HEADER_BYTES: usize = 8000;
const MOST_ROWS: usize = 5000;
const MAX_URI_BYTES: usize = 4000;
const JSON: &str = "application/json";
const CSV: &str = "text/csv";

pub(super) enum Failure {
    Unknown(String),
    Other(String),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound => Self::Unknown(explain(&error)),
            _ => Self::Other(explain(&error)),
        }
    }
}

pub(super) fn fixed() -> Vec<Resource> {
    let graph = |uri, name, about: &str| {
        Resource::new(uri, name)
            .with_description(format!("{about} If it has `next`, that URI holds more."))
            .with_mime_type(JSON)
    };
    vec![
        graph(
            "fgdb://graph/mg",
            "Management Graph",
            "Every block, in order of registration.",
        ),
        graph(
            "fgdb://graph/og",
            "Operation Graph",
            "What was computed from what.",
        ),
    ]
}

pub(super) fn templates() -> Vec<ResourceTemplate> {
    let record = ResourceTemplate::new("fgdb://block/{ref}", "Block record")
        .with_description("A block by name or code: how it was made, and its files.")
        .with_mime_type(JSON);
    let data = ResourceTemplate::new("fgdb://block/{ref}/data.csv", "Block data")
        .with_description("A block's rows. A long file is followed by the URI of its next page.")
        .with_mime_type(CSV);
    vec![record, data]
}

/// A URI of ours, taken apart.
struct Address<'a> {
    uri: &'a str,
    /// What stands between the scheme and the query.
    path: &'a str,
    offset: u64,
    /// Where a graph's page starts within the node at `offset`: 0 is the node, and n its nth edge.
    part: usize,
}

impl<'a> Address<'a> {
    fn parse(uri: &'a str) -> Option<Self> {
        if uri.len() > MAX_URI_BYTES {
            return None;
        }
        let rest = uri.strip_prefix("fgdb://")?;
        let (path, query) = rest.split_once("?offset=").unwrap_or((rest, "0"));
        let (offset, part) = query.split_once("&part=").unwrap_or((query, "0"));
        Some(Self {
            uri,
            path,
            offset: offset.parse().ok()?,
            part: part.parse().ok()?,
        })
    }

    /// The URI of another page of the same resource.
    fn at(&self, offset: u64) -> String {
        format!("fgdb://{}?offset={offset}", self.path)
    }

    fn contents(&self, text: impl ToString, mime_type: &str) -> ResourceContents {
        ResourceContents::text(text.to_string(), self.uri).with_mime_type(mime_type)
    }
}

pub(super) fn read(request: &Request, uri: &str) -> Result<Vec<ResourceContents>, Failure> {
    let workspace = &request.workspace;
    let unknown = || Failure::Unknown(format!("unknown resource `{uri:.200}`"));
    let address = Address::parse(uri).ok_or_else(unknown)?;
    let find = |reference| workspace.find(&percent_decode_str(reference).decode_utf8_lossy());
    let parts: Vec<_> = address.path.split('/').collect();
    let value = match parts[..] {
        ["graph", "mg"] => graph_page(request, &address, |graphs| graphs.mg)?,
        ["graph", "og"] => graph_page(request, &address, |graphs| graphs.og)?,
        ["block", reference] => record(workspace, &find(reference)?)?,
        ["block", reference, "data.csv"] => {
            return Ok(data_page(request, &find(reference)?, &address)?);
        }
        _ => return Err(unknown()),
    };
    Ok(vec![address.contents(value, JSON)])
}

fn record(workspace: &Workspace, block: &Block) -> Result<Value> {
    let mut record = json!(workspace.record(block.clone())?);
    record["size"] = json!(block.size);
    record["created"] = json!(block.created);
    record["files"] = json!(workspace.files(block)?);
    Ok(cut(record, MOST_CONTENT_BYTES))
}

/// Some rows as CSV, and then the URI of the next page and the notes, if there are any.
fn data_page(request: &Request, block: &Block, address: &Address) -> Result<Vec<ResourceContents>> {
    let workspace = &request.workspace;
    let mut table = workspace.table(block, address.offset, MOST_ROWS, request.watcher)?;
    let rows = table.rows.iter().map(|row| json!(row));
    let mut fitted = fit(rows, MOST_CONTENT_BYTES - HEADER_BYTES);
    let mut more = json!({});
    if let Some(next) = offset_after(&table, address.offset, fitted.items.len()) {
        more = json!({ "partial": true, "next": address.at(next) });
    }
    if !table.columns.is_empty() {
        let header = fit([json!(table.columns)], HEADER_BYTES);
        fitted.items.splice(..0, header.items);
        fitted.is_cut |= header.is_cut;
    }
    if fitted.is_cut {
        table.notes.push("A long row is cut at each `…`.".into());
    }
    if !table.notes.is_empty() {
        more["notes"] = table.notes.into();
    }
    let mut contents = vec![address.contents(csv_text(&fitted.items), CSV)];
    if more != json!({}) {
        contents.push(address.contents(more, JSON));
    }
    Ok(contents)
}

fn graph_page(request: &Request, address: &Address, choose: fn(Graphs) -> Graph) -> Result<Value> {
    let build = || Ok(PagedGraph::new(choose(request.workspace.graphs(None)?)));
    let key = format!("{} of {}", address.path, request.workspace.block_count()?);
    let graph = request.listings.graphs.get(key, address.offset, build)?;
    let start = GraphCursor {
        node: address.offset as usize,
        part: address.part,
    };
    let mut page = graph.page(start, MOST_CONTENT_BYTES);
    if let Some(GraphCursor { node, part }) = page.next {
        page.value["next"] = format!("{}&part={part}", address.at(node as u64)).into();
    }
    Ok(page.value)
}

fn csv_text(rows: &[Value]) -> String {
    const IN_MEMORY: &str = "writing to memory does not fail";
    let mut writer = csv::WriterBuilder::new()
        .flexible(true)
        .from_writer(Vec::new());
    for row in rows {
        let cells = row.as_array().map(Vec::as_slice).unwrap_or_default();
        writer
            .write_record(cells.iter().filter_map(Value::as_str))
            .expect(IN_MEMORY);
    }
    let bytes = writer.into_inner().expect(IN_MEMORY);
    String::from_utf8_lossy(&bytes).into_owned()
}
