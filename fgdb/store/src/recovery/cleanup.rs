//! Finishes or clears what dead processes left in the staging folder. No block is removed.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use crate::commit::receive::publish_received;
use crate::disk::sync::sync_all;
use crate::disk::{file_system, folder, retrying};
use crate::folders::found::FoundBlock;
use crate::integrity::visits;
use crate::layout::STAGING;
use crate::migration::leftovers::update_attributes;
use crate::model::error::{ErrorKind, Result, WithPath};
use crate::model::observer::{StoreObserver, stop_if_cancelled};
use crate::recording::unrecorded::{described_but_unrecorded, take_in_with_their_inputs};
use crate::staging::kept::where_files_are_kept;
use crate::staging::stage_lock::{LockText, StageMark, lock_path, remove_drafts, staged_codes};
use crate::staging::{kept, side_folders};
use crate::writer::Writer;

/// A stage whose process has died.
struct Abandoned {
    code: String,
    /// We hold its lock, if it has a lock file.
    lock: Option<File>,
    text: LockText,
}

/// Finishes the stages of dead processes. Every command that writes does this first. Whatever
/// fails is left for the next such command.
pub(crate) fn clean_up(store: &Writer, observer: &dyn StoreObserver) -> Result {
    stop_if_cancelled(observer)?;
    let cleaned = store
        .update_index()
        .and_then(|()| finish_abandoned_stages(store, false, observer));
    match cleaned {
        Err(error) if error.kind() == ErrorKind::Cancelled || error.kind().is_of_index() => {
            Err(error)
        }
        _ => Ok(()),
    }
}

/// Also clears the stages that have no lock file. A sync client may have brought such a folder
/// from a machine that is still writing it, and would carry its removal back. So only a repair
/// does this.
pub(crate) fn clean_up_thoroughly(store: &Writer, observer: &dyn StoreObserver) -> Result {
    finish_abandoned_stages(store, true, observer)
}

fn finish_abandoned_stages(
    store: &Writer,
    takes_unlocked: bool,
    observer: &dyn StoreObserver,
) -> Result {
    remove_drafts(&store.root);
    let mut stages = Vec::new();
    let mut kept = Vec::new();
    for code in staged_codes(&store.root) {
        if let Some(stage) = claim(store, code)
            && (takes_unlocked || stage.lock.is_some())
            && let Ok(unfinished_output) = empty_stage(store, &stage)
        {
            stages.push(stage);
            kept.extend(unfinished_output);
        }
    }
    if let Some(whereabouts) = where_files_are_kept(&store.root, &kept) {
        observer.warning(&format!("an earlier run was killed; {whereabouts}"));
    }
    if !stages.is_empty() {
        // A process may have died between an entry and its head.
        store.catch_up_thoroughly()?;
    }
    record_published(store, &stages)?;
    for Abandoned { code, .. } in &stages {
        let _ = retrying::remove_file(lock_path(&store.root, code));
    }
    // The old file still works, so a failure here must not fail a repair.
    let _ = update_attributes(&store.root);
    Ok(())
}

/// `None` for a stage that a process may be using, or whose folder is kept for the user.
fn claim(store: &Writer, code: String) -> Option<Abandoned> {
    let path = lock_path(&store.root, &code);
    let lock = match File::options().read(true).write(true).open(path) {
        Ok(lock) => Some(lock),
        // A dying worker can make its folder again after the lock file is gone.
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(_) => return None,
    };
    let mut text = LockText::default();
    if let Some(lock) = &lock {
        lock.try_lock().ok()?;
        text = LockText::read(lock).ok()?;
    }
    let has_folder = store.root.join(STAGING).join(&code).exists();
    if text.mark == StageMark::Kept && has_folder {
        return None;
    }
    // Its owner has nothing left to write once the block is in its place.
    let is_published = !has_folder && store.root.join(&code).exists();
    if text.other_machine().is_some() && !is_published {
        return None;
    }
    Some(Abandoned { code, lock, text })
}

/// Moves a whole block to its place, keeps a step's other output, and removes the rest. Returns
/// the folder in which the files of an unfinished step are now.
fn empty_stage(
    store: &Writer,
    Abandoned { code, text, .. }: &Abandoned,
) -> Result<Option<PathBuf>> {
    let staged = store.root.join(STAGING).join(code);
    visits::finish_abandoned(store, &staged)?;
    side_folders::save_current(&staged)?;
    side_folders::remove_abandoned(&store.root, code)?;
    if text.mark == StageMark::Receiving && staged.exists() {
        publish_received(&store.root, &staged)?;
    }
    let is_whole = FoundBlock::is_whole(&staged)?;
    let is_finished = is_whole || (text.mark == StageMark::Finished && staged.exists());
    let mut kept_in = None;
    // A backup may have brought back the stage of a block that was finished since.
    if !FoundBlock::is_whole(&store.root.join(code))? {
        if is_finished {
            save_finished(store, code, is_whole)?;
        } else if let Some(step) = text.step() {
            kept_in = kept::keep_failed(&store.root, &staged, step)?;
        }
    }
    retrying::remove_folder(&staged).with_path("remove", &staged)?;
    Ok(kept_in)
}

/// Moves the output of a step that has succeeded into the store, or else keeps it for the user.
fn save_finished(store: &Writer, code: &str, is_whole: bool) -> Result {
    let staged = store.root.join(STAGING).join(code);
    let destination = store.root.join(code);
    if !is_whole || destination.exists() {
        kept::keep_for_good(&store.root, &staged)?;
        return Ok(());
    }
    let mut paths = vec![staged.clone()];
    paths.extend(
        folder::entries(&staged)?
            .into_iter()
            .map(|entry| entry.path),
    );
    sync_all(&paths)?;
    retrying::rename(&staged, &destination).with_path("create", &destination)
}

/// Records the blocks that have left these stages for their place in the store.
fn record_published(store: &Writer, stages: &[Abandoned]) -> Result {
    let mut blocks = Vec::new();
    // A delivery does not say which blocks it has moved.
    if stages
        .iter()
        .any(|stage| stage.text.mark == StageMark::Receiving)
    {
        blocks = described_but_unrecorded(store)?;
    }
    for Abandoned { code, .. } in stages {
        if store.by_code(code)?.is_none() {
            blocks.extend(FoundBlock::read(&store.root.join(code))?);
        }
    }
    if blocks.is_empty() {
        return Ok(());
    }
    for found in &mut blocks {
        found.hash_if_undescribed(&())?;
    }
    FoundBlock::sort(&mut blocks);
    file_system::sync_folder(&store.root).with_path("write", &store.root)?;
    store.write(|transaction| take_in_with_their_inputs(transaction, &blocks))
}
