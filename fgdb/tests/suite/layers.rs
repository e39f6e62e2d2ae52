//! The parts of the host and of its store are layers, as docs/architecture.md shows them.

use std::path::PathBuf;

use crate::support::build::repo;
use crate::support::sandbox::snapshot;

const HOST_LAYERS: [&str; 19] = [
    "config.rs",
    "tally.rs",
    "observer.rs",
    "signature.rs",
    "platform",
    "worker",
    "script",
    "serve",
    "blocks",
    "plan",
    "execute",
    "replay",
    "views",
    "archive",
    "python_fgdb",
    "upkeep",
    "check",
    "native_block.rs",
    "workspace.rs",
];

const STORE_LAYERS: [&str; 16] = [
    "model",
    "layout.rs",
    "references",
    "disk",
    "folders",
    "staging",
    "journal",
    "index",
    "recording",
    "migration",
    "writer.rs",
    "integrity",
    "commit",
    "dropping",
    "recovery",
    "store.rs",
];

#[test]
fn a_part_of_the_host_imports_only_from_itself_and_those_before_it() {
    assert_layered("fgdb/src", &HOST_LAYERS);
}

#[test]
fn a_part_of_the_store_imports_only_from_itself_and_those_before_it() {
    assert_layered("fgdb/store/src", &STORE_LAYERS);
}

fn assert_layered(folder: &str, layers: &[&str]) {
    let modules: Vec<_> = layers
        .iter()
        .map(|layer| layer.trim_end_matches(".rs"))
        .collect();
    for (path, source) in sources(folder) {
        if path.starts_with("bin") || path.ends_with("lib.rs") {
            continue;
        }
        let layer = layers.iter().position(|layer| path.starts_with(layer));
        let layer = layer.unwrap_or_else(|| panic!("{} is in no layer", path.display()));
        for line in source.lines() {
            let Some((_, imported)) = line.split_once("use crate::") else {
                continue;
            };
            // An item that is taken from lib.rs has no module, and fails too.
            let module = imported.split([':', ';']).next().unwrap();
            let is_allowed = modules[..=layer].contains(&module);
            assert!(is_allowed, "{}: {line}", path.display());
        }
    }
}

#[test]
fn the_store_starts_no_process() {
    for (path, source) in sources("fgdb/store/src") {
        assert!(!source.contains("Command"), "{}", path.display());
    }
}

#[test]
fn no_host_code_uses_what_the_contract_hides() {
    for folder in ["fgdb/src", "fgdb/store", "fgdb-host-stub"] {
        for (path, source) in sources(folder) {
            assert!(!source.contains("__private"), "{}", path.display());
        }
    }
}

fn sources(folder: &str) -> Vec<(PathBuf, String)> {
    let mut sources = Vec::new();
    for (path, file) in snapshot(&repo(folder)) {
        if path.extension().is_some_and(|ending| ending == "rs") {
            sources.push((path, String::from_utf8(file.bytes).unwrap()));
        }
    }
    sources
}
