//! The plugin, the contract and the stub stand without the full host.

use std::collections::BTreeSet;
use std::process::Command;

use fgdb_tests::build::repo;
use fgdb_tests::sandbox::Finish;

/// The name and version of each crate that these kinds of dependency lead to from a package.
fn crates_behind(package: &str, kinds: &str) -> BTreeSet<String> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(repo(""));
    cargo.args(["tree", "--locked", "--prefix=none", "--edges", kinds]);
    let tree = cargo.args(["--package", package]).finish().ok().out;
    let lines = tree.lines().map(|line| line.trim_end_matches(" (*)"));
    lines.map(String::from).collect()
}

fn has(crates: &BTreeSet<String>, name: &str) -> bool {
    crates.iter().any(|one| one.split(' ').next() == Some(name))
}

#[test]
fn no_crate_outside_the_full_host_depends_on_it() {
    for package in [
        "fgdb-block",
        "f0-core",
        "f0-plugin",
        "fgdb-loader",
        "fgdb-host-stub",
        "fgdb-tests",
    ] {
        let crates = crates_behind(package, "normal,build,dev");
        assert!(has(&crates, package));
        for part in ["fgdb-host", "fgdb-store", "fgdb-host-tests"] {
            assert!(!has(&crates, part), "{package} depends on {part}");
        }
    }
}

#[test]
fn the_loader_brings_few_crates_and_neither_it_nor_the_stub_compiles_c() {
    let of_loader = crates_behind("fgdb-loader", "normal,build");
    assert!(of_loader.len() < 55, "{of_loader:#?}");
    let of_stub = crates_behind("fgdb-host-stub", "normal,build");
    assert!(has(&of_stub, "fgdb-loader") && has(&of_stub, "libloading"));
    assert!(!has(&of_stub, "cc"));
}
