//! The Management Graph and the Operation Graph, derived from the records.

use std::collections::HashSet;
use std::slice;

use fgdb_store::records::{Block, Category, Edge, Record};
use fgdb_store::{Reader, Result, Walk};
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

impl Graphs {
    /// The graphs of these blocks, which are in order of registration.
    pub(crate) fn of_blocks(store: &Reader, blocks: &[Block]) -> Result<Self> {
        Self::new(
            store,
            blocks.iter().map(|block| store.record(block.clone())),
        )
    }

    /// The graphs of a block's lineage, with the functions that it used.
    pub(crate) fn of_lineage(store: &Reader, blocks: Vec<Block>) -> Result<Self> {
        let walk = Walk::new(store, blocks).with_functions();
        let mut records = walk.collect::<Result<Vec<_>>>()?;
        records.sort_by_key(|record| record.block.seq);
        Self::new(store, records.into_iter().map(Ok))
    }

    fn new(store: &Reader, records: impl Iterator<Item = Result<Record>>) -> Result<Self> {
        let roots = store.roots()?;
        let mut mg = Graph::new("MG_ROOT", &roots.mg);
        let mut og = Graph::new("OG_ROOT", &roots.og);
        let mut previous = roots.mg;
        for record in records {
            let Record { block, run } = record?;
            mg.add(&block, slice::from_ref(&previous), None);
            if block.category == Category::Data {
                let sources = match &run {
                    Some(run) if !run.inputs.is_empty() => &run.inputs[..],
                    _ => slice::from_ref(&roots.og),
                };
                og.add(&block, sources, run.as_ref().map(|run| &run.function));
            }
            previous = block.code;
        }
        mg.add_imported(store.imported_edges("mg")?);
        og.add_imported(store.imported_edges("og")?);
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
        let mut seen = HashSet::new();
        for source in sources.iter().filter(|&source| seen.insert(source)) {
            self.edges.push(Edge {
                from: source.clone(),
                to: block.code.clone(),
                function: function.cloned(),
            });
        }
    }

    /// Adds those of the edges that join two of its nodes, unless it has them already.
    fn add_imported(&mut self, mut imported: Vec<Edge>) {
        if imported.is_empty() {
            return;
        }
        let codes: HashSet<_> = self.nodes.iter().map(|node| &node.code).collect();
        let ends: HashSet<_> = self
            .edges
            .iter()
            .map(|edge| (&edge.from, &edge.to))
            .collect();
        imported.retain(|Edge { from, to, .. }| {
            codes.contains(from) && codes.contains(to) && !ends.contains(&(from, to))
        });
        self.edges.extend(imported);
    }
}
