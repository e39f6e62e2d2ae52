//! The host's folders are layers, as docs/architecture.md shows them.

use crate::build::repo;
use crate::sandbox::{listing, snapshot};

const LAYERS: [&str; 10] = [
    "model", "system", "syntax", "store", "worker", "blocks", "run", "views", "exchange", "check",
];

#[test]
fn a_folder_of_the_host_imports_only_from_itself_and_those_before_it() {
    let sources = repo("fgdb-host-stub/src");
    let mut others = listing(&sources);
    others.retain(|name| !LAYERS.contains(&name.as_str()));
    assert_eq!(others, ["bin", "lib.rs", "native_block.rs", "workspace.rs"]);

    for (place, layer) in LAYERS.iter().enumerate() {
        for (path, file) in snapshot(&sources.join(layer)) {
            let source = String::from_utf8(file.bytes).unwrap();
            for line in source.lines() {
                let Some((_, imported)) = line.split_once("use crate::") else {
                    continue;
                };
                // An item that is taken from lib.rs has no folder, and fails too.
                let folder = imported.split("::").next().unwrap();
                let is_allowed = LAYERS[..=place].contains(&folder);
                assert!(is_allowed, "{layer}/{}: {line}", path.display());
            }
        }
    }
}
