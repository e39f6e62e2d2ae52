//! Clears what dead processes left in the staging folder.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::ErrorKind;

use crate::model::error::{Result, WithPath};
use crate::model::name;
use crate::store::format::APPLICATION_ID;
use crate::store::stage::{STAGING, lock_path};
use crate::store::{INDEX_FILE, Store};
use crate::system::folder;

impl Store {
    /// Every command tries this, and it never fails one.
    pub(super) fn clean_up(&self) {
        let mut found_any = false;
        for code in self.staged_codes() {
            match File::options()
                .write(true)
                .open(lock_path(&self.root, &code))
            {
                Ok(lock) => {
                    let owner_is_dead = lock.try_lock().is_ok();
                    if owner_is_dead {
                        found_any = true;
                        let _ = self.clear_stage(&code);
                    }
                }
                // A dying worker can make its folder again after the lock file is gone.
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    let _ = folder::remove(&self.root.join(STAGING).join(&code));
                }
                Err(_) => {}
            }
        }
        if found_any {
            let _ = self.clear_journal();
        }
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

    /// The caller holds the stage's lock.
    fn clear_stage(&self, code: &str) -> Result {
        if self.by_code(code)?.is_none() {
            let uncommitted = self.root.join(code);
            folder::remove(&uncommitted).with_path("remove", &uncommitted)?;
        }
        let staged = self.root.join(STAGING).join(code);
        folder::remove(&staged).with_path("remove", &staged)?;
        let lock = lock_path(&self.root, code);
        fs::remove_file(&lock).with_path("remove", &lock)
    }

    /// SQLite removes a journal that never became hot only when it next writes.
    fn clear_journal(&self) -> Result {
        if !self.root.join(format!("{INDEX_FILE}-journal")).exists() {
            return Ok(());
        }
        // This is not worth a wait.
        let transaction = self.lock()?;
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        Ok(transaction.commit()?)
    }
}
