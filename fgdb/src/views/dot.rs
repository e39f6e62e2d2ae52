//! Both graphs as Graphviz input.

use fgdb_store::records::{Category, Edge};
use fgdb_store::syntax::name;

use crate::views::graph::{Graph, Graphs, Node};

impl Graphs {
    /// One `digraph` in the DOT language, with a cluster for each graph.
    pub fn to_dot(&self) -> String {
        let mg = cluster("mg", "Management Graph", &self.mg);
        let og = cluster("og", "Operation Graph", &self.og);
        format!("digraph fgdb {{\n  node [style=filled];\n{mg}{og}}}\n")
    }
}

/// A data block is in both graphs, so each node's id has the graph's `id` before its code.
fn cluster(id: &str, title: &str, graph: &Graph) -> String {
    let mut text = format!("  subgraph cluster_{id} {{\n    label=\"{title}\";\n");
    for node in &graph.nodes {
        text += &node_line(id, node);
    }
    for edge in &graph.edges {
        text += &edge_line(id, edge);
    }
    text + "  }\n"
}

fn node_line(id: &str, node: &Node) -> String {
    let style = match node.category {
        Category::Root => "shape=diamond, fillcolor=gold",
        Category::Function => "shape=box, fillcolor=lightblue",
        Category::Data => "shape=ellipse, fillcolor=lightgreen",
    };
    let name = escape(&node.name);
    let head = &node.code[..name::HEAD];
    format!(
        "    {id}_{} [label=\"{name}\\n{head}\", {style}];\n",
        node.code
    )
}

fn edge_line(id: &str, edge: &Edge) -> String {
    let label = match &edge.function {
        Some(function) => format!(" [label=\"{}\"]", escape(function)),
        None => String::new(),
    };
    format!("    {id}_{} -> {id}_{}{label};\n", edge.from, edge.to)
}

/// Graphviz reads backslash escapes and HTML entities in a quoted label.
fn escape(text: &str) -> String {
    text.replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
        .replace(char::is_control, " ")
}
