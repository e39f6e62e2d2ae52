//! Finishes or clears what dead processes left in the staging folder. No block is removed.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use crate::Store;
use crate::commit::receive::publish_received;
use crate::disk::patient;
use crate::disk::sync::sync_all;
use crate::disk::{file_system, folder};
use crate::folders::found::FoundBlock;
use crate::folders::git;
use crate::model::error::{ErrorKind, Result, WithPath};
use crate::model::observer::{StoreObserver, stop_if_cancelled};
use crate::recovery::unrecorded::Unrecorded;
use crate::staging::stage::{STAGING, kept_path};
use crate::staging::stage_lock::{LockText, StageMark, lock_path, remove_drafts, staged_codes};
use crate::staging::{failed, side_folders, visits};

/// When a clean-up takes a block in, as the end of a sentence.
pub(crate) const LATER: &str = "with the next command that can write it, such as `fgdb repair`";

/// A stage whose process has died.
struct Abandoned {
    code: String,
    /// We hold its lock, if it has a lock file.
    lock: Option<File>,
    text: LockText,
}

impl Store {
    /// Every command that writes does this first, and no command that only reads. Whatever fails is
    /// left for the next.
    pub fn clean_up(&self, observer: &dyn StoreObserver) -> Result {
        stop_if_cancelled(observer)?;
        let cleaned = self
            .update_index()
            .and_then(|()| self.finish_abandoned_stages(false, observer));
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
    pub fn clean_up_thoroughly(&self, observer: &dyn StoreObserver) -> Result {
        self.finish_abandoned_stages(true, observer)
    }

    fn finish_abandoned_stages(
        &self,
        takes_unlocked: bool,
        observer: &dyn StoreObserver,
    ) -> Result {
        remove_drafts(&self.root);
        let mut stages = Vec::new();
        let mut kept = Vec::new();
        for code in staged_codes(&self.root) {
            if let Some(stage) = self.claim(code)
                && (takes_unlocked || stage.lock.is_some())
                && let Ok(unfinished_output) = self.empty_stage(&stage)
            {
                stages.push(stage);
                kept.extend(unfinished_output);
            }
        }
        if let Some(whereabouts) = failed::whereabouts(&self.root, &kept) {
            observer.warning(&format!("an earlier run was killed; {whereabouts}"));
        }
        if !stages.is_empty() {
            // A process may have died between an entry and its head.
            self.catch_up_thoroughly()?;
        }
        self.record_published(&stages)?;
        for Abandoned { code, .. } in &stages {
            let _ = patient::remove_file(lock_path(&self.root, code));
        }
        // The old file still works, so a failure here must not fail a repair.
        let _ = git::update_attributes(&self.root);
        Ok(())
    }

    /// `None` for a stage that a process may be using, or whose folder is kept for the user.
    fn claim(&self, code: String) -> Option<Abandoned> {
        let path = lock_path(&self.root, &code);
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
        let has_folder = self.root.join(STAGING).join(&code).exists();
        if text.mark == StageMark::Kept && has_folder {
            return None;
        }
        // Its owner has nothing left to write once the block is in its place.
        let is_published = !has_folder && self.root.join(&code).exists();
        if text.other_machine().is_some() && !is_published {
            return None;
        }
        Some(Abandoned { code, lock, text })
    }

    /// Moves a whole block to its place, keeps a step's other output, and removes the rest. Returns
    /// the folder in which the files of an unfinished step are now.
    fn empty_stage(&self, Abandoned { code, text, .. }: &Abandoned) -> Result<Option<PathBuf>> {
        let staged = self.root.join(STAGING).join(code);
        visits::finish_abandoned(self, &staged)?;
        side_folders::save_current(&staged)?;
        side_folders::remove_abandoned(&self.root, code)?;
        if text.mark == StageMark::Receiving && staged.exists() {
            publish_received(&self.root, &staged)?;
        }
        let is_whole = FoundBlock::is_whole(&staged)?;
        let is_finished = is_whole || (text.mark == StageMark::Finished && staged.exists());
        let mut kept = None;
        // A backup may have brought back the stage of a block that was finished since.
        if !FoundBlock::is_whole(&self.root.join(code))? {
            if is_finished {
                self.save_finished(code, is_whole)?;
            } else if let Some(step) = text.step() {
                kept = failed::keep(&self.root, &staged, step)?;
            }
        }
        patient::remove_folder(&staged).with_path("remove", &staged)?;
        Ok(kept)
    }

    fn save_finished(&self, code: &str, is_whole: bool) -> Result {
        let staged = self.root.join(STAGING).join(code);
        let destination = self.root.join(code);
        let mut target = kept_path(&self.root, code);
        if is_whole && !destination.exists() {
            let mut paths = vec![staged.clone()];
            paths.extend(
                folder::entries(&staged)?
                    .into_iter()
                    .map(|entry| entry.path),
            );
            sync_all(&paths)?;
            target = destination;
        }
        patient::rename(&staged, &target).with_path("create", &target)
    }

    /// Records the blocks that have left these stages for their place in the store.
    fn record_published(&self, stages: &[Abandoned]) -> Result {
        let mut blocks = Vec::new();
        // A delivery does not say which blocks it has moved.
        if stages
            .iter()
            .any(|stage| stage.text.mark == StageMark::Receiving)
        {
            blocks = Unrecorded::find(&self.root, Some(self), &())?.blocks;
            blocks.retain(|found| found.description.is_some());
        }
        for Abandoned { code, .. } in stages {
            if self.by_code(code)?.is_none() {
                blocks.extend(FoundBlock::read(&self.root.join(code))?);
            }
        }
        if blocks.is_empty() {
            return Ok(());
        }
        for found in &mut blocks {
            found.hash_if_undescribed(&())?;
        }
        FoundBlock::sort(&mut blocks);
        file_system::sync_folder(&self.root).with_path("write", &self.root)?;
        self.write(|transaction| transaction.take_in_with_their_inputs(&blocks))
    }
}
