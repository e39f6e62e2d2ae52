//! The blocks that running commands read, which must not be dropped meanwhile.
//!
//! A run writes its claim, and then asks the index whether the block is dropped. A drop reads the
//! claims while it has the index locked. So one of the two always sees the other.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use crate::disk::additions::remove_entries;
use crate::index::reader::Reader;
use crate::integrity::auditor::Auditor;
use crate::integrity::visits::{VISITS_FILE, Visit};
use crate::layout::STAGING;
use crate::model::block::Block;
use crate::model::error::{Error, Result, WithPath, listed};
use crate::model::litter::is_in_cache;
use crate::model::observer::StoreObserver;
use crate::staging::stage::Stage;
use crate::staging::stage_lock::{lock_path, lock_texts, staged_codes};

/// The file of a run's claims. It is in a stage of its own, and has a code on each line.
const CLAIMS_FILE: &str = ".fgdb-reads";

/// The claims of one run, which last until it ends.
#[derive(Default)]
pub struct Claims {
    open: Option<ClaimFiles>,
    /// The blocks that have passed their first check, by their codes.
    visits: HashMap<String, Visit>,
    /// The user is told only once that additions are removed, since every step may add the same.
    has_warned: bool,
}

struct ClaimFiles {
    // Windows removes no folder that has an open file, so these are closed first.
    claims: File,
    visits: File,
    _stage: Stage,
}

impl Claims {
    /// Claims the blocks that a step is about to read, checks them, and removes what earlier steps
    /// have added to them.
    pub fn prepare(
        &mut self,
        store: &Reader,
        blocks: &[&Block],
        observer: &dyn StoreObserver,
    ) -> Result {
        let root = &store.root;
        let files = match &mut self.open {
            Some(files) => files,
            None => self.open.insert(ClaimFiles::new(root)?),
        };
        let new = blocks
            .iter()
            .filter(|block| !self.visits.contains_key(&block.code));
        let lines: String = new.map(|block| format!("{}\n", block.code)).collect();
        files
            .claims
            .write_all(lines.as_bytes())
            .with_path("write in", root)?;

        let auditor = Auditor::new(store, observer);
        for block in blocks {
            auditor.require_intact(block)?;
            if !self.visits.contains_key(&block.code) {
                let visit = Visit::begin(store, block)?;
                let line = serde_json::to_string(&visit).expect("it is plain data") + "\n";
                files
                    .visits
                    .write_all(line.as_bytes())
                    .with_path("write in", root)?;
                self.visits.insert(block.code.clone(), visit);
            }
        }
        for block in blocks {
            self.remove_additions(store, block, observer)?;
        }
        Ok(())
    }

    /// Whether a step of this run may have added something to the block with that code, which is still there.
    pub fn has_additions(&self, store: &Reader, code: &str) -> Result<bool> {
        match self.visits.get(code) {
            Some(visit) => Ok(!visit.additions(store, &store.block(code)?)?.is_empty()),
            None => Ok(false),
        }
    }

    /// Removes what the run's steps have added, and gives the blocks up.
    pub fn release(mut self, store: &Reader, observer: &dyn StoreObserver) {
        let codes: Vec<_> = self.visits.keys().cloned().collect();
        for code in codes {
            let block = store.block(&code);
            let removed = block.and_then(|block| self.remove_additions(store, &block, observer));
            if let Err(error) = removed {
                observer.warning(&format!(
                    "what a step added to a stored block stays: {error}"
                ));
            }
        }
    }

    fn remove_additions(
        &mut self,
        store: &Reader,
        block: &Block,
        observer: &dyn StoreObserver,
    ) -> Result {
        let added = self.visits[&block.code].additions(store, block)?;
        remove_entries(&added)?;
        let mut names: Vec<_> = added.into_iter().map(|entry| entry.name).collect();
        names.retain(|name| !is_in_cache(name));
        if !names.is_empty() && !self.has_warned {
            self.has_warned = true;
            observer.warning(&format!(
                "a step added {} to {block}; only what a step writes in its output folder is kept",
                listed(names)
            ));
        }
        Ok(())
    }
}

impl ClaimFiles {
    fn new(root: &Path) -> Result<Self> {
        let stage = Stage::new(root, "claims")?;
        let create = |name| File::create_new(stage.folder.join(name)).with_path("write in", root);
        Ok(Self {
            claims: create(CLAIMS_FILE)?,
            visits: create(VISITS_FILE)?,
            _stage: stage,
        })
    }
}

/// Fails if a run has claimed one of the blocks.
pub(crate) fn refuse_claimed(root: &Path, blocks: &[Block]) -> Result {
    for stage in staged_codes(root) {
        let path = root.join(STAGING).join(&stage).join(CLAIMS_FILE);
        let claims = fs::read_to_string(path).unwrap_or_default();
        let codes: HashSet<_> = claims.lines().collect();
        let is_claimed = |block: &&Block| !block.dropped && codes.contains(&*block.code);
        let Some(block) = blocks.iter().find(is_claimed) else {
            continue;
        };
        let mut hint = "nothing was dropped; try again once that run has ended".to_owned();
        let lock_text = lock_texts(root).remove(&stage).unwrap_or_default();
        if let Some(machine) = lock_text.other_machine() {
            let lock_file = lock_path(root, &stage);
            hint += &format!(
                "; it runs on `{machine}`, and if it was killed, remove {}",
                lock_file.display()
            );
        }
        return Err(Error::new(format!("a run that has not ended reads {block}")).with_hint(hint));
    }
    Ok(())
}
