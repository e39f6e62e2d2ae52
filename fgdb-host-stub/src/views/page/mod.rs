//! The offline page: our HTML, CSS and scripts, with the store's graphs as JSON among them.

mod layout;
mod preview;

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::model::block::{Block, content_files};
use crate::model::error::Result;
use crate::model::observer::{Observer, keep_going};
use crate::model::run::Record;
use crate::store::Store;
use crate::views::graph::{self, Graph, Graphs};

const TEMPLATE: &str = include_str!("../../../assets/page/page.html");
const STYLE: &str = include_str!("../../../assets/page/page.css");
const SCRIPT: &str = concat!(
    include_str!("../../../assets/page/view.js"),
    include_str!("../../../assets/page/details.js"),
    include_str!("../../../assets/page/app.js"),
);
const LISTED_FILES: usize = 8;

pub(crate) fn render(
    store: &Store,
    only: Option<Block>,
    observer: &dyn Observer,
) -> Result<String> {
    let title = match &only {
        Some(block) => format!("Lineage of {} ({})", block.name, block.head()),
        None => store
            .root
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned(),
    };
    let selected = only.as_ref().map(|block| block.code.clone());
    let records = graph::records(store, only)?;
    let Graphs { mg, og } = Graphs::new(store, &records)?;

    let mut blocks = vec![json!(mg.nodes[0]), json!(og.nodes[0])];
    for (done, record) in (0..).zip(&records) {
        keep_going(observer)?;
        observer.progress(done, records.len() as u64);
        blocks.push(describe(store, record, observer)?);
    }
    let og_edges = numbered_edges(&og);
    let places = layout::layered(
        og.nodes.len(),
        og_edges.iter().map(|&(from, to, _)| (from, to)).collect(),
    );
    let numbers: HashMap<_, _> = blocks
        .iter()
        .enumerate()
        .map(|(number, block)| (block["code"].as_str(), number))
        .collect();
    let nodes = |graph: &Graph| {
        graph
            .nodes
            .iter()
            .map(|node| numbers[&Some(&*node.code)])
            .collect::<Vec<_>>()
    };
    let data = json!({
        "title": title,
        "selected": selected,
        "mg": { "nodes": nodes(&mg), "edges": numbered_edges(&mg) },
        "og": { "nodes": nodes(&og), "edges": og_edges, "places": places },
        "blocks": blocks,
    });
    // Without `<`, no text can close the script element or open a comment in it. The data goes in
    // last, so that nothing in it is taken for a placeholder.
    let data = data.to_string().replace('<', "\\u003c");
    Ok(TEMPLATE
        .replacen("/*STYLE*/", STYLE, 1)
        .replacen("/*SCRIPT*/", SCRIPT, 1)
        .replacen("/*DATA*/", &data, 1))
}

/// Each edge with the places of its ends in `graph.nodes`.
fn numbered_edges(graph: &Graph) -> Vec<(usize, usize, Option<&str>)> {
    let places: HashMap<_, _> = graph
        .nodes
        .iter()
        .enumerate()
        .map(|(place, node)| (&node.code, place))
        .collect();
    graph
        .edges
        .iter()
        .map(|edge| {
            (
                places[&edge.from],
                places[&edge.to],
                edge.function.as_deref(),
            )
        })
        .collect()
}

/// No path is in it, since the page is meant to be mailed.
fn describe(
    store: &Store,
    Record { block, run }: &Record,
    observer: &dyn Observer,
) -> Result<Value> {
    let files = store.files(block)?;
    let names: Vec<_> = content_files(&files).map(|file| &file.file).collect();
    let run = run.as_ref().map(|run| {
        json!({
            "function": run.function,
            "functionCode": run.function_code,
            "version": run.function_version,
            "inputs": run.inputs,
            "params": run.params,
            "started": run.started,
            "finished": run.finished,
        })
    });
    Ok(json!({
        "code": block.code,
        "name": block.name,
        "category": block.category,
        "size": block.size,
        "created": block.created,
        "files": names[..names.len().min(LISTED_FILES)],
        "fileCount": names.len(),
        "run": run,
        "preview": preview::of(block, &files, observer),
    }))
}
