//! Reads the graphs of an fgdb.pickle.
//!
//! Python's own Unpickler does the reading. serde-pickle fails on the graphs' cycles, or loses
//! codes.

use std::path::Path;
use std::process::{Child, Command, Stdio};

use fgdb_store::places::PICKLE_FILE;
use fgdb_store::records::{Category, Edge};
use fgdb_store::syntax::name;
use fgdb_store::{Error, Result};
use serde::Deserialize;

use crate::platform;
use crate::script::python::failure::{no_interpreter, refuse_placeholder};

const READER: &str = include_str!("read_pickle.py");

/// What the reader prints.
#[derive(Deserialize)]
pub(crate) struct Pickle {
    pub(super) mg: OldGraph,
    pub(super) og: OldGraph,
}

#[derive(Deserialize)]
pub(super) struct OldGraph {
    pub(super) nodes: Vec<OldNode>,
    edges: Vec<OldEdge>,
}

#[derive(Deserialize)]
pub(super) struct OldNode {
    pub(super) code: String,
    pub(super) name: String,
    pub(super) category: Category,
    id: String,
}

#[derive(Deserialize)]
struct OldEdge {
    from: String,
    to: String,
    function: Option<String>,
}

impl Pickle {
    pub(crate) fn read(root: &Path, python: &Path) -> Result<Self> {
        let path = root.join(PICKLE_FILE);
        if !path.is_file() {
            let message = format!("there is no {PICKLE_FILE} in {}", root.display());
            let hint = "run `fgdb import` in a folder of the Python FGDB, or name one with --store";
            return Err(Error::new(message).with_hint(hint));
        }
        let mut command = Command::new(python);
        command
            .args(["-I", "-c", READER])
            .arg(&path)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let output = platform::spawn(&mut command)
            .and_then(Child::wait_with_output)
            .map_err(|error| no_interpreter(python, &error))?;
        refuse_placeholder(python, output.status)?;

        let unreadable =
            |cause: &str| Error::new(format!("cannot read {}: {}", path.display(), cause.trim()));
        if !output.status.success() {
            return Err(unreadable(&String::from_utf8_lossy(&output.stderr)));
        }
        let pickle: Self = match serde_json::from_slice(&output.stdout) {
            Ok(pickle) => pickle,
            Err(error) => return Err(unreadable(&error.to_string())),
        };
        if let Some(node) = pickle.nodes().find(|node| !name::is_code(&node.code)) {
            return Err(unreadable(&format!("{:?} is not a code", node.code)));
        }
        Ok(pickle)
    }

    /// MG's nodes and then OG's, so most data blocks come twice.
    pub(super) fn nodes(&self) -> impl Iterator<Item = &OldNode> {
        self.mg.nodes.iter().chain(&self.og.nodes)
    }
}

impl OldGraph {
    pub(super) fn root_code(&self) -> Result<String> {
        match self
            .nodes
            .iter()
            .find(|node| node.category == Category::Root)
        {
            Some(root) => Ok(root.code.clone()),
            None => Err(Error::new(format!("a graph in {PICKLE_FILE} has no root"))),
        }
    }

    pub(super) fn edges(&self) -> impl Iterator<Item = Edge> {
        self.edges.iter().map(|edge| Edge {
            from: edge.from.clone(),
            to: edge.to.clone(),
            function: edge.function.clone(),
        })
    }
}

impl OldNode {
    /// When the block was made. Its id is its name and then that time in seconds.
    pub(super) fn created(&self) -> Option<String> {
        let second = self.id.strip_prefix(&self.name)?.parse().ok()?;
        Some(jiff::Timestamp::from_second(second).ok()?.to_string())
    }
}
