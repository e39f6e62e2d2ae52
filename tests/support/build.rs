//! Builds what the tests run: the products, and blocks in C and in Rust.

use std::collections::HashMap;
use std::env::consts::{DLL_EXTENSION, DLL_PREFIX, DLL_SUFFIX, EXE_EXTENSION, EXE_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use serde_json::Value;

use crate::sandbox::{Ended, Finish, Sandbox, copy_tree};

pub fn repo(path: &str) -> PathBuf {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR"));
    tests.parent().unwrap().join(path)
}

pub fn fixture(path: &str) -> PathBuf {
    repo("tests/fixtures").join(path)
}

fn scratch(path: &str) -> PathBuf {
    target_folder().join("tmp").join(path)
}

/// A test's program lies in `debug/deps` there.
fn target_folder() -> PathBuf {
    let program = env::current_exe().unwrap();
    program.ancestors().nth(3).unwrap().into()
}

/// A command, a shared library or a Rust library of the workspace's build, by its target's name.
pub fn product(name: &str) -> &'static Path {
    static BUILT: LazyLock<HashMap<String, PathBuf>> = LazyLock::new(build_workspace);
    &BUILT[name]
}

/// `cargo test` builds no binary of another package, so the tests ask Cargo for them. Naming this
/// suite too selects the features that `cargo test` selected, so that nothing is built twice.
fn build_workspace() -> HashMap<String, PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(repo(""));
    cargo.args(["build", "--lib", "--bins", "--test", "suite"]);
    // The plugin's own tests build nothing of the full host.
    if env::var("CARGO_PKG_NAME").is_ok_and(|tested| tested == env!("CARGO_PKG_NAME")) {
        cargo.args([
            "-p",
            "f0-plugin",
            "-p",
            "fgdb-host-stub",
            "-p",
            "fgdb-tests",
        ]);
    } else {
        cargo.arg("--workspace");
    }
    cargo.arg("--message-format=json-render-diagnostics");
    cargo.arg("--target-dir").arg(target_folder());
    cargo
        .finish()
        .ok()
        .json()
        .iter()
        .filter_map(artefact)
        .collect()
}

/// The target's name and its file, if this message of Cargo's reports one.
fn artefact(message: &Value) -> Option<(String, PathBuf)> {
    let extension = match message["target"]["kind"][0].as_str()? {
        "bin" => EXE_EXTENSION,
        "cdylib" => DLL_EXTENSION,
        "lib" => "rlib",
        _ => return None,
    };
    let name = message["target"]["name"].as_str()?;
    let files = message["filenames"].as_array()?;
    let mut files = files.iter().filter_map(Value::as_str).map(PathBuf::from);
    let file = files.find(|file| file.extension().unwrap_or_default() == extension)?;
    Some((name.to_owned(), file))
}

/// A crate outside the workspace. It is compiled by rustc against the libraries of the workspace's
/// build, since Cargo would select other features for it and build them all again.
struct Crate<'a> {
    name: &'a str,
    /// `bin`, `cdylib`, `rlib` or `test`.
    kind: &'a str,
    source: PathBuf,
    dependencies: &'a [(&'a str, &'a Path)],
}

impl Crate<'_> {
    /// Builds it in a scratch folder of that name.
    fn build(self, folder: &str) -> PathBuf {
        let name = self.name;
        let file = match self.kind {
            "bin" | "test" => format!("{name}{EXE_SUFFIX}"),
            "cdylib" => library_file(name),
            _ => format!("lib{name}.rlib"),
        };
        let folder = scratch(folder);
        let mut rustc = Command::new(Path::new(env!("CARGO")).with_file_name("rustc"));
        rustc.env("CARGO_PKG_NAME", name.replace('_', "-"));
        rustc.env("CARGO_PKG_VERSION", "1.0.0");
        rustc.args(["--edition", "2024", "-Cstrip=debuginfo"]);
        rustc.args(["--crate-name", name]);
        match self.kind {
            "test" => rustc.arg("--test"),
            kind => rustc.args(["--crate-type", kind]),
        };
        rustc.arg("--out-dir").arg(&folder).arg(&self.source);
        rustc.arg("-L").arg(product("serde").parent().unwrap());
        for (dependency, library) in self.dependencies {
            rustc.arg("--extern");
            rustc.arg(format!("{dependency}={}", library.display()));
        }
        rustc.finish().ok();
        folder.join(file)
    }
}

/// Runs the `f0` command with these words.
pub fn f0(sandbox: &Sandbox, args: &str) -> Ended {
    sandbox
        .command(product("f0"), &[])
        .args(args.split_whitespace())
        .finish()
}

