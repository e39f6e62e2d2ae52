//! The graphs as data. tests/interop/ has the page in a browser, and DOT in Graphviz.

use std::fs::File;
use std::io;

use serde_json::Value;

use crate::support::sandbox::{Sandbox, arg, list, text};

/// Each edge by the names of its ends.
fn edges(graph: &Value) -> Vec<String> {
    let name = |code: &Value| {
        let mut nodes = list(graph, "nodes").iter();
        text(nodes.find(|node| node["code"] == *code).unwrap(), "name")
    };
    let mut edges = Vec::new();
    for edge in list(graph, "edges") {
        let function = edge["function"].as_str().unwrap_or("-");
        let from = name(&edge["from"]);
        let to = name(&edge["to"]);
        edges.push(format!("{from} {function}> {to}"));
    }
    edges
}

fn pipeline() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.python_block(
        "join",
        "(out / 'data.csv').write_text('</script><!--\\n/*SCRIPT*/\\n')",
    );
    sandbox.write("m.csv", "data\n1\n");
    sandbox.fgdb(&["add-block", "-d", "m.csv"]).ok();
    sandbox.run("x=f0()\nother=f0()\ny=join(x, m, x)").ok();
    sandbox
}

#[test]
fn it_003_mg_is_a_chain_and_og_shows_what_came_from_what() {
    let graphs = pipeline().graphs();
    assert_eq!(
        edges(&graphs["mg"]),
        [
            "MG_ROOT -> join",
            "join -> m",
            "m -> f0",
            "f0 -> x",
            "x -> other",
            "other -> y"
        ]
    );
    assert_eq!(
        edges(&graphs["og"]),
        [
            "OG_ROOT -> m",
            "OG_ROOT f0> x",
            "OG_ROOT f0> other",
            "x join> y",
            "m join> y"
        ]
    );
    assert_eq!(graphs["og"]["nodes"][0]["category"], "root");
}

#[test]
fn a_ref_draws_one_lineage() {
    let graphs = &pipeline().json(&["graph", "x", "--format", "json"])[0];
    assert_eq!(edges(&graphs["mg"]), ["MG_ROOT -> f0", "f0 -> x"]);
    assert_eq!(edges(&graphs["og"]), ["OG_ROOT f0> x"]);
}

#[test]
fn the_page_is_one_file_in_which_data_cannot_end_a_script() {
    let sandbox = pipeline();
    sandbox
        .fgdb(&["graph"])
        .ok()
        .prints("fgdb_visualization.html");
    sandbox.fgdb(&["graph", "-o", "other.html"]).ok();
    sandbox.fgdb(&["graph", "-o", "other.dot"]).ok();
    assert!(sandbox.read("other.dot").starts_with("digraph"));
    let page = sandbox.read("fgdb_visualization.html");
    assert_eq!(page.matches("</script").count(), 2);
    assert!(page.contains(r"\u003c/script>\u003c!--"));
    assert!(page.contains(r#"["/*SCRIPT*/"]"#));
    assert!(!page.contains(arg(&sandbox.path(""))));
    assert!(sandbox.path("other.html").exists());
}

#[test]
fn the_sender_is_told_what_the_page_holds_and_a_functions_rows_are_not_in_it() {
    let sandbox = Sandbox::new();
    sandbox.write_python_block("lookup", "(out / 'a').touch()");
    sandbox.write("lookup/patients.csv", "name\nprivate\n");
    sandbox.fgdb(&["add-block", "-f", "lookup"]).ok();
    let told = "names, notes and parameters (paths among them)";
    sandbox.fgdb(&["graph", "-o", "g.html"]).ok().says(told);
    assert!(!sandbox.read("g.html").contains("private"));
}

#[test]
fn nothing_is_written_under_the_name_of_a_picture() {
    let sandbox = pipeline();
    let refused = sandbox.fgdb(&["graph", "-o", "g.PNG"]);
    refused.fails("no png file").says("dot -Tpng g.dot");
    assert!(!sandbox.path("g.PNG").exists());
}

#[test]
fn the_names_and_notes_of_another_study_that_reused_a_result_are_not_sent_with_it() {
    let sandbox = Sandbox::with_double();
    sandbox.run("x=f0(seed=1)\ny=double(x)").ok();
    let other = "hush1=f0(seed=1)\nhush2=double(hush1)  # hush3";
    sandbox
        .fgdb(&["run", "--reuse", "-m", "hush4", "-e", other])
        .ok();
    sandbox.fgdb(&["graph", "y", "-o", "y.html"]).ok();
    assert!(!sandbox.read("y.html").contains("hush"));
    sandbox.fgdb(&["graph", "hush2", "-o", "other.html"]).ok();
    assert!(sandbox.read("other.html").contains("hush4"));

    sandbox.fgdb(&["export", "y", "-o", "y.zip"]).ok();
    let mut archive = zip::ZipArchive::new(File::open(sandbox.path("y.zip")).unwrap()).unwrap();
    for position in 0..archive.len() {
        let text = io::read_to_string(archive.by_index(position).unwrap()).unwrap();
        assert!(!text.contains("hush"));
    }
}
