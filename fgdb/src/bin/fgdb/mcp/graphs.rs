//! A graph in pages, each with some nodes and the edges that end in them.

use std::collections::HashMap;

use fgdb_host::{Edge, Graph, Node};
use serde_json::{Value, json};

use crate::mcp::shorten::{cut, size};

pub(super) struct PagedGraph {
    nodes: Vec<Node>,
    /// For each node, the edges that end in it.
    incoming: Vec<Vec<Edge>>,
    edge_count: usize,
}

/// Where a page starts. A node with many inputs has its edges on several pages, and is itself on
/// the first.
#[derive(Clone, Copy)]
pub(super) struct GraphCursor {
    pub(super) node: usize,
    /// 0 stands for the node itself, and 1 for its first edge.
    pub(super) part: usize,
}

pub(super) struct GraphPage {
    pub(super) value: Value,
    pub(super) next: Option<GraphCursor>,
}

impl PagedGraph {
    pub(super) fn new(graph: Graph) -> Self {
        let codes = graph.nodes.iter().map(|node| node.code.clone());
        let positions: HashMap<_, usize> = codes.zip(0..).collect();
        let edge_count = graph.edges.len();
        let mut incoming = vec![Vec::new(); graph.nodes.len()];
        for edge in graph.edges {
            incoming[positions[&edge.to]].push(edge);
        }
        Self {
            nodes: graph.nodes,
            incoming,
            edge_count,
        }
    }

    pub(super) fn page(&self, mut cursor: GraphCursor, bytes: usize) -> GraphPage {
        let mut nodes = Vec::new();
        let mut edges = Vec::new();
        let mut used = 0;
        while let Some(node) = self.nodes.get(cursor.node) {
            let (list, item) = if cursor.part == 0 {
                (&mut nodes, json!(node))
            } else if let Some(edge) = self.incoming[cursor.node].get(cursor.part - 1) {
                (&mut edges, json!(edge))
            } else {
                cursor.node += 1;
                cursor.part = 0;
                continue;
            };
            let item = cut(item, bytes);
            used += size(&item);
            if used > bytes {
                break;
            }
            list.push(item);
            cursor.part += 1;
        }
        GraphPage {
            value: json!({
                "nodes": nodes,
                "edges": edges,
                "total_nodes": self.nodes.len(),
                "total_edges": self.edge_count,
            }),
            next: (cursor.node < self.nodes.len()).then_some(cursor),
        }
    }
}
