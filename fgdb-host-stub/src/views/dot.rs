//! Both graphs as Graphviz input.

use crate::model::block::Category;
use crate::model::name;
use crate::views::graph::{Graph, Graphs};

impl Graphs {
    /// One `digraph` in the DOT language, with a cluster for each graph.
    pub fn to_dot(&self) -> String {
        let (mg, og) = (
            cluster("mg", "Management Graph", &self.mg),
            cluster("og", "Operation Graph", &self.og),
        );
        format!("digraph fgdb {{\n  node [style=filled];\n{mg}{og}}}\n")
    }
}

/// A data block is in both graphs, so its id has the graph's name before its code.
fn cluster(id: &str, title: &str, graph: &Graph) -> String {
    let nodes = graph.nodes.iter().map(|node| {
        let (shape, color) = match node.category {
            Category::Root => ("diamond", "gold"),
            Category::Function => ("box", "lightblue"),
            Category::Data => ("ellipse", "lightgreen"),
        };
        let (code, name, head) = (&node.code, escape(&node.name), &node.code[..name::HEAD]);
        format!("    {id}_{code} [label=\"{name}\\n{head}\", shape={shape}, fillcolor={color}];\n")
    });
    let edges = graph.edges.iter().map(|edge| {
        let label = edge.function.as_ref().map_or(String::new(), |name| {
            format!(" [label=\"{}\"]", escape(name))
        });
        format!("    {id}_{} -> {id}_{}{label};\n", edge.from, edge.to)
    });
    format!(
        "  subgraph cluster_{id} {{\n    label=\"{title}\";\n{}  }}\n",
        nodes.chain(edges).collect::<String>()
    )
}

/// Graphviz reads backslash escapes and HTML entities in a quoted label.
fn escape(text: &str) -> String {
    text.replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
        .replace(char::is_control, " ")
}
