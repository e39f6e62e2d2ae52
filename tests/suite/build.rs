//! Builds what the tests run: the products, and blocks in C and in Rust.

use std::collections::HashMap;
use std::env::consts::{DLL_EXTENSION, EXE_EXTENSION};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex};

use serde_json::Value;

use crate::sandbox::{Finish, copy_tree};

pub(crate) fn repo(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

pub(crate) fn fixture(path: &str) -> PathBuf {
    repo("tests/fixtures").join(path)
}

/// A clean `cargo test` builds no binary of another package, so the tests ask Cargo for them.
pub(crate) fn product(name: &str) -> &'static Path {
    static BUILT: LazyLock<HashMap<String, PathBuf>> =
        LazyLock::new(|| cargo_build(&repo(""), &["--workspace"]));
    &BUILT[name]
}

/// Each binary and shared library that the build gives, by its target's name.
fn cargo_build(folder: &Path, args: &[&str]) -> HashMap<String, PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(folder).args(["build", "--message-format=json-render-diagnostics"]).args(args);
    cargo.arg("--target-dir").arg(Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap());
    let artefact = |message: Value| {
        let extension = match message["target"]["kind"][0].as_str()? {
            "bin" => EXE_EXTENSION,
            "cdylib" => DLL_EXTENSION,
            _ => return None,
        };
        let mut files =
            message["filenames"].as_array()?.iter().map(|file| PathBuf::from(file.as_str().unwrap()));
        let file = files.find(|file| file.extension().unwrap_or_default() == extension)?;
        Some((message["target"]["name"].as_str()?.to_owned(), file))
    };
    cargo.finish().ok().json().into_iter().filter_map(artefact).collect()
}

/// Builds a copy of a crate as a workspace of its own, on our contract or on `contract`.
fn outside(source: &str, name: &str, contract: &Path) -> PathBuf {
    static BUILT: Mutex<Vec<(String, PathBuf)>> = Mutex::new(Vec::new());
    let mut built = BUILT.lock().unwrap();
    if let Some((_, path)) = built.iter().find(|(known, _)| known == name) {
        return path.clone();
    }
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    copy_tree(&repo(source).join("src"), &folder.join("src"));
    let own_name = source.rsplit('/').next().unwrap();
    let manifest = fs::read_to_string(repo(source).join("Cargo.toml")).unwrap();
    let manifest = manifest
        .replace(&format!("name = \"{own_name}\""), &format!("name = \"{name}\""))
        .replace("../../../include/fgdb-block", contract.to_str().unwrap())
        .replace("../../../", repo("").to_str().unwrap());
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    // With the workspace's versions and profile, most dependencies are already built.
    fs::copy(repo("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    let artefacts = cargo_build(&folder, &["--offline", "--config=profile.dev.debug='line-tables-only'"]);
    built.push((name.into(), artefacts.into_values().next().unwrap()));
    built.last().unwrap().1.clone()
}

pub(crate) fn rust_crate(source: &str) -> PathBuf {
    outside(source, source.rsplit('/').next().unwrap(), &repo("include/fgdb-block"))
}

/// A Rust block on a copy of the contract in which `FgdbRequest::input_count` is signed.
pub(crate) fn rust_block_with_changed_field() -> &'static Path {
    static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
        let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("changed-contract");
        let contract = root.join("include/fgdb-block");
        copy_tree(&repo("include/fgdb-block"), &contract);
        fs::copy(repo("Cargo.toml"), root.join("Cargo.toml")).unwrap();
        for (file, old, new) in [
            ("src/abi.rs", "pub input_count: usize", "pub input_count: isize"),
            ("src/glue.rs", "request.input_count", "request.input_count as usize"),
        ] {
            let text = fs::read_to_string(contract.join(file)).unwrap();
            assert!(text.contains(old));
            fs::write(contract.join(file), text.replace(old, new)).unwrap();
        }
        outside("tests/fixtures/rust-block", "changed-block", &contract)
    });
    &BUILT
}

pub(crate) fn compiler(name: &str) -> Command {
    let mut command = Command::new(name);
    command.args(["-Wall", "-Wextra", "-Werror", "-I"]).arg(repo("include"));
    command
}

pub(crate) fn c_library(source: &Path, output: PathBuf, flags: &[String]) -> PathBuf {
    let mut cc = compiler("cc");
    cc.args(["-shared", "-fPIC", "-fvisibility=hidden"]).args(flags).arg(source).arg("-o").arg(&output);
    cc.finish().ok();
    output
}

/// tests/fixtures/native/faulty.c with one fault.
pub(crate) fn faulty(folder: &Path, fault: &str) -> String {
    let flags = [format!("-DFAULT=\"{fault}\""), format!("-DFAULT_{fault}")];
    c_library(&fixture("native/faulty.c"), folder.join(format!("{fault}.so")), &flags)
        .to_str()
        .unwrap()
        .into()
}
