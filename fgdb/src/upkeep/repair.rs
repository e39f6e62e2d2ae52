//! Repairs a store from its block folders, and from the Python FGDB's pickle if it has one.

use std::path::{Path, PathBuf};

use fgdb_store::integrity::damage::Damage;
use fgdb_store::model::block::Block;
use fgdb_store::model::error::Result;
use fgdb_store::recovery::repair::MissingBlocks;
use fgdb_store::recovery::unrecorded::Unrecorded;
use fgdb_store::{PICKLE_FILE, Store};
use serde::Serialize;

use crate::config::Config;
use crate::observer::Observer;
use crate::python_fgdb::import::survey;
use crate::python_fgdb::pickle::Pickle;

/// What a repair did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Repaired {
    /// The store had neither a journal nor a sound index of an older format, and its records were
    /// made again from the folders. Failed runs, and names that were bound by reuse, are lost then.
    pub rebuilt: bool,
    /// How many blocks were taken into the journal.
    pub recovered: usize,
    /// How many of them had recorded no hashes, so that their files were taken as they are now.
    pub hashed_anew: usize,
    /// The blocks whose run is lost: they are of format 1, their system.json was changed, or an
    /// input's folder is gone.
    pub without_history: Vec<Block>,
    /// The files of the journal that are lost or damaged, and that the store now goes on without.
    pub given_up: Vec<PathBuf>,
    /// Where the index from before is kept, if it was wrong.
    pub old_index: Option<PathBuf>,
    /// The empty folders and executable bits that were put back.
    pub mended: Vec<Damage>,
    /// The dropped blocks of which something is left. A repair erases nothing.
    pub unfinished_drops: Vec<Block>,
    /// Folders that are named like a block but are none. They are left alone.
    pub stray_folders: Vec<String>,
}

pub(crate) fn repair(root: &Path, config: &Config, observer: &dyn Observer) -> Result<Repaired> {
    let store = Store::at(root, config.wait_observer.clone())?;
    let has_records = store.has_records()?;
    let mut old_index = None;
    if has_records {
        old_index = store.set_wrong_index_aside()?;
    }
    let known = has_records.then_some(&*store);
    let Unrecorded { blocks, strays } = Unrecorded::find(root, known, &observer)?;
    let mut imported = None;
    if root.join(PICKLE_FILE).is_file() && (!has_records || !strays.is_empty()) {
        let pickle = Pickle::read(root, &config.python)?;
        imported = Some(survey(root, &pickle, known, observer)?.adoption);
    }
    let missing = MissingBlocks::new(blocks, imported, &observer)?;
    let count_before = known.map_or(Ok(0), |store| store.block_count())?;
    if !has_records {
        old_index = store.set_index_aside()?;
    }
    let recovered = store.recover(&missing)?;
    store.clean_up_thoroughly(&observer)?;
    Ok(Repaired {
        rebuilt: !has_records,
        recovered: store.block_count()?.saturating_sub(count_before) as usize,
        hashed_anew: missing.undescribed_count(),
        without_history: recovered.without_history,
        given_up: recovered.given_up,
        old_index,
        mended: store.mend_structures(&observer)?,
        unfinished_drops: store.unfinished_drops()?,
        stray_folders: Unrecorded::find(root, Some(&store), &observer)?.strays,
    })
}
