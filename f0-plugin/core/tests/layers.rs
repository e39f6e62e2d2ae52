//! The imports of f0-core go one way.

use std::fs;
use std::path::{Path, PathBuf};

/// A part uses only itself and those before it.
const PARTS: [&str; 14] = [
    "vector",
    "names",
    "error",
    "cell",
    "syntax",
    "stream",
    "rounding",
    "distribution",
    "settings",
    "values",
    "format",
    "destination",
    "read",
    "block",
];

fn files_of(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|entry| files_of(&entry.unwrap().path()))
            .collect(),
        Err(_) => vec![path.with_extension("rs")],
    }
}

#[test]
fn each_part_uses_only_earlier_ones_and_only_vector_has_vector_code() {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    assert_eq!(
        fs::read_dir(&sources).unwrap().count(),
        PARTS.len() + ["lib.rs"].len()
    );
    for (place, part) in PARTS.iter().enumerate() {
        for file in files_of(&sources.join(part)) {
            let code = fs::read_to_string(&file).unwrap();
            for later in &PARTS[place + 1..] {
                assert!(
                    !code.contains(&format!("crate::{later}")),
                    "{file:?} uses {later}"
                );
            }
            let has_vector_code = code.contains("target_feature") || code.contains("std::arch");
            assert!(*part == "vector" || !has_vector_code, "{file:?}");
        }
    }
}
