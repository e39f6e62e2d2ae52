//! The library of the crate that is being tested.

use std::env::{self, consts::DLL_EXTENSION};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use serde_json::Value;

use crate::block::NativeBlock;

/// Builds the library of the crate whose test is running, and loads it. `cargo test` by itself
/// does not build a `cdylib`, so a test that only loaded the file would pass on an old one.
///
/// # Panics
///
/// If Cargo has not started the test, or if the library cannot be built or loaded.
pub fn built_block() -> &'static NativeBlock {
    static BLOCK: LazyLock<NativeBlock> = LazyLock::new(|| {
        // SAFETY: The library is the code of the crate that is being tested.
        match unsafe { NativeBlock::load(&build_library()) } {
            Ok(block) => block,
            Err(error) => panic!("cannot load the built library: {error}"),
        }
    });
    &BLOCK
}

fn build_library() -> PathBuf {
    let from_cargo = |name| env::var_os(name).expect("`cargo test` sets this variable");
    let manifest = Path::new(&from_cargo("CARGO_MANIFEST_DIR")).join("Cargo.toml");
    let mut cargo = Command::new(from_cargo("CARGO"));
    cargo.args([
        "build",
        "--quiet",
        "--lib",
        "--message-format=json-render-diagnostics",
    ]);
    cargo.arg("--manifest-path").arg(&manifest);
    if !cfg!(debug_assertions) {
        cargo.arg("--release");
    }
    let built = cargo
        .stderr(Stdio::inherit())
        .output()
        .expect("Cargo can be started");
    assert!(built.status.success(), "Cargo cannot build the library");
    let messages = String::from_utf8_lossy(&built.stdout);
    let library = messages
        .lines()
        .find_map(|line| library_in(line, &manifest));
    library.expect("Cargo.toml has `crate-type = [\"cdylib\"]` under `[lib]`")
}

/// The shared library of the crate with that manifest, if this message of Cargo's reports it.
fn library_in(line: &str, manifest: &Path) -> Option<PathBuf> {
    let message: Value = serde_json::from_str(line).ok()?;
    if Path::new(message["manifest_path"].as_str()?) != manifest {
        return None;
    }
    let files = message["filenames"].as_array()?.iter();
    let mut files = files.filter_map(Value::as_str).map(PathBuf::from);
    files.find(|file| {
        file.extension()
            .is_some_and(|ending| ending == DLL_EXTENSION)
    })
}
