//! Repairs a store from its block folders, and from the Python FGDB's pickle if it has one.

use std::path::{Path, PathBuf};

use fgdb_store::integrity::damage::Damage;
use fgdb_store::model::block::Block;
use fgdb_store::model::error::Result;
use fgdb_store::recovery::rebuild::MissingBlocks;
use fgdb_store::recovery::take_in::Unindexed;
use fgdb_store::{PICKLE_FILE, Store};
use serde::Serialize;

use crate::config::Config;
use crate::observer::Observer;
use crate::python_fgdb::import::survey;
use crate::python_fgdb::pickle::Pickle;

/// What a repair did. Failed runs, and names that were bound by reuse, are only ever in the index,
/// so those that it had lost stay lost.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Repaired {
    /// The index was gone or damaged, and a new one was made.
    pub rebuilt: bool,
    /// How many blocks were taken into the index.
    pub recovered: usize,
    /// How many of them had recorded no hashes, so that their files were taken as they are now.
    pub hashed_anew: usize,
    /// The blocks whose run is lost: they are of format 1, their system.json was changed, or an
    /// input's folder is gone.
    pub without_history: Vec<Block>,
    /// Where the index from before is kept, if it was changed.
    pub old_index: Option<PathBuf>,
    /// The empty folders and executable bits that were put back.
    pub mended: Vec<Damage>,
    /// The blocks whose drop the index had lost.
    pub dropped_again: Vec<Block>,
    /// The dropped blocks of which something is left. A repair erases nothing.
    pub unfinished_drops: Vec<Block>,
    /// Folders that are named like a block but are none. They are left alone.
    pub stray_folders: Vec<String>,
}

pub(crate) fn repair(root: &Path, config: &Config, observer: &dyn Observer) -> Result<Repaired> {
    let has_pickle = root.join(PICKLE_FILE).is_file();
    let mut sound = None;
    if Store::exists(root) || !has_pickle {
        sound = Store::open_if_sound(root, config.wait_observer.clone(), &observer)?;
    }
    let Unindexed { blocks, strays } = Unindexed::find(root, sound.as_deref(), &observer)?;
    let mut imported = None;
    if has_pickle && (sound.is_none() || !strays.is_empty()) {
        let pickle = Pickle::read(root, &config.python)?;
        imported = Some(survey(root, &pickle, sound.as_deref(), observer)?.adoption);
    }
    let missing = MissingBlocks::new(blocks, imported, &observer)?;
    let recovered = match &sound {
        Some(store) => store.complete(&missing)?,
        None => Store::rebuild(root, &missing)?,
    };
    // An input that has come back must stand before its results, which takes a new index.
    if sound.is_some()
        && recovered.count > 0
        && Store::open_if_sound(root, config.wait_observer.clone(), &observer)?.is_none()
    {
        drop(sound);
        return repair(root, config, observer);
    }

    let store = Store::open(root, config.wait_observer.clone())?;
    let count_before = store.block_count()?;
    store.clean_up(&observer)?;
    let from_stages = (store.block_count()? - count_before) as usize;
    Ok(Repaired {
        dropped_again: store.repair_drops(&observer)?,
        unfinished_drops: store.unfinished_drops()?,
        rebuilt: sound.is_none(),
        recovered: recovered.count + from_stages,
        hashed_anew: missing.undescribed_count(),
        without_history: recovered.without_history,
        old_index: recovered.old_index,
        mended: store.mend_structures(&observer)?,
        stray_folders: Unindexed::find(root, Some(&store), &observer)?.strays,
    })
}
