//! What steps add to the stored folders that they read, such as SQLite's `-shm` file or a cache.
//!
//! That is no damage, and no later step may see it. So a run notes each block before its first step
//! reads it, and removes what has been added before each further step and when it ends. If the run
//! is killed, the next command that writes finds the notes, and does that.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::disk::additions::{KnownPaths, remove_entries};
use crate::disk::folder::FolderEntry;
use crate::index::reader::Reader;
use crate::layout::STAGING;
use crate::model::block::Block;
use crate::model::error::Result;
use crate::model::litter::{is_in_cache, is_marked_as_conflict};
use crate::staging::stage_lock::staged_codes;

/// The file of a run's visits, with one on each line. It is in the stage of the run's claims.
pub(crate) const VISITS_FILE: &str = ".fgdb-visits";

/// A run's use of one block, which had no damage when that began.
#[derive(Serialize, Deserialize)]
pub(crate) struct Visit {
    code: String,
    /// The paths of the litter that was there before. It is left alone.
    litter: Vec<String>,
}

impl Visit {
    /// A cache does not count as litter here, since an earlier step may have left it.
    pub(super) fn begin(store: &Reader, block: &Block) -> Result<Self> {
        let mut visit = Self {
            code: block.code.clone(),
            litter: Vec::new(),
        };
        let others = visit.additions(store, block)?;
        if !others.is_empty() {
            // If another run uses the block, only that one knows what its steps have added.
            if let Some(earlier) = find(&store.root, &block.code) {
                return Ok(earlier);
            }
            visit
                .litter
                .extend(others.into_iter().map(|entry| entry.name));
            visit.litter.retain(|path| !is_in_cache(path));
        }
        Ok(visit)
    }

    /// What has come into the block's folder since. A sync client's copy is none of a step's.
    pub(super) fn additions(&self, store: &Reader, block: &Block) -> Result<Vec<FolderEntry>> {
        let mut known = KnownPaths::of(&store.recorded_files(block)?, block.structure.as_ref());
        for path in &self.litter {
            known.add(path);
        }
        let mut added = known.others_in(&block.path);
        added.retain(|entry| !is_marked_as_conflict(&entry.name));
        Ok(added)
    }
}

/// A visit of the block by any run, be it alive or not.
pub(crate) fn find(root: &Path, code: &str) -> Option<Visit> {
    let stages = staged_codes(root).into_iter();
    let mut visits = stages.flat_map(|stage| read(&root.join(STAGING).join(stage), code));
    visits.next()
}

/// Removes what the steps of a dead run have added, if that is whose stage this is.
pub(crate) fn finish_abandoned(store: &Reader, stage: &Path) -> Result {
    for visit in read(stage, "") {
        if let Some(block) = store.by_code(&visit.code)? {
            remove_entries(&visit.additions(store, &block)?)?;
        }
    }
    Ok(())
}

/// The visits in a stage whose code starts so. A line that was cut short is that of no step.
fn read(stage: &Path, code: &str) -> Vec<Visit> {
    let text = fs::read_to_string(stage.join(VISITS_FILE)).unwrap_or_default();
    let lines = text.lines().filter(|line| line.contains(code));
    let visits = lines.filter_map(|line| serde_json::from_str::<Visit>(line).ok());
    visits
        .filter(|visit| visit.code.starts_with(code))
        .collect()
}
