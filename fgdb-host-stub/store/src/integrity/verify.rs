//! Checks a whole store: the index against the folders, and the folders against the index.

use std::fs;
use std::path::PathBuf;

use crate::Reader;
use crate::folders::found::FoundBlock;
use crate::folders::markers::{has_marker, marker_name};
use crate::index::error::damaged;
use crate::integrity::auditor::Auditor;
use crate::integrity::damage::{Damage, DamageKind, Verified};
use crate::model::block::{Block, SYSTEM_FILE, content_files};
use crate::model::error::Result;
use crate::model::name;
use crate::model::observer::{StoreObserver, stop_if_cancelled};
use crate::recovery::take_in::Unindexed;
use crate::staging::stage::KEPT_PREFIX;
use crate::staging::stage_lock::{RemoteStage, StageMark, lock_path, lock_texts};

impl Reader {
    /// Checks the index, and reads every stored file.
    pub fn verify(&self, observer: &dyn StoreObserver) -> Result<Verified> {
        let blocks = self.checked_blocks(observer)?;
        let auditor = Auditor::thorough(self, observer);
        let mut damage = Vec::new();
        let mut litter = Vec::new();
        for block in &blocks {
            if !block.dropped && has_marker(&self.root, &block.code) {
                let marker = marker_name(&block.code);
                damage.push(Damage::new(block, marker, DamageKind::Unindexed));
                continue;
            }
            let findings = auditor.findings(block)?;
            damage.extend(findings.damage);
            litter.extend(findings.litter);
        }
        let unindexed = Unindexed::find(&self.root, Some(self), observer)?;
        let locks = lock_texts(&self.root);
        let has_delivery = locks.values().any(|text| text.mark == StageMark::Receiving);
        let mut waiting_blocks = Vec::new();
        for FoundBlock { new, .. } in unindexed.blocks {
            if has_delivery || lock_path(&self.root, &new.block.code).exists() {
                waiting_blocks.push(new.block);
            } else {
                damage.push(Damage::new(&new.block, SYSTEM_FILE, DamageKind::Unindexed));
            }
        }
        let mut remote_stages = Vec::new();
        for (code, text) in &locks {
            remote_stages.extend(RemoteStage::of(&self.root, code, text));
        }
        Ok(Verified {
            blocks: blocks.len() as u64,
            damage,
            litter,
            kept_folders: self.kept_folders(),
            stray_folders: unindexed.strays,
            waiting_blocks,
            remote_stages,
        })
    }

    fn kept_folders(&self) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for entry in fs::read_dir(&self.root).into_iter().flatten().flatten() {
            let name = entry.file_name().into_string().unwrap_or_default();
            if name.strip_prefix(KEPT_PREFIX).is_some_and(name::is_prefix) {
                folders.push(entry.path());
            }
        }
        folders.sort();
        folders
    }

    /// Reads the whole index, and returns its blocks unless it is damaged.
    pub(crate) fn checked_blocks(&self, observer: &dyn StoreObserver) -> Result<Vec<Block>> {
        let copy = self.private_copy()?;
        let verdict: String = copy.value("PRAGMA integrity_check(1)", [])?;
        if verdict != "ok" {
            return Err(damaged(verdict.lines().last().unwrap_or_default()));
        }
        copy.roots()?;
        for run in copy.log() {
            run?;
        }
        let blocks = copy.blocks(0, u64::MAX)?;
        for block in &blocks {
            stop_if_cancelled(observer)?;
            if !copy.agrees_with_folder(block)? {
                return Err(damaged(format_args!(
                    "its record of {block} differs from that block's own"
                )));
            }
        }
        Ok(blocks)
    }

    /// A description has a checksum and a row has none, so where they differ the row is wrong.
    fn agrees_with_folder(&self, block: &Block) -> Result<bool> {
        let files = self.recorded_files(block)?;
        if block.structure.is_none() {
            return Ok(true);
        }
        let Some(FoundBlock {
            new,
            description: Some(description),
            ..
        }) = FoundBlock::read(&block.path)?
        else {
            return Ok(true);
        };
        let has_same_content = block.name == new.block.name
            && block.category == new.block.category
            && block.content == new.block.content
            && block.structure == new.block.structure
            && content_files(&files).eq(content_files(&new.files));
        let has_same_run = match (self.origin(block)?, description.run) {
            (Some(origin), Some(described)) => {
                let (ours, theirs) = (origin.run.request, described.request(&block.name));
                ours.function_code == theirs.function_code
                    && ours.inputs == theirs.inputs
                    && ours.params == theirs.params
                    && origin.run.execution.environment == described.execution().environment
                    && match &described.reuse_key {
                        Some(key) => self.was_made_by(block, key)?,
                        None => true,
                    }
            }
            // Once its input is back, its run belongs in the index again.
            (None, Some(described)) => block.history_lost && !self.has_all(&described.inputs)?,
            (origin, None) => origin.is_none(),
        };
        Ok(has_same_content && has_same_run)
    }
}
