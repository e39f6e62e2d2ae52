//! The host as a library.

use std::cell::RefCell;
use std::path::PathBuf;
use std::time::Duration;

use fgdb_host::{
    AddEffect, Added, Block, Category, Check, Config, Damage, DamageKind, Edge, Error, ErrorKind,
    FileRecord, Finished, Graphs, Imported, Node, Observer, Operations, Params, Planned, Record,
    Reference, ReplayOptions, ReplayOutcome, Replayed, Run, RunOptions, Status, Table, Verdict,
    Verified, Workspace, WrapOptions,
};

use crate::support::build::{fixture, product, repo};
use crate::support::sandbox::{Sandbox, copy_tree, python, tamper};

pub(crate) fn config() -> Config {
    let worker: PathBuf = product("fgdb").into();
    let mut config = Config::new(worker, vec!["__worker".into()], std::env::temp_dir());
    config.builtins = vec![String::from("f0")];
    config.python = PathBuf::from(python());
    config
}

fn open_new(sandbox: &Sandbox) -> Workspace {
    let created: bool = Workspace::init(&sandbox.path("store")).unwrap();
    assert!(created);
    Workspace::open(&sandbox.path("store"), config()).unwrap()
}

fn operations(text: &str) -> Operations {
    Operations::read("test", text.as_bytes()).unwrap()
}

/// Runs `x=f0(n=3, seed=42)` and `y=double(x)`, and returns `y`.
fn run_pipeline(workspace: &Workspace, observer: &dyn Observer) -> Block {
    let mut options = RunOptions::default();
    options.functions = vec![repo("docs/examples/double")];
    options.timeout = Some(Duration::from_secs(60));
    let lines = operations("x=f0(n=3, seed=42)\ny=double(x)");
    let mut results: Vec<Block> = workspace.run(&lines, &options, observer).unwrap();
    assert_eq!(results.len(), 2);
    results.remove(1)
}

#[derive(Default)]
struct Listener {
    heard: RefCell<Vec<String>>,
    cancels: bool,
}

impl Observer for Listener {
    fn registered(&self, added: &Added) {
        let (name, builtin): (&String, bool) = (&added.block.name, added.builtin);
        self.heard
            .borrow_mut()
            .push(format!("registered {name} {builtin}"));
    }

    fn started(&self, notation: &str) {
        self.heard.borrow_mut().push(format!("started {notation}"));
    }

    fn progress(&self, done: u64, total: u64) {
        assert!(done <= total);
    }

    fn output(&self, bytes: &[u8]) {
        self.heard
            .borrow_mut()
            .push(format!("printed {}", bytes.escape_ascii()));
    }

    fn warning(&self, message: &str) {
        self.heard.borrow_mut().push(format!("warning {message}"));
    }

    fn finished(&self, Finished { run, .. }: &Finished) {
        let status = match run.status() {
            Status::Ok => "ok",
            Status::Reused => "reused",
            Status::Failed => "failed",
        };
        self.heard.borrow_mut().push(format!("{status} {run}"));
    }

    fn cancelled(&self) -> bool {
        self.cancels
    }
}

#[test]
fn an_observer_hears_each_step_in_order() {
    let sandbox = Sandbox::new();
    let listener = Listener::default();
    run_pipeline(&open_new(&sandbox), &listener);
    let expected = [
        "registered double false",
        "registered f0 true",
        "started x=f0(n=3, seed=42)",
        "ok x=f0(n=3, seed=42)",
        "started y=double(x)",
        "ok y=double(x)",
    ];
    assert_eq!(listener.heard.take(), expected);
}

#[test]
fn a_result_is_found_and_read() {
    let sandbox = Sandbox::new();
    let workspace = open_new(&sandbox);
    let y = run_pipeline(&workspace, &());

    let found: Block = workspace.find(y.head()).unwrap();
    assert!(Reference::parse("y").is_own_name_or_code_of(&found));
    assert_eq!(found.category, Category::Data);
    assert_eq!(found.path, sandbox.path("store").join(&y.code));
    assert_eq!(found.size, 17_u64);
    assert!(
        found
            .created
            .is_some_and(|time: String| time.ends_with('Z'))
    );

    let files: Vec<FileRecord> = workspace.files(&y).unwrap();
    assert_eq!(files[0].file.as_str(), "data.csv");
    assert_eq!(files[0].size, 17_u64);
    assert_eq!(workspace.main_file(&y).unwrap(), files[0]);
    let table: Table = workspace.table(&y, 1_u64, 5_usize, &()).unwrap();
    assert_eq!(table.file.sha256, files[0].sha256);
    assert_eq!(table.columns, ["data"]);
    assert_eq!(table.rows, [["816"], ["904"]]);
    assert_eq!(table.count, Some(3_u64));
    assert!(!table.garbled);

    assert_eq!(workspace.block_count().unwrap(), 4_u64);
    let last: Vec<(Block, Vec<String>)> = workspace.blocks(3_u64, 10_u64).unwrap();
    assert_eq!(last[0].0.code, y.code);
    assert_eq!(last[0].1, ["y"]);
}

