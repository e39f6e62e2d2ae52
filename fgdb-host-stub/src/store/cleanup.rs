//! Finishes or clears what dead processes left in the staging folder. No block is removed.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::ErrorKind;

use crate::model::error::{Result, WithPath};
use crate::model::name;
use crate::store::format::APPLICATION_ID;
use crate::store::found::Found;
use crate::store::rebuild::journal_of;
use crate::store::receive::publish_received;
use crate::store::stage::{Mark, STAGING, kept_path, lock_path};
use crate::store::take_in::Unindexed;
use crate::store::{INDEX_FILE, Store, sides};
use crate::system::sync::sync_all;
use crate::system::{folder, platform};

/// A stage whose process has died.
struct Abandoned {
    code: String,
    /// We hold its lock, if it has a lock file.
    _lock: Option<File>,
    mark: Mark,
}

impl Store {
    /// Every command tries this. Whatever fails is left for the next.
    pub(crate) fn clean_up(&self) -> Result {
        let mut stages = Vec::new();
        for code in self.staged_codes() {
            if let Some(stage) = self.claim(code)
                && self.empty_stage(&stage).is_ok()
            {
                stages.push(stage);
            }
        }
        if stages.is_empty() {
            return self.clear_journal();
        }
        let mut uncommitted = BTreeSet::new();
        for Abandoned { code, .. } in &stages {
            if self.root.join(code).exists() && self.by_code(code)?.is_none() {
                uncommitted.insert(code.as_str());
            }
        }
        if !uncommitted.is_empty() || stages.iter().any(|stage| stage.mark == Mark::Receiving) {
            self.take_in_uncommitted(&uncommitted)?;
        }
        for Abandoned { code, .. } in &stages {
            let _ = fs::remove_file(lock_path(&self.root, code));
        }
        self.clear_journal()
    }

    /// The codes that have a folder or a lock file in the staging folder.
    fn staged_codes(&self) -> BTreeSet<String> {
        let mut codes = BTreeSet::new();
        let Ok(entries) = fs::read_dir(self.root.join(STAGING)) else {
            return codes;
        };
        for entry in entries.flatten() {
            let file_name = entry.file_name().into_string().unwrap_or_default();
            let code = file_name.trim_end_matches(".lock");
            if name::is_code(code) {
                codes.insert(code.to_owned());
            }
        }
        codes
    }

    /// `None` for a stage that a process is using, or whose folder is kept for the user.
    fn claim(&self, code: String) -> Option<Abandoned> {
        let lock = match File::options()
            .write(true)
            .open(lock_path(&self.root, &code))
        {
            Ok(lock) => Some(lock),
            // A dying worker can make its folder again after the lock file is gone.
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(_) => return None,
        };
        let mut mark = Mark::None;
        if let Some(lock) = &lock {
            lock.try_lock().ok()?;
            mark = Mark::of(lock);
        }
        if mark == Mark::Kept && self.root.join(STAGING).join(&code).exists() {
            return None;
        }
        Some(Abandoned {
            code,
            _lock: lock,
            mark,
        })
    }

    /// Moves a whole block to its place, keeps other finished work, and removes the rest.
    fn empty_stage(&self, Abandoned { code, mark, .. }: &Abandoned) -> Result {
        sides::remove_abandoned(&self.root, code)?;
        let staged = self.root.join(STAGING).join(code);
        if *mark == Mark::Receiving && staged.exists() {
            publish_received(&self.root, &staged)?;
        }
        let place = self.root.join(code);
        let is_whole = Found::is_whole(&staged)?;
        let is_finished = is_whole || (*mark == Mark::Finished && staged.exists());
        if !is_finished || Found::is_whole(&place)? {
            return folder::remove(&staged).with_path("remove", &staged);
        }
        let mut target = kept_path(&self.root, code);
        if is_whole && !place.exists() {
            let mut paths = vec![staged.clone()];
            paths.extend(
                folder::entries(&staged)?
                    .into_iter()
                    .map(|entry| entry.path),
            );
            sync_all(&paths)?;
            target = place;
        }
        platform::rename_folder(&staged, &target).with_path("create", &target)
    }

    /// The index may be older than the folders, so every described block comes in with these.
    fn take_in_uncommitted(&self, codes: &BTreeSet<&str>) -> Result {
        let mut blocks = Unindexed::find(&self.root, Some(self), &())?.blocks;
        blocks.retain(|found| found.description.is_some() || codes.contains(found.code()));
        if blocks.is_empty() {
            return Ok(());
        }
        for found in &mut blocks {
            found.hash_if_undescribed(&())?;
        }
        platform::sync_folder(&self.root).with_path("write", &self.root)?;
        self.write(|| {
            for found in &blocks {
                // An input may yet be copied in, so giving up the run is left to `fgdb repair`.
                if self.has_inputs_of(found)? {
                    self.take_in(found)?;
                }
            }
            Ok(())
        })
    }

    /// SQLite removes a journal that never became hot only when it next writes.
    fn clear_journal(&self) -> Result {
        let journal = journal_of(&self.root.join(INDEX_FILE));
        if !journal.exists() {
            return Ok(());
        }
        // This is not worth a wait. A journal that was a live writer's is gone once it succeeds.
        let transaction = self.lock()?;
        if journal.exists() {
            transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        }
        Ok(transaction.commit()?)
    }
}
