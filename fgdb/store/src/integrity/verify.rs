//! Checks a whole store: the records against the folders, and the folders against the records.

use std::fs;
use std::path::PathBuf;

use crate::Reader;
use crate::integrity::auditor::Auditor;
use crate::integrity::damage::{Damage, DamageKind, Verified};
use crate::integrity::records::RecordsCheck;
use crate::model::block::SYSTEM_FILE;
use crate::model::error::Result;
use crate::model::name;
use crate::model::observer::{StoreObserver, stop_if_cancelled};
use crate::staging::stage::KEPT_PREFIX;
use crate::staging::stage_lock::{RemoteStage, lock_texts};

impl Reader {
    /// Checks the journal and the index, and reads every stored file.
    pub fn verify(&self, observer: &dyn StoreObserver) -> Result<Verified> {
        let RecordsCheck {
            awaited,
            index_damage,
        } = self.check_records()?;
        // A repair of the index must not come before a damaged journal is seen.
        if let Some(error) = index_damage.filter(|_| awaited.is_empty()) {
            return Err(error);
        }
        let blocks = self.private_copy()?.blocks(0, u64::MAX)?;
        let auditor = Auditor::thorough(self, observer);
        let mut damage = Vec::new();
        let mut litter = Vec::new();
        for block in &blocks {
            stop_if_cancelled(observer)?;
            let findings = auditor.findings(block)?;
            damage.extend(findings.damage);
            litter.extend(findings.litter);
        }
        let unrecorded = self.unrecorded_folders(observer)?;
        for block in &unrecorded.forgotten {
            damage.push(Damage::new(block, SYSTEM_FILE, DamageKind::Unindexed));
        }
        let mut remote_stages = Vec::new();
        for (code, text) in &lock_texts(&self.root) {
            remote_stages.extend(RemoteStage::of(&self.root, code, text));
        }
        Ok(Verified {
            blocks: blocks.len() as u64,
            damage,
            litter,
            kept_folders: self.kept_folders(),
            stray_folders: unrecorded.strays,
            waiting_blocks: unrecorded.waiting,
            remote_stages,
            awaited_files: awaited,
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
}
