//! The resources. A URI only ever names a block of the index, never a path.

use std::collections::HashMap;

use fgdb_host::{Error, ErrorKind, Graph, Observer, Workspace};
use percent_encoding::percent_decode_str;
use rmcp::model::{Resource, ResourceContents, ResourceTemplate};
use serde_json::{Value, json};

use super::reply;
use super::tools::extend;
use crate::explain;

/// A resource is sent once, escaped, which at worst doubles it.
const BYTES: usize = 24_000;
const JSON: &str = "application/json";
const CSV: &str = "text/csv";

pub(super) enum Failure {
    Unknown(String),
    Other(String),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        if error.kind() == ErrorKind::NotFound {
            Self::Unknown(explain(&error))
        } else {
            Self::Other(explain(&error))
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
    let template = |uri, name, about, mime| {
        ResourceTemplate::new(uri, name)
            .with_description(about)
            .with_mime_type(mime)
    };
    vec![
        template(
            "fgdb://block/{ref}",
            "Block record",
            "A block by name or code: how it was made, and its files.",
            JSON,
        ),
        template(
            "fgdb://block/{ref}/data.csv",
            "Block data",
            "A block's rows. A long file is followed by the URI of its next page.",
            CSV,
        ),
    ]
}

pub(super) fn read(
    workspace: &Workspace,
    uri: &str,
    observer: &dyn Observer,
) -> Result<Vec<ResourceContents>, Failure> {
    let unknown = || Failure::Unknown(format!("unknown resource `{uri:.200}`"));
    let (base, offset) = uri.split_once("?offset=").unwrap_or((uri, "0"));
    let offset: u64 = offset.parse().map_err(|_| unknown())?;
    let next = |count: usize| format!("{base}?offset={}", offset + count as u64);
    let contents = |text: String, mime| ResourceContents::text(text, uri).with_mime_type(mime);
    let find = |reference: &str| workspace.find(&percent_decode_str(reference).decode_utf8_lossy());
    let parts: Vec<_> = base
        .strip_prefix("fgdb://")
        .filter(|_| uri.len() <= 4000)
        .ok_or_else(unknown)?
        .split('/')
        .collect();
    match parts[..] {
        ["graph", which @ ("mg" | "og")] => {
            let graphs = workspace.graphs(None)?;
            Ok(vec![contents(
                graph_page(
                    if which == "mg" {
                        &graphs.mg
                    } else {
                        &graphs.og
                    },
                    offset,
                    next,
                )
                .to_string(),
                JSON,
            )])
        }
        ["block", reference] => {
            let block = find(reference)?;
            let files = workspace.files(&block)?;
            let mut record = json!(workspace.record(block.clone())?);
            extend(
                &mut record,
                json!({ "size": block.size, "created": block.created, "files": files }),
            );
            Ok(vec![contents(reply::cut(record, BYTES).to_string(), JSON)])
        }
        ["block", reference, "data.csv"] => {
            let table = workspace.table(&find(reference)?, offset, BYTES / 4, observer)?;
            let (rows, has_more) = reply::rows(&table, offset, BYTES - 2000);
            let header =
                Some(reply::cut(table.columns.into(), 2000)).filter(|header| *header != json!([]));
            let mut page = vec![contents(csv_text(header.iter().chain(&rows)), CSV)];
            if has_more {
                page.push(contents(
                    json!({ "partial": true, "next": next(rows.len()) }).to_string(),
                    JSON,
                ));
            }
            Ok(page)
        }
        _ => Err(unknown()),
    }
}

/// Some nodes, and the edges that end in them.
fn graph_page(graph: &Graph, offset: u64, next: impl Fn(usize) -> String) -> Value {
    let mut incoming: HashMap<_, Vec<_>> = HashMap::new();
    graph
        .edges
        .iter()
        .for_each(|edge| incoming.entry(&edge.to).or_default().push(edge));
    let with_edges = graph
        .nodes
        .iter()
        .skip(offset as usize)
        .map(|node| json!([node, incoming.get(&node.code)]));
    let items = reply::fit(with_edges, BYTES);
    let edges: Vec<_> = items
        .iter()
        .filter_map(|item| item[1].as_array())
        .flatten()
        .collect();
    let nodes: Vec<_> = items.iter().map(|item| &item[0]).collect();
    let mut page = json!({ "nodes": nodes, "edges": edges, "total_nodes": graph.nodes.len(), "total_edges": graph.edges.len() });
    if offset.saturating_add(items.len() as u64) < graph.nodes.len() as u64 {
        page["next"] = next(items.len()).into();
    }
    page
}

fn csv_text<'a>(rows: impl Iterator<Item = &'a Value>) -> String {
    let mut writer = csv::WriterBuilder::new()
        .flexible(true)
        .from_writer(Vec::new());
    for row in rows {
        let cells = row
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        writer
            .write_record(cells)
            .expect("writing to memory does not fail");
    }
    String::from_utf8_lossy(
        &writer
            .into_inner()
            .expect("writing to memory does not fail"),
    )
    .into_owned()
}
