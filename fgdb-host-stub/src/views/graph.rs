//! The Management Graph and the Operation Graph, derived from the records.

use std::collections::HashSet;

use serde::Serialize;

use crate::model::block::{Block, Category, Edge};
use crate::model::error::Result;
use crate::model::run::Record;
use crate::store::Store;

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
pub(crate) fn records(store: &Store, only: Option<Block>) -> Result<Vec<Record>> {
    let Some(block) = only else {
        return store.snapshot(|| {
            store
                .blocks(0, u64::MAX)?
                .into_iter()
                .map(|block| Ok(store.record(block)?.0))
                .collect()
        });
    };
    let mut records = store.lineage(block)?;
    let functions: HashSet<_> = records
        .iter()
        .filter_map(|record| record.run.as_ref()?.function_code.clone())
        .collect();
    for code in functions {
        records.extend(
            store
                .by_code(&code)?
                .map(|block| Record { block, run: None }),
        );
    }
    records.sort_by_key(|record| record.block.seq);
    Ok(records)
}

impl Graphs {
    pub(crate) fn new(store: &Store, records: &[Record]) -> Result<Self> {
        let roots = store.roots()?;
        let (mut mg, mut og) = (
            Graph::new("MG_ROOT", &roots.mg),
            Graph::new("OG_ROOT", &roots.og),
        );
        for Record { block, run } in records {
            let edge = |from: &String, function| Edge {
                from: from.clone(),
                to: block.code.clone(),
                function,
            };
            let node = Node {
                code: block.code.clone(),
                name: block.name.clone(),
                category: block.category,
            };
            mg.edges
                .push(edge(&mg.nodes[mg.nodes.len() - 1].code, None));
            if block.category == Category::Data {
                let inputs = run
                    .as_ref()
                    .map(|run| &run.inputs[..])
                    .filter(|inputs| !inputs.is_empty());
                let sources = inputs.unwrap_or(std::slice::from_ref(&roots.og));
                og.edges.extend(
                    sources
                        .iter()
                        .map(|from| edge(from, run.as_ref().map(|run| run.function.clone()))),
                );
                og.nodes.push(node.clone());
            }
            mg.nodes.push(node);
        }
        Ok(Self {
            mg: mg.finish(store.imported_edges("mg")?),
            og: og.finish(store.imported_edges("og")?),
        })
    }
}

impl Graph {
    fn new(name: &str, code: &str) -> Self {
        Self {
            nodes: vec![Node {
                code: code.into(),
                name: name.into(),
                category: Category::Root,
            }],
            edges: Vec::new(),
        }
    }

    fn finish(mut self, imported: Vec<Edge>) -> Self {
        let codes: HashSet<_> = self.nodes.iter().map(|node| &node.code).collect();
        self.edges.extend(
            imported
                .into_iter()
                .filter(|edge| codes.contains(&edge.from) && codes.contains(&edge.to)),
        );
        let mut seen = HashSet::new();
        self.edges
            .retain(|edge| seen.insert((edge.from.clone(), edge.to.clone())));
        self
    }
}
