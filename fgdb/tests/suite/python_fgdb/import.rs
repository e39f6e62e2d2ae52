//! Stores of the Python FGDB.

use std::fs;

use serde_json::{Value, json};

use crate::python_fgdb::wrap::run_python;
use crate::support::build::{fixture, product};
use crate::support::sandbox::{
    Sandbox, arg, column, copy_tree, dedent, list, listing, snapshot, text,
};

pub(crate) fn old_store() -> Sandbox {
    let sandbox = Sandbox::new();
    copy_tree(&fixture("python-fgdb-store"), &sandbox.path("store"));
    sandbox
}

pub(crate) fn code(sandbox: &Sandbox, head: &str) -> String {
    listing(&sandbox.path("store"))
        .into_iter()
        .find(|name| name.starts_with(head))
        .unwrap()
}

/// Loads the pickle with stand-ins for the classes of networkx.
const LOAD_PICKLE: &str = "
    import pickle, sys, types
    for module, name in [
        ('networkx', ''),
        ('networkx.classes', ''),
        ('networkx.classes.digraph', 'DiGraph'),
        ('networkx.classes.reportviews', 'NodeView'),
    ]:
        sys.modules[module] = types.ModuleType(module)
        setattr(sys.modules[module], name, type(name, (), {'__module__': module}))
    store = pickle.load(open('store/fgdb.pickle', 'rb'))
    mg = store['management_graph']
    og = store['operation_graph']
    og.nodes = type(mg.nodes)()
    og.nodes._graph = og

    def code(head):
        return next(code for code in mg._node if code.startswith(head))";

/// Edits the pickle, whose graphs are `mg` and `og`; `code("head")` gives a full code.
fn edit_pickle(sandbox: &Sandbox, edit: &str) {
    let save = "pickle.dump(store, open('store/fgdb.pickle', 'wb'), 4)";
    let script = [LOAD_PICKLE, edit, save].map(dedent).concat();
    sandbox.python(&script, &[]).ok();
}

fn edges(graph: &Value) -> Vec<String> {
    let mut edges = Vec::new();
    for edge in list(graph, "edges") {
        let from = text(edge, "from");
        let to = text(edge, "to");
        let function = edge["function"].as_str().unwrap_or_default();
        edges.push(format!("{from:.4}>{to:.4}{function}"));
    }
    edges
}

#[test]
fn a_store_is_adopted_in_place_with_its_codes_names_order_and_edges() {
    let sandbox = old_store();
    let before = snapshot(&sandbox.path("store"));
    for command in [&["list"][..], &["init"], &["run", "-e", "y=f0()"]] {
        sandbox.fgdb(command).fails("fgdb import");
    }
    sandbox
        .fgdb(&["import"])
        .ok()
        .prints("imported 7 blocks")
        .says("the folder a1cc8e8a")
        .says("no parameters");
    assert_eq!(
        sandbox.names(),
        ["double", "x", "測定", "y", "z", "結果", "y"]
    );
    let graphs = sandbox.graphs();
    assert_eq!(
        edges(&graphs["mg"]),
        [
            "78ce>75c0",
            "75c0>193d",
            "193d>dc99",
            "dc99>3d03",
            "3d03>4bfe",
            "4bfe>71d1",
            "71d1>b512"
        ]
    );
    assert_eq!(
        edges(&graphs["og"]),
        [
            "da61>193d",
            "da61>dc99",
            "193d>3d03double",
            "3d03>4bfedouble",
            "dc99>71d1double",
            "dc99>b512double"
        ]
    );
    assert_eq!(sandbox.cat("y"), "data\n20\n40\n");

    sandbox.run("w=double(y)").ok();
    assert_eq!(sandbox.cat("w"), "data\n40\n80\n");
    let again = &sandbox.json(&["import"])[0];
    assert_eq!(again["imported"], 0);
    assert_eq!(again["already_imported"], 7);
    assert_eq!(sandbox.names().len(), 8);
    sandbox.fgdb(&["verify"]).ok().says("a1cc8e8a");
    let after = snapshot(&sandbox.path("store"));
    assert!(before.iter().all(|(path, file)| after[path] == *file));
}

#[test]
fn imported_results_are_said_to_have_no_parameters() {
    let sandbox = old_store();
    sandbox.fgdb(&["import"]).ok();
    let run = &sandbox.json(&["log", "z"])[0];
    assert_eq!(run["function"], "double");
    assert_eq!(run["params"], Value::Null);
    assert_eq!(run["function_code"], Value::Null);
    sandbox
        .fgdb(&["log", "z"])
        .ok()
        .prints("only the function's name was recorded");
    sandbox.run("w=double(z)").ok();
    let replay = sandbox
        .fgdb(&["--json", "replay", "w"])
        .fails("it is imported");
    assert_eq!(
        column(&replay.json(), "outcome"),
        ["skipped", "skipped", "identical"]
    );
}

