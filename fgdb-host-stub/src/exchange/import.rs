//! Adopts a store of the Python FGDB in place. Only the index is written.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde::Serialize;

use crate::exchange::pickle::{OldNode, Pickle, read_pickle};
use crate::model::block::{Block, Category, Edge, FileRecord};
use crate::model::config::Config;
use crate::model::error::Result;
use crate::model::name;
use crate::model::observer::Observer;
use crate::model::run::Run;
use crate::store::{Roots, Store};
use crate::system::folder;

/// What an import did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Imported {
    /// How many blocks it adopted.
    pub imported: usize,
    /// How many an earlier import had adopted.
    pub already_imported: usize,
    /// The codes of the folders that the pickle lacks. They are left alone.
    pub unrecorded_folders: Vec<String>,
    /// The codes of the records whose folder is gone. They are left out.
    pub missing_folders: Vec<String>,
}

pub(crate) fn import(root: &Path, config: &Config, observer: &dyn Observer) -> Result<Imported> {
    let pickle = read_pickle(root, config)?;
    let roots = Roots {
        mg: pickle.mg.root()?,
        og: pickle.og.root()?,
    };
    let existing = Store::exists(root).then(|| Store::open(root)).transpose()?;

    let mut report = Imported {
        imported: 0,
        already_imported: 0,
        unrecorded_folders: vec![],
        missing_folders: vec![],
    };
    let (mut blocks, mut seen) = (Vec::new(), HashSet::new());
    for node in pickle.mg.nodes.iter().chain(&pickle.og.nodes) {
        if node.category == Category::Root || !seen.insert(&node.code) {
            continue;
        }
        if existing
            .as_ref()
            .map(|store| store.by_code(&node.code))
            .transpose()?
            .flatten()
            .is_some()
        {
            report.already_imported += 1;
        } else if root.join(&node.code).is_dir() {
            blocks.push(adopt(root, node, observer)?);
        } else {
            report.missing_folders.push(node.code.clone());
        }
    }
    report.imported = blocks.len();

    let fill = |store: &Store| record(store, &pickle, &roots, &blocks);
    let created = existing.is_none() && Store::create(root, &roots, fill)?;
    let store = existing.map_or_else(|| Store::open(root), Ok)?;
    if !created {
        store.write(|| fill(&store))?;
    }
    report.unrecorded_folders = store.stray_folders()?;
    Ok(report)
}

fn adopt(root: &Path, node: &OldNode, observer: &dyn Observer) -> Result<(Block, Vec<FileRecord>)> {
    let path = root.join(&node.code);
    let (entries, odd) = folder::imported_files(&path)?;
    for entry in odd {
        observer.warning(&format!(
            "{}/{} is no file with a UTF-8 name, so it is not verified",
            node.code, entry.name
        ));
    }
    let files: Vec<_> = entries
        .iter()
        .map(|entry| entry.record(observer))
        .collect::<Result<_>>()?;
    // The id is the name and then the time in seconds.
    let second = node
        .id
        .strip_prefix(&node.name)
        .and_then(|second| second.parse().ok());
    let created = second
        .and_then(|second| jiff::Timestamp::from_second(second).ok())
        .map(|time| time.to_string());
    Ok((
        Block {
            imported: true,
            ..Block::new(&node.name, &node.code, node.category, path, &files, created)
        },
        files,
    ))
}

/// Within a transaction: records the blocks in their order, each with the run that its edges show.
fn record(
    store: &Store,
    pickle: &Pickle,
    roots: &Roots,
    blocks: &[(Block, Vec<FileRecord>)],
) -> Result {
    let mut incoming: HashMap<&String, Vec<Edge>> = HashMap::new();
    for (from, to, function) in &pickle.og.edges {
        incoming.entry(to).or_default().push(Edge {
            from: from.clone(),
            to: to.clone(),
            function: function.clone(),
        });
    }
    let order: HashMap<_, _> = pickle
        .mg
        .nodes
        .iter()
        .map(|node| &node.code)
        .zip(0..)
        .collect();
    for (block, files) in blocks {
        if store.by_code(&block.code)?.is_some() {
            continue;
        }
        let edges = incoming.remove(&block.code).unwrap_or_default();
        // A code that was given out twice in one second has the edges of both uses. The run is made of
        // those from earlier blocks; the others are kept for the graph alone, so no lineage has a cycle.
        let was_added = edges
            .iter()
            .any(|edge| edge.from == roots.og && edge.function.is_none());
        let function = edges
            .iter()
            .find_map(|edge| edge.function.clone())
            .filter(|_| !was_added);
        let mut inputs = Vec::new();
        for edge in &edges {
            match store.by_code(&edge.from)? {
                Some(input) if function.is_some() && edge.function == function => {
                    inputs.push(input)
                }
                _ if edge.from == roots.og => {}
                _ => store.insert_imported_edge("og", edge)?,
            }
        }
        let block = store.insert_block(block.clone(), files)?;
        // A block whose folder came back after a later version was imported does not take the name
        // back, and one whose name cannot be written is reached by its code.
        if let Ok(name) = name::checked(&block.name)
            && store
                .by_name(block.category, &name)?
                .is_none_or(|current| order.get(&current.code) < order.get(&block.code))
        {
            store.bind(&name, &block)?;
        }
        if let Some(function) = function.filter(|_| block.category == Category::Data) {
            let run = Run {
                finished: block.created.clone(),
                ..Run::new(&block.name, &function, &inputs)
            };
            store.insert_run(&run, Some(&block), None)?;
        }
    }
    let mut loops = pickle.mg.edges.iter().filter(|(from, to, _)| from == to);
    loops.try_for_each(|(code, ..)| {
        store.insert_imported_edge(
            "mg",
            &Edge {
                from: code.clone(),
                to: code.clone(),
                function: None,
            },
        )
    })
}
