//! Adopts a store of the Python FGDB in place. None of its files is changed.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::Path;

use fgdb_store::files::folder;
use fgdb_store::records::{Category, Edge, NewBlock, Params, Roots};
use fgdb_store::{Adoption, Reader, Result, Store, unrecorded_folders};
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::observer::Observer;
use crate::python_fgdb::pickle::{OldNode, Pickle};

/// The func.py that `fgdb wrap` makes saves its parameters in this file of each result.
const PARAMETERS_FILE: &str = "fgdb-parameters.json";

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
    /// For the code of each imported result, the parameters that a wrapped block has saved in it.
    pub parameters: BTreeMap<String, Params>,
}

/// What a pickle has that is not adopted now.
#[derive(Default)]
struct LeftOut {
    already_imported: usize,
    missing_folders: Vec<String>,
}

pub(crate) fn import(root: &Path, config: &Config, observer: &dyn Observer) -> Result<Imported> {
    let pickle = Pickle::read(root, &config.python)?;
    let mut left_out = LeftOut::default();
    let find = |existing: Option<&Reader>| survey(root, &pickle, existing, &mut left_out, observer);
    let (store, adoption) = Store::adopt(root, config.wait_observer.clone(), find, &observer)?;
    let store = store.latest()?;
    for new in &adoption.blocks {
        warn_of_uncertain_inputs(store, &new.block.code, observer)?;
    }
    Ok(Imported {
        imported: adoption.blocks.len(),
        already_imported: left_out.already_imported,
        unrecorded_folders: unrecorded_folders(store, &observer)?.strays,
        missing_folders: left_out.missing_folders,
        parameters: adoption.params.into_iter().collect(),
    })
}

/// The blocks of the pickle in `root` that the store lacks, for a repair.
pub(crate) fn blocks_to_adopt(
    root: &Path,
    existing: Option<&Reader>,
    config: &Config,
    observer: &dyn Observer,
) -> Result<Adoption> {
    let pickle = Pickle::read(root, &config.python)?;
    survey(root, &pickle, existing, &mut LeftOut::default(), observer)
}

fn survey(
    root: &Path,
    pickle: &Pickle,
    existing: Option<&Reader>,
    left_out: &mut LeftOut,
    observer: &dyn Observer,
) -> Result<Adoption> {
    let mut adoption = history_of(pickle)?;
    let mut seen = HashSet::new();
    for node in pickle.nodes() {
        if node.category == Category::Root || !seen.insert(&node.code) {
            continue;
        }
        if let Some(store) = existing
            && store.by_code(&node.code)?.is_some()
        {
            left_out.already_imported += 1;
        } else if root.join(&node.code).is_dir() {
            adoption.blocks.push(hash_block(root, node, observer)?);
            if let Some(params) = saved_params(root, &node.code) {
                adoption.params.insert(node.code.clone(), params);
            }
        } else {
            left_out.missing_folders.push(node.code.clone());
        }
    }
    Ok(adoption)
}

/// The parameters that a wrapped block has left in this very result. Another function may have
/// copied the file from its input.
fn saved_params(root: &Path, code: &str) -> Option<Params> {
    #[derive(Deserialize)]
    struct Record {
        result: String,
        parameters: Params,
    }
    let json = fs::read(root.join(code).join(PARAMETERS_FILE)).ok()?;
    let record: Record = serde_json::from_slice(&json).ok()?;
    (record.result == code).then_some(record.parameters)
}

fn warn_of_uncertain_inputs(store: &Reader, code: &str, observer: &dyn Observer) -> Result {
    if let Some(block) = store.by_code(code)?
        && let Some(run) = store.origin(&block)?
    {
        for name in &run.uncertain_inputs {
            observer.warning(&format!(
                "`{name}` had several versions when {block} was made from it, and the Python FGDB \
                 may have recorded the oldest in place of the one that it used"
            ));
        }
    }
    Ok(())
}

/// An `Adoption` with the pickle's roots, order and edges. The caller adds the blocks.
fn history_of(pickle: &Pickle) -> Result<Adoption> {
    let mut incoming: HashMap<String, Vec<Edge>> = HashMap::new();
    for edge in pickle.og.edges() {
        incoming.entry(edge.to.clone()).or_default().push(edge);
    }
    let codes = pickle.mg.nodes.iter().map(|node| node.code.clone());
    Ok(Adoption {
        roots: Roots {
            mg: pickle.mg.root_code()?,
            og: pickle.og.root_code()?,
        },
        blocks: Vec::new(),
        params: HashMap::new(),
        order: codes.zip(0..).collect(),
        incoming,
        loops: pickle
            .mg
            .edges()
            .filter(|edge| edge.from == edge.to)
            .collect(),
    })
}

fn hash_block(root: &Path, node: &OldNode, observer: &dyn Observer) -> Result<NewBlock> {
    let path = root.join(&node.code);
    let found = folder::imported_files(&path)?;
    for entry in &found.unrecordable {
        observer.warning(&format!(
            "{}/{} is no file with a UTF-8 name, so it is not verified",
            node.code, entry.name
        ));
    }
    let mut files = Vec::new();
    for entry in &found.files {
        files.push(entry.record(&observer)?);
    }
    let mut new = NewBlock::new(&node.name, node.category, path, files);
    new.block.created = node.created();
    new.block.imported = true;
    Ok(new)
}
