//! Reads the graphs of an fgdb.pickle.

use crate::model::block::Category;
use crate::model::config::Config;
use crate::model::error::{Error, Result};
use crate::model::name;
use crate::store::PICKLE_FILE;
use crate::worker::protocol::no_interpreter;
use serde::Deserialize;
use std::path::Path;
use std::process::{Command, Stdio};

/// What assets/read_pickle.py prints.
#[derive(Deserialize)]
pub(super) struct Pickle {
    pub(super) mg: OldGraph,
    pub(super) og: OldGraph,
}

#[derive(Deserialize)]
pub(super) struct OldGraph {
    pub(super) nodes: Vec<OldNode>,
    pub(super) edges: Vec<(String, String, Option<String>)>,
}

#[derive(Deserialize)]
pub(super) struct OldNode {
    pub(super) code: String,
    pub(super) name: String,
    pub(super) category: Category,
    pub(super) id: String,
}

/// Python's own Unpickler reads the graphs' cycles, on which serde-pickle fails or loses codes.
pub(super) fn read_pickle(root: &Path, config: &Config) -> Result<Pickle> {
    let path = root.join(PICKLE_FILE);
    if !path.is_file() {
        return Err(
            Error::new(format!("there is no {PICKLE_FILE} in {}", root.display())).with_hint(
                "run `fgdb import` in a folder of the Python FGDB, or name one with --store",
            ),
        );
    }
    let output = Command::new(&config.python)
        .args(["-I", "-c", include_str!("../../assets/read_pickle.py")])
        .arg(&path)
        .stdin(Stdio::null())
        .output()
        .map_err(|error| no_interpreter(&config.python, &error))?;
    let unreadable =
        |cause: &str| Error::new(format!("cannot read {}: {}", path.display(), cause.trim()));
    if !output.status.success() {
        return Err(unreadable(&String::from_utf8_lossy(&output.stderr)));
    }
    let pickle: Pickle =
        serde_json::from_slice(&output.stdout).map_err(|error| unreadable(&error.to_string()))?;
    match pickle
        .mg
        .nodes
        .iter()
        .chain(&pickle.og.nodes)
        .find(|node| !name::is_code(&node.code))
    {
        Some(node) => Err(unreadable(&format!("{:?} is not a code", node.code))),
        None => Ok(pickle),
    }
}

impl OldGraph {
    pub(super) fn root(&self) -> Result<String> {
        let root = self
            .nodes
            .iter()
            .find(|node| node.category == Category::Root);
        Ok(root
            .ok_or_else(|| Error::new(format!("a graph in {PICKLE_FILE} has no root")))?
            .code
            .clone())
    }
}
