//! All that a store answers, and the means to copy and to unite stores.

use std::fs;
use std::path::Path;

use fgdb_host::{Category, Workspace};
use serde_json::{Value, json};

use crate::interfaces::rust_library::config;
use crate::support::sandbox::{Sandbox, snapshot};

pub(crate) const INDEX: &str = "store/fgdb.sqlite";

/// What `list`, `log`, `show`, `status` and `graph` say, with every earlier version of every name.
/// The store's own path is left out.
pub(crate) fn answers(sandbox: &Sandbox) -> Vec<String> {
    let root = sandbox.path("store");
    let store = Workspace::open(&root, config()).unwrap();
    let blocks = store.blocks(0, u64::MAX).unwrap();
    let mut said: Vec<Value> = blocks.iter().map(|named| json!(named)).collect();
    said.extend(store.runs().map(|run| json!(run.unwrap())));
    said.push(json!(store.status(&()).unwrap()));
    said.push(json!(store.incomplete_families().unwrap()));
    said.push(json!(store.conflicts().unwrap()));
    said.push(json!(store.unfinished_drops().unwrap()));
    said.push(json!(store.graphs(None).unwrap()));
    for name in blocks.iter().flat_map(|(_, names)| names) {
        let versions = (0..).map_while(|back| store.find(&format!("{name}~{back}")).ok());
        said.push(json!([
            name,
            versions.map(|block| block.code).collect::<Vec<_>>()
        ]));
        let block = store.find(name).unwrap();
        said.push(json!(store.lineage(block.clone()).unwrap()));
        // Showing a function may start a process, and says no more of the store.
        if block.category == Category::Data {
            said.push(json!(store.show(block, &()).unwrap()));
        }
    }
    let own_path = json!(root).to_string();
    let without_path = |answer: Value| answer.to_string().replace(own_path.trim_matches('"'), "");
    said.into_iter().map(without_path).collect()
}

/// Asserts that the store says the same with that index in the place of its own, or with none.
#[track_caller]
pub(crate) fn assert_same_with_index(sandbox: &Sandbox, index: Option<&[u8]>, expected: &[String]) {
    let own = fs::read(sandbox.path(INDEX)).unwrap();
    match index {
        Some(bytes) => sandbox.write(INDEX, bytes),
        None => fs::remove_file(sandbox.path(INDEX)).unwrap(),
    }
    assert_same(&answers(sandbox), expected);
    sandbox.write(INDEX, own);
}

/// Fails with the first answer that differs.
#[track_caller]
pub(crate) fn assert_same(actual: &[String], expected: &[String]) {
    for (actual, expected) in actual.iter().zip(expected) {
        assert_eq!(actual, expected);
    }
    assert_eq!(actual.len(), expected.len());
}

/// Copies every file of one store over the other, as rsync does. So the index of `from` wins.
pub(crate) fn copy_over(from: &Sandbox, to: &Sandbox) {
    copy_files(&from.path("store"), &to.path("store"), |_| true);
}

pub(crate) fn copy_files(from: &Path, to: &Path, is_copied: impl Fn(&Path) -> bool) {
    fs::create_dir_all(to.join(".fgdb-staging")).unwrap();
    for (path, file) in snapshot(from) {
        if is_copied(&path) {
            let copy = to.join(path);
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            let _ = fs::remove_file(&copy);
            fs::write(copy, file.bytes).unwrap();
        }
    }
}

pub(crate) fn copy_of(sandbox: &Sandbox) -> Sandbox {
    let copy = Sandbox::new();
    copy_over(sandbox, &copy);
    copy
}

/// A line whose result has just that number.
pub(crate) fn constant(name: &str, value: u64) -> String {
    format!("{name}=f0(n=1, min={value}, max={value}, seed=1)")
}

#[track_caller]
pub(crate) fn value_of(sandbox: &Sandbox, reference: &str) -> u64 {
    sandbox
        .cat(reference)
        .lines()
        .last()
        .unwrap()
        .parse()
        .unwrap()
}