#[test]
fn a_results_history_is_read_replayed_and_drawn() {
    let sandbox = Sandbox::new();
    let workspace = open_new(&sandbox);
    let y = run_pipeline(&workspace, &());

    let runs: Vec<Run> = workspace.runs().collect::<fgdb_host::Result<_>>().unwrap();
    let x_params: &Option<Params> = &runs[1].params;
    assert_eq!(x_params.as_ref().unwrap()["seed"], "42");
    assert_eq!(runs[0].inputs, [runs[1].code().unwrap()]);
    assert_eq!(runs[0].result().unwrap().path, y.path);

    let record: Record = workspace.record(y.clone()).unwrap();
    assert_eq!(record.run.unwrap().function, "double");
    let lineage: Vec<Record> = workspace.lineage(y.clone()).unwrap();
    assert_eq!([&lineage[0].block.name, &lineage[1].block.name], ["y", "x"]);

    let steps: Vec<Replayed> = workspace
        .replay(y.clone(), &ReplayOptions::default(), &())
        .unwrap();
    assert_eq!(steps.len(), 2);
    assert_eq!(steps[1].outcome, ReplayOutcome::Identical);
    assert!(steps[1].detail.is_none());

    let graphs: Graphs = workspace.graphs(Some(y)).unwrap();
    let (root, edge): (&Node, &Edge) = (&graphs.og.nodes[0], &graphs.og.edges[0]);
    assert_eq!(root.category, Category::Root);
    assert_eq!(root.code, edge.from);
    assert_eq!(edge.function.as_deref(), Some("f0"));
    assert_eq!(graphs.mg.nodes.len(), 5);
    assert!(graphs.to_dot().starts_with("digraph"));
    let page: String = workspace.page(None, &()).unwrap();
    assert!(page.contains(&edge.to));
}

#[test]
fn a_dry_run_names_what_would_be_reused() {
    let sandbox = Sandbox::new();
    let workspace = open_new(&sandbox);
    let params = Params::from([("seed".into(), "1".into())]);
    let line = Operations::single("x", "f0", params.clone()).unwrap();
    let mut options = RunOptions::default();
    options.reuse = true;
    let x = workspace.run(&line, &options, &()).unwrap().remove(0);
    let mut plan: Vec<Planned> = Vec::new();
    workspace
        .dry_run(&line, &options, &(), |step| plan.push(step))
        .unwrap();
    assert_eq!(plan[0].to_string(), "x=f0(seed=1)");
    assert_eq!(plan[0].line, 1_usize);
    assert!(!plan[0].draws_seed);
    assert_eq!(plan[0].params, params);
    assert_eq!(plan[0].reuses, Some(x.code));
}

#[test]
fn added_data_is_verified() {
    let sandbox = Sandbox::new();
    let workspace = open_new(&sandbox);
    sandbox.write("m.csv", "data\n1\n");
    let source = sandbox.path("m.csv");
    let added: Added = workspace
        .add(Category::Data, &source, Some("x"), &())
        .unwrap();
    assert_eq!(added.effect, AddEffect::New);
    tamper(&added.block.path.join("data.csv"), "data\n2\n");
    let verified: Verified = workspace.verify(&()).unwrap();
    let damage: &Damage = &verified.damage[0];
    assert_eq!(verified.blocks, 1_u64);
    assert_eq!(verified.stray_folders.len(), 0);
    assert_eq!(damage.block.name.as_str(), "x");
    assert_eq!(damage.file.as_str(), "data.csv");
    assert_eq!(damage.problem, DamageKind::Changed);
}

#[test]
fn an_error_has_a_kind_and_a_hint() {
    let sandbox = Sandbox::new();
    let workspace = open_new(&sandbox);
    let error: Error = workspace.find("absent").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NotFound);
    assert_eq!(error.hint(), Some("`fgdb list` shows all blocks"));

    let impatient = Listener {
        cancels: true,
        ..Listener::default()
    };
    let cancelled = workspace.run(&operations("y=f0()"), &RunOptions::default(), &impatient);
    assert_eq!(cancelled.unwrap_err().kind(), ErrorKind::Cancelled);

    let own = Error::new("mine").with_hint("do this");
    assert_eq!(own.kind(), ErrorKind::Other);
    assert_eq!(own.hint(), Some("do this"));
}

#[test]
fn a_python_store_is_imported() {
    let sandbox = Sandbox::new();
    copy_tree(&fixture("python-fgdb-store"), &sandbox.path("store"));
    let report: Imported = Workspace::import(&sandbox.path("store"), &config(), &()).unwrap();
    assert_eq!(report.imported, 7_usize);
    assert_eq!(report.already_imported, 0_usize);
    assert_eq!(report.unrecorded_folders.len(), 1);
    assert_eq!(report.missing_folders.len(), 0);
}

#[test]
fn a_library_is_checked_and_wrapped() {
    let sandbox = Sandbox::new();
    let library = product("f0_plugin");
    let checks: Vec<Check> = fgdb_host::check(library, &[], &config(), &()).unwrap();
    assert_eq!(checks[0].check, "entry-symbol");
    assert_eq!(checks[0].status, Verdict::Pass);
    let name: String = fgdb_host::wrap(
        library,
        &sandbox.path("f0"),
        &WrapOptions::default(),
        &config(),
        &(),
    )
    .unwrap();
    assert_eq!(name, "f0");
}
