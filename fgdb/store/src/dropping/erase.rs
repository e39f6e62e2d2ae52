//! Removes the bytes of dropped blocks, and what their runs printed, wherever a store has them.

use std::fs;
use std::path::Path;

use rusqlite::{Connection, OpenFlags};
use serde_json::json;

use crate::INDEX_FILE;
use crate::disk::folder;
use crate::disk::patient;
use crate::folders::locate::project_folder;
use crate::model::block::{Block, SYSTEM_FILE};
use crate::model::error::{Result, WithPath};
use crate::model::observer::StoreObserver;
use crate::staging::failed;
use crate::staging::stage::KEPT_PREFIX;

/// The page that `fgdb graph` writes in the current folder, which is often the store's or the
/// project's.
const PAGE_FILE: &str = "fgdb_visualization.html";

/// Clears what the blocks' own runs printed, and what the failed runs that read them did, since a
/// traceback quotes data. It works in an index of any format.
const CLEAR_PRINTED: &str = "
    WITH gone AS (SELECT seq, code FROM blocks WHERE code IN (SELECT value FROM json_each(?1)))
    UPDATE runs SET output = '', error = iif(error IS NULL, NULL, ?2)
    WHERE (output != '' OR error != ?2) AND (
      result IN (SELECT seq FROM gone) OR status = 'failed' AND (
        function_code IN (SELECT code FROM gone)
        OR id IN (SELECT run FROM inputs WHERE block IN (SELECT seq FROM gone))))";
const CLEARED_ERROR: &str = "the cause is no longer kept, since a block that it read was dropped";

/// Empties each block's folder but for system.json, and removes what the failed steps that read
/// the blocks had written. This needs no free space.
pub(crate) fn files(root: &Path, blocks: &[Block]) -> Result {
    failed::erase_readers_of(root, blocks)?;
    for Block { path: block, .. } in blocks.iter().filter(|block| block.path.is_dir()) {
        for entry in fs::read_dir(block).with_path("read", block)? {
            let path = entry.with_path("read", block)?.path();
            if path.is_dir() {
                patient::remove_folder(&path).with_path("remove", &path)?;
            } else if path != block.join(SYSTEM_FILE) {
                patient::remove_file(&path).with_path("remove", &path)?;
            }
        }
    }
    Ok(())
}

fn is_copy_of_index(name: &str) -> bool {
    name.starts_with("fgdb")
        && name.contains(".sqlite")
        && name != INDEX_FILE
        && !name.ends_with("-journal")
}

fn codes_as_json(blocks: &[Block]) -> String {
    json!(blocks.iter().map(|block| &block.code).collect::<Vec<_>>()).to_string()
}

/// Clears what the blocks' runs printed in the indexes that were set aside, and in the conflict
/// copies of a sync client. One of an older format has that text.
pub(crate) fn printed_in_old_indexes(root: &Path, blocks: &[Block], observer: &dyn StoreObserver) {
    for name in folder::names(root) {
        let path = root.join(&name);
        if is_copy_of_index(&name) && erase_in_old_index(&path, blocks).is_err() {
            observer.warning(&format!(
                "the old index {} cannot be changed, and may have what a dropped block's run \
                 printed; remove it if that matters",
                path.display()
            ));
        }
    }
}

/// Warns of kept folders, and removes the usual page if it shows one of the blocks.
pub(crate) fn other_copies(root: &Path, blocks: &[Block], observer: &dyn StoreObserver) {
    for name in folder::names(root) {
        if name.starts_with(KEPT_PREFIX) {
            observer.warning(&format!(
                "{} is yours to remove, and may have bytes of a dropped block",
                root.join(name).display()
            ));
        }
    }
    let page = project_folder(root).join(PAGE_FILE);
    let text = fs::read_to_string(&page).unwrap_or_default();
    if blocks.iter().any(|block| text.contains(&block.code)) {
        observer.warning(&match patient::remove_file(&page) {
            Ok(()) => format!(
                "{PAGE_FILE} showed a dropped block, and was removed; `fgdb graph` makes it again"
            ),
            Err(error) => {
                format!("{PAGE_FILE} shows a dropped block, and cannot be removed: {error}")
            }
        });
    }
}

fn erase_in_old_index(path: &Path, blocks: &[Block]) -> rusqlite::Result<()> {
    let index = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    index.execute(CLEAR_PRINTED, [&codes_as_json(blocks), CLEARED_ERROR])?;
    index.execute_batch("VACUUM")
}
