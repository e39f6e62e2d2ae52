//! Puts many files and folders on the disk at once.

use std::path::PathBuf;
use std::thread;

use crate::disk::file_system;
use crate::model::error::{Result, WithPath};

/// A file system serves the syncs that wait together with one write of its journal.
const MOST_THREADS: usize = 16;
/// Fewer paths than this are not worth a thread.
const LEAST_SHARE: usize = 8;

pub(crate) fn sync_all(paths: &[PathBuf]) -> Result {
    let share = paths.len().div_ceil(MOST_THREADS).max(LEAST_SHARE);
    let mut shares = paths.chunks(share);
    let own_share = shares.next().unwrap_or_default();
    thread::scope(|scope| {
        let mut helpers = Vec::new();
        for share in shares {
            helpers.push(scope.spawn(|| sync_each(share)));
        }
        sync_each(own_share)?;
        for helper in helpers {
            helper.join().expect("syncing does not panic")?;
        }
        Ok(())
    })
}

fn sync_each(paths: &[PathBuf]) -> Result {
    for path in paths {
        let synced = if path.is_dir() {
            file_system::sync_folder(path)
        } else {
            file_system::sync_file(path)
        };
        synced.with_path("write", path)?;
    }
    Ok(())
}