/// docs/examples/f1.
pub fn f1() -> &'static Path {
    static BUILT: LazyLock<PathBuf> = LazyLock::new(|| f1_as("cdylib"));
    &BUILT
}

pub fn f1_as(kind: &str) -> PathBuf {
    let example = Crate {
        name: "f1",
        kind,
        source: repo("docs/examples/f1/src/lib.rs"),
        dependencies: &[("fgdb_block", product("fgdb_block"))],
    };
    example.build(&format!("f1-{kind}"))
}

/// docs/examples/rust-host.
pub fn rust_host() -> PathBuf {
    let example = Crate {
        name: "rust_host",
        kind: "bin",
        source: repo("docs/examples/rust-host/src/main.rs"),
        dependencies: &[("fgdb_loader", product("fgdb_loader"))],
    };
    example.build("rust-host")
}

/// A block in the fixtures, on the given build of the contract.
fn rust_block(source: &str, contract: &Path, folder: &str) -> PathBuf {
    let block = Crate {
        name: "block",
        kind: "cdylib",
        source: fixture(source),
        dependencies: &[("fgdb_block", contract)],
    };
    block.build(folder)
}

/// A copy of `fgdb-block`, from the folder of its sources.
fn contract(sources: &Path, folder: &str) -> PathBuf {
    let contract = Crate {
        name: "fgdb_block",
        kind: "rlib",
        source: sources.join("lib.rs"),
        dependencies: &["abi_stable", "serde", "serde_json"].map(|name| (name, product(name))),
    };
    contract.build(folder)
}

/// `y=double(x)`, which the sample operation files call.
pub fn double() -> PathBuf {
    rust_block("rust-block/src/double.rs", product("fgdb_block"), "double")
}

pub fn rust_block_that_panics() -> PathBuf {
    rust_block("rust-block/src/lib.rs", product("fgdb_block"), "panics")
}

#[cfg(target_os = "linux")]
pub fn rust_block_that_aborts() -> PathBuf {
    rust_block("rust-block/src/aborts.rs", product("fgdb_block"), "aborts")
}

/// The frozen block, on its own copy of `fgdb-block` 1.0.0.
pub fn rust_block_of_the_first_release() -> PathBuf {
    let contract = contract(&fixture("rust-v1/fgdb-block/src"), "frozen");
    rust_block("rust-v1/src/lib.rs", &contract, "frozen")
}

/// A Rust block on a copy of the contract in which `FgdbRequest::input_count` is signed.
pub fn rust_block_with_changed_field() -> &'static Path {
    static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
        let sources = scratch("changed/src");
        copy_tree(&fixture("rust-v1/fgdb-block/src"), &sources);
        for (file, old, new) in [
            ("abi.rs", "pub input_count: usize", "pub input_count: isize"),
            (
                "glue.rs",
                "request.input_count",
                "request.input_count as usize",
            ),
        ] {
            let text = fs::read_to_string(sources.join(file)).unwrap();
            assert!(text.contains(old));
            fs::write(sources.join(file), text.replace(old, new)).unwrap();
        }
        rust_block(
            "rust-block/src/lib.rs",
            &contract(&sources, "changed"),
            "changed",
        )
    });
    &BUILT
}

/// Windows has them from MinGW.
pub const CC: &str = if cfg!(windows) { "gcc" } else { "cc" };
pub const CXX: &str = if cfg!(windows) { "g++" } else { "c++" };

pub fn compiler(name: &str) -> Command {
    let mut command = Command::new(name);
    command.args(["-Wall", "-Wextra", "-Werror"]);
    command.arg("-I").arg(repo("include"));
    command
}

/// The file name of a shared library on this system.
pub fn library_file(name: &str) -> String {
    format!("{DLL_PREFIX}{name}{DLL_SUFFIX}")
}

pub fn c_library(source: &Path, output: PathBuf, flags: &[String]) -> PathBuf {
    let mut cc = compiler(CC);
    cc.args(["-shared", "-fPIC", "-fvisibility=hidden"]);
    cc.arg(source).args(flags).arg("-o").arg(&output);
    cc.finish().ok();
    output
}

/// tests/fixtures/native/faulty.c with one fault.
pub fn faulty(folder: &Path, fault: &str) -> String {
    let flags = [
        format!("-DFAULT={fault}"),
        format!("-DFAULT_{fault}"),
        "-lm".into(),
    ];
    let output = folder.join(library_file(fault));
    let library = c_library(&fixture("native/faulty.c"), output, &flags);
    library.to_str().unwrap().into()
}
