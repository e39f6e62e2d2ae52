//! A temporary folder in which `fgdb` runs, with a store.

use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;

use fgdb_host::{ToDrop, Workspace};
pub(crate) use fgdb_tests::sandbox::*;
use serde_json::Value;

use crate::interfaces::rust_library::config;
use crate::support::build::{product, repo};

const BLOCK_HEAD: &str = "\
import argparse, os, shutil, subprocess, sys, time
from pathlib import Path
parser = argparse.ArgumentParser()
parser.add_argument('-i', nargs='+', default=[])
parser.add_argument('-o')
args, rest = parser.parse_known_args()
inputs = [Path(i) for i in args.i]
out = Path(args.o)
home = out.resolve().parents[2]
";

/// The current folder of its commands. Their store is `store` in it.
pub(crate) struct Sandbox(fgdb_tests::sandbox::Sandbox);

impl Deref for Sandbox {
    type Target = fgdb_tests::sandbox::Sandbox;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        let variables = vec![("FGDB_STORE", "store"), ("FGDB_PYTHON", python())];
        Self(fgdb_tests::sandbox::Sandbox::with_variables(variables))
    }

    /// With the Python block `double` registered.
    pub(crate) fn with_double() -> Self {
        let sandbox = Self::new();
        copy_tree(&repo("docs/examples/double"), &sandbox.path("double"));
        sandbox.fgdb(&["add-block", "-f", "double"]).ok();
        sandbox
    }

    pub(crate) fn fgdb_command(&self, args: &[&str]) -> Command {
        self.command(product("fgdb"), args)
    }

    pub(crate) fn fgdb(&self, args: &[&str]) -> Ended {
        self.fgdb_command(args).finish()
    }

    #[track_caller]
    pub(crate) fn json(&self, args: &[&str]) -> Vec<Value> {
        self.fgdb_command(&["--json"])
            .args(args)
            .finish()
            .ok()
            .json()
    }

    pub(crate) fn run(&self, operations: &str) -> Ended {
        self.fgdb(&["run", "-e", operations])
    }

    #[track_caller]
    pub(crate) fn runs(&self, operations: &str) -> Vec<Value> {
        self.json(&["run", "-e", operations])
    }

    #[track_caller]
    pub(crate) fn cat(&self, reference: &str) -> String {
        self.fgdb(&["cat", reference]).ok().out
    }

    /// The names of the blocks, in order.
    pub(crate) fn names(&self) -> Vec<String> {
        column(&self.json(&["list"]), "name")
    }

    pub(crate) fn graphs(&self) -> Value {
        self.json(&["graph", "--format", "json"]).remove(0)
    }

    /// Makes the folder of a Python block whose body has `args`, `rest`, `inputs` and `out`, and
    /// `home`: the folder that holds the store.
    pub(crate) fn write_python_block(&self, name: &str, body: &str) {
        self.write_script(&format!("{name}/func.py"), body);
    }

    /// Writes a single script with such a body.
    pub(crate) fn write_script(&self, path: &str, body: &str) {
        self.write(path, format!("{BLOCK_HEAD}{}", dedent(body)));
    }

    /// Runs with `--reuse`, and returns the names of the steps that were computed.
    #[track_caller]
    pub(crate) fn computed(&self, args: &[&str]) -> Vec<String> {
        let mut steps = self.json(&[&["run", "--reuse"], args].concat());
        steps.retain(|step| step["status"] == "ok");
        column(&steps, "name")
    }

    /// Makes such a block, and registers it.
    pub(crate) fn python_block(&self, name: &str, body: &str) -> Value {
        self.write_python_block(name, body);
        self.json(&["add-block", "-f", name]).remove(0)
    }

    /// Does what every command that writes does first, by dropping no block.
    pub(crate) fn clean_up(&self) {
        let workspace = Workspace::open(&self.path("store"), config()).unwrap();
        let nothing = ToDrop::Blocks(Vec::new());
        workspace.drop_blocks(nothing, &()).unwrap();
    }

    /// The store verifies, and holds nothing but its own files, its blocks and failed steps' files.
    #[track_caller]
    pub(crate) fn assert_clean(&self) {
        self.fgdb(&["verify"]).ok();
        let mut expected = column(&self.json(&["list"]), "code");
        expected.extend(
            [
                ".fgdb-staging",
                ".gitattributes",
                ".gitignore",
                "fgdb.journal",
            ]
            .map(String::from),
        );
        expected.sort();
        let mut present = listing(&self.path("store"));
        present.retain(|name| {
            ![".fgdb-dropped", ".fgdb-failed", "fgdb.sqlite"].contains(&name.as_str())
        });
        assert_eq!(present, expected);
        assert_eq!(listing(&self.path("store/.fgdb-staging")), [""; 0]);
    }
}

pub(crate) fn file_of(block: &Value, file: &str) -> PathBuf {
    Path::new(text(block, "path")).join(file)
}

/// The folder in which an error says that a step's output is kept.
#[track_caller]
pub(crate) fn kept_in(error: &str) -> PathBuf {
    let (_, rest) = error.split_once(" is kept in ").expect(error);
    rest.split([',', '\n']).next().unwrap().into()
}

/// Overwrites a read-only file.
pub(crate) fn tamper(path: &Path, content: &str) {
    fs::remove_file(path).unwrap();
    fs::write(path, content).unwrap();
}
