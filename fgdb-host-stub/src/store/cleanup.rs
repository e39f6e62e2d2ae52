//! Clears what dead processes left in the staging folder.

use crate::model::error::Result;
use crate::model::name;
use crate::store::stage::STAGING;
use crate::system::folder;
use std::fs::{self, File, TryLockError};
use std::path::Path;

/// Removes the stages of dead processes, and says whether there were any.
pub(super) fn sweep(root: &Path, is_recorded: impl Fn(&str) -> Result<bool>) -> bool {
    let mut found = false;
    for entry in fs::read_dir(root.join(STAGING))
        .into_iter()
        .flatten()
        .flatten()
    {
        let folder = entry.path().with_extension("");
        let lock_path = folder.with_extension("lock");
        let Some(code) = folder
            .file_name()
            .and_then(|code| code.to_str())
            .filter(|code| name::is_code(code))
        else {
            continue;
        };
        match File::options()
            .write(true)
            .open(&lock_path)
            .map(|lock| (lock.try_lock(), lock))
        {
            Ok((Ok(()), _held)) => {
                found = true;
                let cleared = is_recorded(code)
                    .is_ok_and(|kept| kept || folder::remove(&root.join(code)).is_ok());
                if cleared && folder::remove(&folder).is_ok() {
                    let _ = fs::remove_file(&lock_path);
                }
            }
            Ok((Err(TryLockError::WouldBlock | TryLockError::Error(_)), _)) => {}
            // A dying worker can make its folder again after the lock file is gone.
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                drop(folder::remove(&folder))
            }
            Err(_) => {}
        }
    }
    found
}
