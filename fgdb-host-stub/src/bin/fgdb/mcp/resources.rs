//! The resources. A URI only ever names a block of the index, never a path.

use std::collections::HashMap;

use fgdb_host::{Block, Edge, Error, ErrorKind, Graph, Observer, Result, Workspace};
use percent_encoding::percent_decode_str;
use rmcp::model::{Resource, ResourceContents, ResourceTemplate};
use serde_json::{Value, json};

use crate::mcp::reply;
use crate::mcp::shorten::{cut, fit};
use crate::wording::explain;

/// A resource is sent once, escaped, which at worst doubles it.
const BYTES: usize = 24_000;
const HEADER_BYTES: usize = 2000;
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
}

impl<'a> Address<'a> {
    fn parse(uri: &'a str) -> Option<Self> {
        if uri.len() > MAX_URI_BYTES {
            return None;
        }
        let rest = uri.strip_prefix("fgdb://")?;
        let (path, offset) = rest.split_once("?offset=").unwrap_or((rest, "0"));
        let offset = offset.parse().ok()?;
        Some(Self { uri, path, offset })
    }

    /// The URI of another page of the same resource.
    fn at(&self, offset: u64) -> String {
        format!("fgdb://{}?offset={offset}", self.path)
    }

    fn contents(&self, text: impl ToString, mime_type: &str) -> ResourceContents {
        ResourceContents::text(text.to_string(), self.uri).with_mime_type(mime_type)
    }
}

pub(super) fn read(
    workspace: &Workspace,
    uri: &str,
    observer: &dyn Observer,
) -> Result<Vec<ResourceContents>, Failure> {
    let unknown = || Failure::Unknown(format!("unknown resource `{uri:.200}`"));
    let address = Address::parse(uri).ok_or_else(unknown)?;
    let find = |reference| workspace.find(&percent_decode_str(reference).decode_utf8_lossy());
    let parts: Vec<_> = address.path.split('/').collect();
    let value = match parts[..] {
        ["graph", "mg"] => graph_page(&workspace.graphs(None)?.mg, &address),
        ["graph", "og"] => graph_page(&workspace.graphs(None)?.og, &address),
        ["block", reference] => record(workspace, &find(reference)?)?,
        ["block", reference, "data.csv"] => {
            return Ok(data_page(workspace, &find(reference)?, &address, observer)?);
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
    Ok(cut(record, BYTES))
}

/// Some rows as CSV, and then the URI of the next page if there is one.
fn data_page(
    workspace: &Workspace,
    block: &Block,
    address: &Address,
    observer: &dyn Observer,
) -> Result<Vec<ResourceContents>> {
    // A row takes at least four bytes.
    let table = workspace.table(block, address.offset, BYTES / 4, observer)?;
    let mut page = reply::rows(&table, address.offset, BYTES - HEADER_BYTES);
    if !table.columns.is_empty() {
        page.rows.insert(0, cut(table.columns.into(), HEADER_BYTES));
    }
    let mut contents = vec![address.contents(csv_text(&page.rows), CSV)];
    if let Some(next) = page.next_offset {
        let more = json!({ "partial": true, "next": address.at(next) });
        contents.push(address.contents(more, JSON));
    }
    Ok(contents)
}

/// Some nodes, and the edges that end in them.
fn graph_page(graph: &Graph, address: &Address) -> Value {
    let mut incoming: HashMap<&str, Vec<&Edge>> = HashMap::new();
    for edge in &graph.edges {
        incoming.entry(&edge.to).or_default().push(edge);
    }
    let wanted = graph.nodes.iter().skip(address.offset as usize);
    let pairs = wanted.map(|node| json!([node, incoming.get(&*node.code)]));
    let mut nodes = Vec::new();
    let mut edges = Vec::new();
    for mut pair in fit(pairs, BYTES) {
        nodes.push(pair[0].take());
        if let Value::Array(its_edges) = pair[1].take() {
            edges.extend(its_edges);
        }
    }
    let mut page = json!({
        "nodes": nodes,
        "edges": edges,
        "total_nodes": graph.nodes.len(),
        "total_edges": graph.edges.len(),
    });
    let next = address.offset.saturating_add(nodes.len() as u64);
    if next < graph.nodes.len() as u64 {
        page["next"] = address.at(next).into();
    }
    page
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