#[test]
fn a_record_whose_folder_is_gone_is_reported_and_the_rest_is_taken() {
    let sandbox = old_store();
    let gone = code(&sandbox, "3d03");
    fs::remove_dir_all(sandbox.path("store").join(&gone)).unwrap();
    sandbox.write(
        &format!("store/{}/__pycache__/lib.pyc", code(&sandbox, "75c0")),
        "",
    );
    assert_eq!(
        sandbox.json(&["import"])[0]["missing_folders"],
        json!([gone])
    );
    let graphs = sandbox.graphs();
    assert!(edges(&graphs["mg"]).contains(&"dc99>4bfe".into()));
    assert!(edges(&graphs["og"]).contains(&"da61>4bfedouble".into()));
    sandbox.fgdb(&["verify"]).ok();
}

#[test]
fn self_loops_are_kept_in_the_graphs_and_out_of_the_lineage() {
    let sandbox = old_store();
    let loops = "
        z = code('4bfe')
        mg._succ[z][z] = {}
        og._succ[z][z] = {'function': 'double'}
        og._succ[z][code('3d03')] = {'function': 'double'}";
    edit_pickle(&sandbox, loops);
    sandbox.fgdb(&["import"]).ok();
    let graphs = sandbox.graphs();
    assert!(edges(&graphs["mg"]).contains(&"4bfe>4bfe".into()));
    assert_eq!(
        edges(&graphs["og"])[6..],
        ["4bfe>3d03double", "4bfe>4bfedouble"]
    );
    assert_eq!(
        column(&sandbox.json(&["log", "z"]), "name"),
        ["z", "y", "x"]
    );
    sandbox.fgdb(&["graph"]).ok();
}

#[test]
fn a_block_with_an_unusable_name_is_reached_by_its_code() {
    let sandbox = old_store();
    edit_pickle(
        &sandbox,
        "mg._node[code('193d')]['name'] = ''\nmg._node[code('dc99')]['name'] = 'my data'",
    );
    sandbox.fgdb(&["import"]).ok();
    sandbox.run("a=double(193d6cef)\nb=double(dc998bec)").ok();
    assert_eq!(
        [sandbox.cat("a"), sandbox.cat("b")],
        ["data\n2\n4\n6\n", "data\n20\n40\n"]
    );
}

#[test]
fn a_pickle_that_is_damaged_or_would_run_code_is_refused() {
    let sandbox = old_store();
    edit_pickle(
        &sandbox,
        "mg._node['../outside'] = dict(mg._node[code('193d')])",
    );
    sandbox
        .fgdb(&["import"])
        .fails("\"../outside\" is not a code");
    let whole = fs::read(fixture("python-fgdb-store/fgdb.pickle")).unwrap();
    for (bytes, cause) in [
        (
            &b"cos\nmkdir\n(S'ran'\ntR."[..],
            "os.mkdir, which is refused",
        ),
        (&whole[..2000], "truncated"),
    ] {
        sandbox.write("store/fgdb.pickle", bytes);
        sandbox.fgdb(&["import"]).fails(cause);
    }
    assert!(!sandbox.path("ran").exists());
    assert!(!sandbox.path("store/fgdb.sqlite").exists());
    Sandbox::new()
        .fgdb(&["import"])
        .fails("there is no fgdb.pickle");
}

#[test]
fn a_folder_that_comes_back_does_not_take_its_name_from_a_newer_version() {
    let sandbox = old_store();
    let old_y = sandbox.path("store").join(code(&sandbox, "3d03"));
    fs::rename(&old_y, sandbox.path("aside")).unwrap();
    sandbox.fgdb(&["import"]).ok();
    sandbox
        .fgdb(&["log", "z"])
        .ok()
        .prints("its input could not be imported");
    fs::rename(sandbox.path("aside"), old_y).unwrap();
    sandbox.fgdb(&["import"]).ok().prints("imported 1 block");
    assert_eq!(sandbox.cat("y"), "data\n20\n40\n");
}

#[test]
fn the_parameters_that_a_wrapped_block_left_are_imported_with_that_result_alone() {
    let sandbox = old_store();
    let library = arg(product("f0_plugin"));
    sandbox
        .fgdb(&["wrap", library, "-o", "f0", "--set", "column=x"])
        .ok();
    let [made, copied] = ["3d03a930", "4bfeaebf"].map(|head| code(&sandbox, head));
    let printed = run_python(&sandbox, &format!("f0/func.py -i any -o store/{made}"))
        .ok()
        .out;
    let (_, seed) = printed.split_once("seed=").unwrap();
    let (seed, _) = seed.split_once(')').unwrap();
    let record = sandbox.read(&format!("store/{made}/fgdb-parameters.json"));
    sandbox.write(&format!("store/{copied}/fgdb-parameters.json"), &record);

    let shown = format!("column=x, seed={seed}");
    sandbox
        .fgdb(&["import"])
        .ok()
        .prints(&format!("was made with {shown}"));
    let params = |sandbox: &Sandbox, code: &str| {
        sandbox.fgdb(&["--json", "log", code]).ok().json()[0]["params"].clone()
    };
    sandbox.fgdb(&["log", &made]).ok().prints(&shown);
    assert_eq!(params(&sandbox, &copied), Value::Null);
    sandbox.fgdb(&["replay", &made]).prints("skipped");

    sandbox.fgdb(&["export", &made, "-o", "made.zip"]).ok();
    let other = Sandbox::new();
    other.fgdb(&["import", arg(&sandbox.path("made.zip"))]).ok();
    assert_eq!(params(&other, &made), json!({"column": "x", "seed": seed}));
}
