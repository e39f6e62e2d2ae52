//! The offline page: our HTML, CSS and scripts, with the store's graphs as JSON among them.

mod histogram;
mod layout;
mod preview;

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::model::block::{Block, content_files};
use crate::model::error::Result;
use crate::model::observer::{Observer, stop_if_cancelled};
use crate::model::run::{Record, Run};
use crate::store::Store;
use crate::views::graph::{self, Graph, Graphs};
use crate::views::page::layout::Link;

const TEMPLATE: &str = include_str!("../../../assets/page/page.html");
const STYLE: &str = include_str!("../../../assets/page/page.css");
const SCRIPT: &str = concat!(
    include_str!("../../../assets/page/common.js"),
    include_str!("../../../assets/page/shapes.js"),
    include_str!("../../../assets/page/view.js"),
    include_str!("../../../assets/page/preview.js"),
    include_str!("../../../assets/page/details.js"),
    include_str!("../../../assets/page/app.js"),
);
const LISTED_FILES: usize = 8;

/// What a page shows.
pub(crate) struct Subject<'a> {
    pub(crate) title: String,
    pub(crate) selected: Option<&'a Block>,
    pub(crate) records: &'a [Record],
}

/// The whole store, or one block's lineage.
pub(crate) fn render(
    store: &Store,
    only: Option<Block>,
    observer: &dyn Observer,
) -> Result<String> {
    let title = match &only {
        Some(block) => format!("Lineage of {} ({})", block.name, block.head()),
        None => {
            let folder_name = store.root.file_name().unwrap_or_default();
            folder_name.to_string_lossy().into_owned()
        }
    };
    let subject = Subject {
        title,
        selected: only.as_ref(),
        records: &graph::records(store, only.clone())?,
    };
    render_subject(store, subject, observer)
}

pub(crate) fn render_subject(
    store: &Store,
    subject: Subject,
    observer: &dyn Observer,
) -> Result<String> {
    let data = page_data(store, subject, observer)?;
    // Without `<`, no text can close the script element or open a comment in it.
    let data = data.to_string().replace('<', "\\u003c");
    // The data goes in last, so that nothing in it is taken for a placeholder.
    Ok(TEMPLATE
        .replacen("/*STYLE*/", STYLE, 1)
        .replacen("/*SCRIPT*/", SCRIPT, 1)
        .replacen("/*DATA*/", &data, 1))
}

fn page_data(store: &Store, subject: Subject, observer: &dyn Observer) -> Result<Value> {
    let Subject {
        title,
        selected,
        records,
    } = subject;
    let selected = selected.map(|block| &block.code);
    let Graphs { mg, og } = Graphs::new(store, records)?;

    // Each block is described once, and the graphs refer to it by its place in this list.
    let mut blocks = Vec::new();
    let mut places = HashMap::new();
    for root in [&mg.nodes[0], &og.nodes[0]] {
        places.insert(root.code.as_str(), blocks.len());
        blocks.push(json!(root));
    }
    for (done, record) in records.iter().enumerate() {
        stop_if_cancelled(observer)?;
        observer.progress(done as u64, records.len() as u64);
        places.insert(record.block.code.as_str(), blocks.len());
        blocks.push(describe(store, record, observer)?);
    }

    let mut og_data = graph_data(&og, &places);
    let centres = layout::layered(og.nodes.len(), links(&og));
    og_data["places"] = centres
        .iter()
        .map(|centre| json!(centre.rounded()))
        .collect();
    let mut data = json!({
        "title": title,
        "selected": selected,
        "mg": graph_data(&mg, &places),
    });
    data["og"] = og_data;
    data["blocks"] = blocks.into();
    Ok(data)
}

/// `nodes` are places in the list of blocks, and each edge is `[from, to, function]`.
fn graph_data(graph: &Graph, places: &HashMap<&str, usize>) -> Value {
    let nodes: Vec<_> = graph.nodes.iter().map(|node| places[&*node.code]).collect();
    let mut edges = Vec::new();
    for (edge, link) in graph.edges.iter().zip(links(graph)) {
        edges.push((link.from, link.to, &edge.function));
    }
    json!({ "nodes": nodes, "edges": edges })
}

/// Each edge by the places of its ends in `graph.nodes`.
fn links(graph: &Graph) -> Vec<Link> {
    let codes = graph.nodes.iter().map(|node| &node.code);
    let places: HashMap<_, _> = codes.zip(0..).collect();
    let mut links = Vec::new();
    for edge in &graph.edges {
        links.push(Link {
            from: places[&edge.from],
            to: places[&edge.to],
        });
    }
    links
}

/// No path is in it, since the page is meant to be mailed.
fn describe(store: &Store, record: &Record, observer: &dyn Observer) -> Result<Value> {
    let block = &record.block;
    let files = store.files(block)?;
    let names: Vec<_> = content_files(&files).map(|file| &file.file).collect();
    Ok(json!({
        "code": block.code,
        "name": block.name,
        "category": block.category,
        "size": block.size,
        "created": block.created,
        "historyLost": block.history_lost,
        "dropped": block.dropped,
        "files": names[..names.len().min(LISTED_FILES)],
        "fileCount": names.len(),
        "run": record.run.as_ref().map(describe_run),
        "preview": preview::of(store, block, &files, observer)?,
    }))
}

fn describe_run(run: &Run) -> Value {
    let environment = run.environment.as_ref();
    json!({
        "function": run.function,
        "functionCode": run.function_code,
        "version": run.function_version,
        "inputs": run.inputs,
        "params": run.params,
        "environment": environment.map(|environment| environment.without_paths().to_string()),
        "notes": run.note.iter().chain(&run.comment).collect::<Vec<_>>(),
        "started": run.started,
        "finished": run.finished,
    })
}
