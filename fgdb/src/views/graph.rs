//! The Management Graph and the Operation Graph, derived from the records.

use std::collections::{HashMap, HashSet};
use std::slice;

use fgdb_store::Reader;

pub(crate) use fgdb_store::model::block::{Block, Category, Edge};
use fgdb_store::model::error::Result;
use fgdb_store::model::run::Record;
use serde::Serialize;

/// Both graphs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Graphs {
    /// One chain from `MG_ROOT` through every block, in order of registration.
    pub mg: Graph,
    /// `OG_ROOT` and the data blocks: what was computed from what.
    pub og: Graph,
}

/// A graph whose first node is its root.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Graph {
    /// In order of registration.
    pub nodes: Vec<Node>,
    /// At most one from any node to any other.
    pub edges: Vec<Edge>,
}

/// A block or a root.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Node {
    /// Its code.
    pub code: String,
    /// Its name.
    pub name: String,
    /// Its category.
    pub category: Category,
}

/// Every block, or one block's lineage with the functions that it used, in order of registration.
pub(crate) fn records(store: &Reader, only: Option<Block>) -> Result<Vec<Record>> {
    match only {
        Some(block) => with_functions(store, block),
        None => store.records(),
    }
}

fn with_functions(store: &Reader, block: Block) -> Result<Vec<Record>> {
    let mut records = store.lineage(block)?;
    let mut functions = HashMap::new();
    for Record { block, run } in &records {
        if let Some(run) = run
            && let Some(function) = store.function_of(block, run)?
        {
            functions.insert(function.seq, function);
        }
    }
    for block in functions.into_values() {
        records.push(Record { block, run: None });
    }
    records.sort_by_key(|record| record.block.seq);
    records.dedup_by_key(|record| record.block.seq);
    Ok(records)
}

impl Graphs {
    pub(crate) fn new(store: &Reader, records: &[Record]) -> Result<Self> {
        let roots = store.roots()?;
        let mut mg = Graph::new("MG_ROOT", &roots.mg);
        let mut og = Graph::new("OG_ROOT", &roots.og);
        let mut previous = &roots.mg;
        for Record { block, run } in records {
            mg.add(block, slice::from_ref(previous), None);
            previous = &block.code;
            if block.category == Category::Data {
                let sources = match run {
                    Some(run) if !run.request.inputs.is_empty() => &run.request.inputs[..],
                    _ => slice::from_ref(&roots.og),
                };
                og.add(
                    block,
                    sources,
                    run.as_ref().map(|run| &run.request.function),
                );
            }
        }
        mg.finish(store.imported_edges("mg")?);
        og.finish(store.imported_edges("og")?);
        Ok(Self { mg, og })
    }
}

impl Graph {
    fn new(root_name: &str, root_code: &str) -> Self {
        let root = Node {
            code: root_code.into(),
            name: root_name.into(),
            category: Category::Root,
        };
        Self {
            nodes: vec![root],
            edges: Vec::new(),
        }
    }

    /// Adds a block, with an edge from each of the codes in `sources`.
    fn add(&mut self, block: &Block, sources: &[String], function: Option<&String>) {
        self.nodes.push(Node {
            code: block.code.clone(),
            name: block.name.clone(),
            category: block.category,
        });
        for source in sources {
            self.edges.push(Edge {
                from: source.clone(),
                to: block.code.clone(),
                function: function.cloned(),
            });
        }
    }

    /// Adds those imported edges that join two of its nodes, and drops each edge that repeats.
    fn finish(&mut self, imported: Vec<Edge>) {
        let codes: HashSet<_> = self.nodes.iter().map(|node| &node.code).collect();
        for edge in imported {
            if codes.contains(&edge.from) && codes.contains(&edge.to) {
                self.edges.push(edge);
            }
        }
        let mut seen = HashSet::new();
        self.edges
            .retain(|edge| seen.insert((edge.from.clone(), edge.to.clone())));
    }
}
