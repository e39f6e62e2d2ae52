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
pub(super) struct Place {
    pub(super) node: usize,
    /// 0 stands for the node itself, and 1 for its first edge.
    pub(super) part: usize,
}

pub(super) struct GraphPage {
    pub(super) value: Value,
    pub(super) next: Option<Place>,
}

impl PagedGraph {
    pub(super) fn new(graph: Graph) -> Self {
        let codes = graph.nodes.iter().map(|node| node.code.clone());
        let places: HashMap<_, usize> = codes.zip(0..).collect();
        let edge_count = graph.edges.len();
        let mut incoming = vec![Vec::new(); graph.nodes.len()];
        for edge in graph.edges {
            incoming[places[&edge.to]].push(edge);
        }
        Self {
            nodes: graph.nodes,
            incoming,
            edge_count,
        }
    }

    pub(super) fn page(&self, mut place: Place, bytes: usize) -> GraphPage {
        let mut nodes = Vec::new();
        let mut edges = Vec::new();
        let mut used = 0;
        while let Some(node) = self.nodes.get(place.node) {
            let (list, item) = if place.part == 0 {
                (&mut nodes, json!(node))
            } else if let Some(edge) = self.incoming[place.node].get(place.part - 1) {
                (&mut edges, json!(edge))
            } else {
                place.node += 1;
                place.part = 0;
                continue;
            };
            let item = cut(item, bytes);
            used += size(&item);
            if used > bytes {
                break;
            }
            list.push(item);
            place.part += 1;
        }
        GraphPage {
            value: json!({
                "nodes": nodes,
                "edges": edges,
                "total_nodes": self.nodes.len(),
                "total_edges": self.edge_count,
            }),
            next: (place.node < self.nodes.len()).then_some(place),
        }
    }
}
