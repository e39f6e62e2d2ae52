//! Checks a whole store: the records against the folders, and the folders against the records.

use crate::index::compare::{RecordsCheck, check_records};
use crate::index::reader::Reader;
use crate::integrity::auditor::Auditor;
use crate::integrity::damage::{Damage, DamageKind, Verified};
use crate::migration::leftovers::all_lasting_folders;
use crate::model::block::SYSTEM_FILE;
use crate::model::error::Result;
use crate::model::observer::{StoreObserver, stop_if_cancelled};
use crate::recording::unrecorded::unrecorded_folders;
use crate::staging::stage_lock::{RemoteStage, lock_texts};

/// Checks the journal and the index, and reads every stored file.
pub fn verify(store: &Reader, observer: &dyn StoreObserver) -> Result<Verified> {
    let RecordsCheck {
        awaited,
        index_damage,
    } = check_records(store)?;
    // A repair of the index must not come before a damaged journal is seen.
    if let Some(error) = index_damage.filter(|_| awaited.is_empty()) {
        return Err(error);
    }
    let blocks = store.private_copy()?.blocks(0, u64::MAX)?;
    let auditor = Auditor::thorough(store, observer);
    let mut damage = Vec::new();
    let mut litter = Vec::new();
    for block in &blocks {
        stop_if_cancelled(observer)?;
        let findings = auditor.findings(block)?;
        damage.extend(findings.damage);
        litter.extend(findings.litter);
    }
    let unrecorded = unrecorded_folders(store, observer)?;
    for block in &unrecorded.forgotten {
        damage.push(Damage::new(block, SYSTEM_FILE, DamageKind::Unindexed));
    }
    let mut remote_stages = Vec::new();
    for (code, text) in &lock_texts(&store.root) {
        remote_stages.extend(RemoteStage::of(&store.root, code, text));
    }
    Ok(Verified {
        blocks: blocks.len() as u64,
        damage,
        litter,
        kept_folders: all_lasting_folders(&store.root),
        stray_folders: unrecorded.strays,
        waiting_blocks: unrecorded.waiting,
        remote_stages,
        awaited_files: awaited,
    })
}
