//! The two graphs, in Graphviz's DOT language. Both follow from the blocks alone.

use std::collections::{BTreeSet, HashMap};

use crate::store::{Block, Origin};

/// MG is one chain through all blocks, in the order in which they were added. OG has the data
/// blocks, with an edge from each input to its result; a block without inputs hangs from the root.
pub(crate) fn to_dot(blocks: &[Block]) -> String {
    let mut mg = cluster("MG", "Management Graph");
    let mut og = cluster("OG", "Operation Graph");
    let names: HashMap<_, _> = blocks.iter().map(|b| (&b.code, &b.name)).collect();
    let mut previous = "ROOT";
    for block in blocks {
        // A name has no character that DOT would need escaped.
        let (code, name, head, shape) = (&block.code, &block.name, &block.head, &block.shape);
        let node = format!("{code} [label=\"{name}\\n{head}\", shape={shape}];");
        mg += &format!("    MG_{node}\n    MG_{previous} -> MG_{code};\n");
        previous = code;

        let mut sources = BTreeSet::from(["ROOT"]);
        let mut label = "";
        match &block.stub.origin {
            Origin::Library { .. } => continue,
            Origin::Added => {}
            Origin::Run(run) => {
                label = names.get(&run.function).unwrap_or(&&run.function);
                if !run.inputs.is_empty() {
                    sources = run.inputs.iter().map(String::as_str).collect();
                }
            }
        }
        og += &format!("    OG_{node}\n");
        for source in sources {
            og += &format!("    OG_{source} -> OG_{code} [label=\"{label}\"];\n");
        }
    }
    format!("digraph fgdb {{\n{mg}  }}\n{og}  }}\n}}")
}

/// The first lines of a graph.
fn cluster(graph: &str, title: &str) -> String {
    format!(
        "  subgraph cluster_{graph} {{\n    label=\"{title}\";\n    {graph}_ROOT [shape=diamond];\n"
    )
}
